"""How near ordinary episodes come to the limits that would end them."""

import argparse
from collections import Counter
from itertools import chain, islice, zip_longest

from joblib import Parallel, delayed

from benchmarks.measure import print_header, print_row
from collectors.run.collection import Collection
from collectors.run.config import compose
from collectors.run.episode import simulate

CASES = {
    "hmmwv_flat": "hmmwv dataset=hmmwv_flat",
    "hmmwv_bumpy": "hmmwv dataset=hmmwv_bumpy",
    "hmmwv_crm": "hmmwv dataset=hmmwv_crm",
    "tracked": "m113 dataset=tracked",
    "arm": "arm dataset=arm",
    "hmmwv_flat_wide": "hmmwv dataset=hmmwv_flat randomize=wide",
    "hmmwv_bumpy_wide": "hmmwv dataset=hmmwv_bumpy randomize=wide",
    "tracked_wide": "m113 dataset=tracked randomize=wide",
    "m113_bumpy_wide": "m113 terrain=bumpy driver=waypoints randomize=wide episodes=1000",
    "arm_wide": "arm dataset=arm randomize=wide",
}
MARGINS = {
    "largest_ground_misfit_m": max,
    "least_body_clearance_m": min,
    "largest_energy_gain_jpkg": max,
    "largest_joint_gap_m": max,
}


def outcome(scene, spec) -> dict:
    """The sidecar, with what `verify` would find in the rows."""
    table, notes, _ = simulate(scene, spec, lambda _: None)
    return notes | {"impossible": scene.audit(table, scene.ground(spec.episode_id))}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", choices=list(CASES), help="default: all; hmmwv_crm takes over an hour")
    parser.add_argument("--episodes", type=int, default=200)
    parser.add_argument("--jobs", type=int, default=-1)
    arguments = parser.parse_args()
    print_header("case", "ends", "fail the audit", *MARGINS)
    for case in arguments.cases or CASES:
        collector, *overrides = CASES[case].split()
        collection = Collection(compose(collector, overrides))
        # A recipe's first four shards cover its four speed bands.
        in_turn = chain.from_iterable(zip_longest(*map(collection.specs, collection.shards[:4])))
        later = chain.from_iterable(map(collection.specs, collection.shards[4:]))
        specs = islice(chain(filter(None, in_turn), later), arguments.episodes)
        found = Parallel(arguments.jobs)(delayed(outcome)(collection.scene_for(spec), spec) for spec in specs)
        margins = (
            f"{worst(each[key] for each in found):.2g}" if key in found[0] else "" for key, worst in MARGINS.items()
        )
        ends = ", ".join(f"{count} {end}" for end, count in Counter(each["end_reason"] for each in found).most_common())
        print_row(case, ends, sum(bool(each["impossible"]) for each in found), *margins)


if __name__ == "__main__":
    main()
