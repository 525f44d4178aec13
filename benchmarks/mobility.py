"""The highest step, widest trench, steepest grade and steepest side slope that each vehicle manages."""

import argparse
import math
from collections.abc import Callable
from itertools import batched, product

from joblib import Parallel, delayed

from benchmarks.measure import print_header, print_row
from benchmarks.wild_driving import VEHICLES, choice_of
from collect_base.types import Json
from collectors import simulate
from tests.support import constant, scenario

_CRAWL_MPS, _GOAL_M = 1.0, 16.0
_ROUTE = {"waypoints": [[0, 0, _CRAWL_MPS], [_GOAL_M + 4, 0, _CRAWL_MPS]], "goal_radius_m": 4}
_SCENARIO = {"duration_s": 60.0, "warmup_s": 0.0, "driver": {"route": _ROUTE}}
_BANK_M = 1.5
_STEEPEST = 1.0
# On a grade the follower's pedal spins the wheels, where a steady one may not.
_THROTTLES = 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0


def _box(from_m: float, to_m: float, height_m: float) -> Json:
    return {"kind": "box", "x_m": (from_m + to_m) / 2, "size_m": [to_m - from_m, 20, height_m]}


def step(height_m: float) -> Json:
    return {"obstacles": {"placed": [_box(5, 40, height_m)]}}


def trench(width_m: float) -> Json:
    return {"obstacles": {"placed": [_box(-10, 5, _BANK_M), _box(5 + width_m, 40, _BANK_M)]}}


def _slope(uphill_deg: float) -> Callable[[float], list[str]]:
    return lambda rise: [
        "terrain=slope",
        f"terrain.slope_deg={math.degrees(math.atan(rise))}",
        f"terrain.uphill_deg={uphill_deg}",
    ]


# With the stride by which each grows, its largest value, and how to show it
_TRIALS = {
    "step (m)": (step, 0.02, 1.2, "{:.2f}"),
    "trench (m)": (trench, 0.05, 2.5, "{:.2f}"),
    "grade": (_slope(0), 0.02, _STEEPEST, "{:.0%}"),
    "side slope": (_slope(90), 0.02, _STEEPEST, "{:.0%}"),
}


def arrives(vehicle: str, locked: bool, ground: Json | list[str], throttle: float | None = None) -> bool:
    """Along the route, or straight ahead with a steady `throttle`."""
    overrides, keys = (ground, {}) if isinstance(ground, list) else ([], ground)
    chosen = _SCENARIO if throttle is None else scenario(duration_s=30.0, throttle=constant(throttle))
    try:
        table, notes = simulate(
            *choice_of(vehicle), *["scene.lock_differentials=true"] * locked, *overrides, scenario=chosen, **keys
        )
    except ValueError:  # it cannot even stand there
        return False
    return notes["end_reason"] == "goal" if throttle is None else table["pos_x_m"].to_numpy().max() > _GOAL_M


def limit(vehicle: str, locked: bool, trial: str) -> str:
    """By bisection, between sizes that are whole strides."""
    ground, stride, largest, form = _TRIALS[trial]
    managed, failed = 0, round(largest / stride) + 1
    while failed - managed > 1:
        middle = (managed + failed) // 2
        throttles = (None, *_THROTTLES) if trial == "grade" else (None,)
        succeeds = any(arrives(vehicle, locked, ground(middle * stride), each) for each in throttles)
        managed, failed = (middle, failed) if succeeds else (managed, middle)
    return form.format(managed * stride)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--vehicles", nargs="+", default=VEHICLES)
    vehicles = parser.parse_args().vehicles
    print_header("vehicle", *(f"{trial}: as built, locked" for trial in _TRIALS))
    for vehicle in vehicles:
        locks = (False,) if vehicle == "m113" else (False, True)
        limits = Parallel(-1)(delayed(limit)(vehicle, locked, trial) for trial, locked in product(_TRIALS, locks))
        print_row(vehicle, *map(", ".join, batched(limits, len(locks))))


if __name__ == "__main__":
    main()
