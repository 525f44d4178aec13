"""Unsmoothed HMMWV rows against those of a 0.25 ms step: the RMS difference over the column's standard deviation."""

from typing import NamedTuple

import numpy as np

from benchmarks.measure import print_header, print_row
from collectors import simulate
from collectors.run.collection import Collection
from collectors.run.config import compose
from scenarios.vehicles.wheeled.columns import COLUMNS


class Errors(NamedTuple):
    """The worst of the NeDM paper's 15 states, and the worst acceleration or tire force."""

    states: float
    forces: float


LIMITS = Errors(0.04, 0.08)
WEAVE = {
    "name": "episode",
    "duration_s": 30.0,
    "warmup_s": 2.5,
    "driver": {
        "throttle": {"kind": "constant", "value": 0.5},
        "steering": {"kind": "sine", "amplitude": 0.2, "frequency_hz": 0.2},
    },
}
_STEPS_S = [0.0005, 0.001, 0.002, 0.005]
_EPISODES = 24


def worst_errors(overrides: list[str], scenario: dict, steps_s: list[float | None]) -> list[Errors]:
    """None is the default step."""
    fine = simulate("hmmwv", *overrides, "simulation.step_size_s=0.00025", scenario=scenario).table
    forces = [name for name in fine.column_names if name.startswith("acc_") or "_force_" in name]

    def errors(step_s: float | None) -> Errors:
        table = simulate(
            "hmmwv", *overrides, *[f"simulation.step_size_s={step_s}"] * bool(step_s), scenario=scenario
        ).table
        rows = min(len(table), len(fine))

        def error(name: str) -> float:
            ours, exact = (each[name].to_numpy()[:rows] for each in (table, fine))
            return float(np.sqrt(np.mean((ours - exact) ** 2)) / exact.std())

        return Errors(max(map(error, COLUMNS.observed[3:])), max(map(error, forces)))

    return list(map(errors, steps_s))


def main() -> None:
    hills = ["terrain=bumpy", f"episodes={_EPISODES}"]
    weave = worst_errors(hills, WEAVE, list(_STEPS_S))
    planned = [
        worst_errors(hills, spec.scenario, list(_STEPS_S)) for spec in Collection(compose("hmmwv", hills)).specs(0)
    ]
    print_header("step (ms)", "weaving: states", "forces", "planned episodes, median: states", "forces")
    for step_s, own, median in zip(_STEPS_S, weave, np.median(planned, axis=0), strict=True):
        print_row(f"{1000 * step_s:g}", *(f"{each:.1%}" for each in (*own, *median)))


if __name__ == "__main__":
    main()
