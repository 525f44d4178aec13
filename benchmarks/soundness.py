"""How near ordinary episodes come to the limits that would end them."""

import argparse
import math
import tempfile
from collections import Counter
from pathlib import Path

from benchmarks.measure import print_header, print_row
from collectors import collect
from collectors.run.collection import Collection
from collectors.run.config import compose
from collectors.store.folder import DatasetFolder
from collectors.tools.verify.dataset import check_dataset
from scenarios.health.endings import counted

CASES = {
    "hmmwv_flat": "hmmwv dataset=hmmwv_flat",
    "hmmwv_bumpy": "hmmwv dataset=hmmwv_bumpy",
    "hmmwv_crm": "hmmwv dataset=hmmwv_crm",
    "tracked": "m113 dataset=tracked",
    "arm": "arm dataset=arm",
    "hmmwv_flat_wide": "hmmwv dataset=hmmwv_flat randomize=wide",
    "hmmwv_bumpy_wide": "hmmwv dataset=hmmwv_bumpy randomize=wide",
    "tracked_wide": "m113 dataset=tracked randomize=wide",
    "m113_wide": "m113 randomize=wide episodes=256",
    "m113_bumpy_wide": "m113 terrain=bumpy driver=waypoints randomize=wide episodes=256",
    "arm_wide": "arm dataset=arm randomize=wide",
}
MARGINS = {
    "largest_ground_misfit_m": max,
    "least_body_clearance_m": min,
    "largest_energy_gain_jpkg": max,
    "largest_joint_gap_m": max,
}


def measure(case: str, episodes: int, out: Path) -> None:
    """The first episodes of the first shards. Four of the HMMWV's are its four speed bands."""
    collector, *overrides = CASES[case].split()
    sizes = Collection(compose(collector, overrides)).plan.shard_sizes()
    shards = min(10 if collector == "m113" else 4, len(sizes))  # the M113's are small
    for shard in range(shards):
        dataset = collect(collector, *overrides, out=out, shard=shard, limit=math.ceil(episodes / shards))
    found = [episode.metadata for episode in dataset]
    margins = (f"{worst(each[key] for each in found):.2g}" if key in found[0] else "" for key, worst in MARGINS.items())
    problems = check_dataset(DatasetFolder.open(out)).problems
    print_row(case, counted(Counter(each["end_reason"] for each in found)), len(problems), *margins)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", choices=list(CASES), help="default: all; hmmwv_crm takes 2 core-hours")
    parser.add_argument("--episodes", type=int, default=200)
    parser.add_argument("--keep", type=Path, help="collect into this folder, from which a stopped run resumes")
    arguments = parser.parse_args()
    print_header("case", "ends", "fail verify", *MARGINS)
    for case in arguments.cases or CASES:
        with tempfile.TemporaryDirectory() as scratch:
            measure(case, arguments.episodes, (arguments.keep or Path(scratch)) / case)


if __name__ == "__main__":
    main()
