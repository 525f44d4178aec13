"""Simulated seconds per CPU second, over whole episodes of the published plans with their set-up and writing."""

import argparse
import dataclasses
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import NamedTuple

from benchmarks.measure import print_header, print_row, printed_by
from collectors.run.batch import Batch
from collectors.run.collection import Collection
from collectors.run.config import compose
from collectors.run.episode import EpisodeWriter
from collectors.store.spec import EpisodeSpec
from scenarios.multibody.installation import has_vehicle_module


class Case(NamedTuple):
    collector: str
    # For the slow variants, and for those in lanes, which need more to fill them
    episodes: tuple[int, int]
    # By name. The first that can run here is the baseline.
    variants: dict[str, str]


# For a default, whose median counts
_ROUNDS = 3
_REAL_M113, _AVX2 = "core, the real vehicle", "core (default), with AVX2 only"
_HMMWV = {
    "Chrono::Vehicle, published settings": "engine=chrono_vehicle",
    "core, Barzilai-Borwein, 2 ms": "engine.solver=barzilai_borwein simulation.step_size_s=0.002",
    "core, direct solver": "engine.solver=direct",
    "core (default)": "",
    _AVX2: "",
    "core, 2 ms": "simulation.step_size_s=0.002",
}
CASES = {
    "hmmwv_flat": Case("hmmwv", (4, 96), _HMMWV),
    "hmmwv_bumpy": Case("hmmwv", (4, 64), _HMMWV),
    "traverse": Case("hmmwv", (48, 48), {"core (default)": ""}),
    "tracked": Case(
        "m113",
        (36, 120),
        {
            "Chrono::Vehicle, published settings": "engine=chrono_vehicle limit=1 shard=4",
            "core (default)": "",
            _AVX2: "",
            _REAL_M113: "physics=corrected",
        },
    ),
    "arm": Case("arm", (200, 200), {"core, sparse LU": "engine.solver=sparse_lu", "core (default)": ""}),
}


# Beside the flat plan, with routes. Other releases have none of these.
_ROUGH = {
    "the arena": "terrain=arena",
    "rocks": "obstacles=rocks",
    "the arena with a forest": "terrain=arena obstacles=forest",
    "the arena with rocks": "terrain=arena obstacles=rocks",
}


def written_s(write: EpisodeWriter, specs: list[EpisodeSpec]) -> float:
    """The simulated seconds of these episodes, which it runs as a worker does."""
    batch, waiting, total_s = Batch(write), specs[::-1], 0.0
    company = min(write.scene.company(spec.scenario) for spec in specs)
    while waiting or batch:
        while waiting and len(batch) < company:
            batch.add(waiting.pop(), lambda _: None, company > 1)
        total_s += sum(result["simulated_s"] for _, result in batch.advance())
    return total_s


def real_time_factor(collector: str, overrides: list[str]) -> float:
    with tempfile.TemporaryDirectory() as out:
        collection = Collection(compose(collector, [*overrides, f"out={out}"]))
        write, specs = EpisodeWriter(collection.open_folder(), {}), list(collection.specs(collection.shards[0]))
        # Imports and loading kernels are paid once by a worker, not by each episode.
        brief = {"max_steps": 1} if collector == "arm" else {"duration_s": 0.02, "warmup_s": 0.0}
        firsts = [dataclasses.replace(each, episode_id=f"first_{each.episode_id}") for each in specs[:8]]
        written_s(write, [dataclasses.replace(each, scenario=each.scenario | brief) for each in firsts])
        started_s = time.process_time()
        simulated_s = written_s(write, specs)
        return simulated_s / (time.process_time() - started_s)


def measured(collector: str, overrides: list[str], checkout: Path | None = None, avx2: bool = False) -> float:
    """In a process of its own with one thread, as a worker is. Another checkout measures with its own copy."""
    code = f"from benchmarks.speed import real_time_factor; print(real_time_factor({collector!r}, {overrides!r}))"
    return printed_by(code, checkout, avx2)


def rough_worlds(worlds: dict[str, str]) -> None:
    print_header("world", "x real time", "share of the flat plan's")
    for name, overrides in worlds.items():
        flat = measured("hmmwv", ["+dataset=hmmwv_flat", "limit=48"])
        factor = measured("hmmwv", ["driver=routes", "episodes=48", *overrides.split()])
        print_row(name, f"{factor:.3g}", f"{factor / flat:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("datasets", nargs="*", choices=list(CASES), help="default: all")
    parser.add_argument("--release", type=Path, help="a checkout of another release, to time beside this one")
    parser.add_argument("--rough", nargs="*", metavar="WORLD", help="time rough worlds instead; each is some overrides")
    arguments = parser.parse_args()
    if arguments.rough is not None:
        rough_worlds(_ROUGH | {each: each for each in arguments.rough})
        return
    print_header("plan", "engine", "x real time", "x baseline", "x release")
    for dataset in arguments.datasets or CASES:
        case, baseline = CASES[dataset], None
        for name, overrides in case.variants.items():
            plan = [f"+dataset={dataset}", f"limit={case.episodes['engine' not in overrides]}"]
            if "chrono_vehicle" in overrides and not has_vehicle_module():
                continue
            factors, gains, is_default = [], [], not overrides or name == _REAL_M113
            for _ in range(_ROUNDS if is_default else 1):
                factors.append(measured(case.collector, plan + overrides.split(), avx2=name == _AVX2))
                if arguments.release and is_default and dataset != "traverse":  # 0.2.0 has no routes
                    gains.append(factors[-1] / measured(case.collector, plan, arguments.release, name == _AVX2))
            baseline = baseline or median(factors)
            gain = f"{median(gains):.1f}" if gains else ""
            print_row(dataset, name, f"{median(factors):.3g}", f"{median(factors) / baseline:.1f}", gain)


if __name__ == "__main__":
    main()
