"""Simulated seconds per CPU second, over whole episodes of the published plans with their set-up and writing."""

import argparse
import dataclasses
import tempfile
import time
from typing import NamedTuple

from benchmarks.measure import print_header, print_row
from collectors.run.collection import Collection
from collectors.run.config import compose
from collectors.run.episode import EpisodeWriter
from scenarios.multibody.installation import has_vehicle_module


class Case(NamedTuple):
    collector: str
    episodes: int
    # By name. The first that can run here is the baseline.
    variants: dict[str, str]


_HMMWV = {
    "Chrono::Vehicle, published settings": "engine=chrono_vehicle",
    "core, Barzilai-Borwein, 2 ms": "engine.solver=barzilai_borwein simulation.step_size_s=0.002",
    "core, sparse LU": "engine.solver=sparse_lu",
    "core (default)": "",
    "core, 2 ms": "simulation.step_size_s=0.002",
}
CASES = {
    "hmmwv_flat": Case("hmmwv", 2, _HMMWV),
    "hmmwv_bumpy": Case("hmmwv", 2, _HMMWV),
    "tracked": Case(
        "m113",
        36,
        {"Chrono::Vehicle, published settings": "engine=chrono_vehicle limit=1 shard=4", "core (default)": ""},
    ),
    "arm": Case("arm", 200, {"core, sparse LU": "engine.solver=sparse_lu", "core (default)": ""}),
}


def real_time_factor(collector: str, overrides: list[str]) -> float:
    with tempfile.TemporaryDirectory() as out:
        collection = Collection(compose(collector, [*overrides, f"out={out}"]))
        write, specs = EpisodeWriter(collection.open_folder(), {}), list(collection.specs(collection.shards[0]))
        # Imports and loading kernels are paid once by a worker, not by each episode.
        brief = specs[0].scenario | ({"max_steps": 1} if collector == "arm" else {"duration_s": 0.02, "warmup_s": 0.0})
        write(dataclasses.replace(specs[0], episode_id="first", scenario=brief), lambda _: None)
        started_s = time.process_time()
        simulated_s = sum(write(spec, lambda _: None)["simulated_s"] for spec in specs)
        return simulated_s / (time.process_time() - started_s)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("datasets", nargs="*", choices=list(CASES), help="default: all")
    print_header("plan", "engine", "x real time", "x baseline")
    for dataset in parser.parse_args().datasets or CASES:
        case, baseline = CASES[dataset], None
        for name, overrides in case.variants.items():
            if "chrono_vehicle" not in overrides or has_vehicle_module():
                plan = [f"+dataset={dataset}", f"limit={case.episodes}"]
                factor = real_time_factor(case.collector, plan + overrides.split())
                baseline = baseline or factor
                print_row(dataset, name, f"{factor:.3g}", f"{factor / baseline:.1f}")


if __name__ == "__main__":
    main()
