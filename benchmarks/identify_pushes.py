"""Fit the tip's and the table's friction to every second measured push, and judge them on the others."""

import argparse
import itertools
import math
from typing import Any

import numpy as np

from benchmarks.measure import print_header, print_row
from tests.scenarios.push_rig import errors_of, pushes

# The errors at which a millimetre and a degree count alike
_LIMITS = 4.5, 4.0


def mean_errors(chosen: list[Any], frictions: tuple[float, ...]) -> Any:
    return np.mean([errors_of(each, *frictions) for each in chosen], axis=0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tip", nargs="+", type=float, default=[0.1, 0.15, 0.2, 0.25])
    parser.add_argument("--table", nargs="+", type=float, default=[0.15, 0.3])
    parser.add_argument("--every", type=int, default=6, help="fit to every so many of the first half")
    arguments, measured = parser.parse_args(), pushes()
    print_header("tip", "table", "mm, on the first half", "degrees")
    found = {}
    for frictions in itertools.product(arguments.tip, arguments.table):
        found[frictions] = mean_errors(measured[:: 2 * arguments.every], frictions)
        print_row(*frictions, *found[frictions].round(2))
    best = min(found, key=lambda each: (found[each] / _LIMITS).sum())
    print_header(f"the other half, with {best}", "pushes", "mm", "degrees", "the authors' ellipsoid, mm", "degrees")
    errors = []
    for name, group in itertools.groupby(measured[1::2], lambda each: f"{each['surface']}, {each['shape']}"):
        own = [(*errors_of(each, *best), *_ellipsoids_errors(each)) for each in group]
        print_row(name, len(own), *np.mean(own, axis=0).round(2))
        errors += own
    print_row("all", len(errors), *np.mean(errors, axis=0).round(2))


def _ellipsoids_errors(push: Any) -> tuple[float, float]:
    apart_mm = math.hypot(push["model_x1_mm"] - push["x1_mm"], push["model_y1_mm"] - push["y1_mm"])
    return apart_mm, abs(math.degrees(math.remainder(push["model_turn_rad"] - push["turn_rad"], math.tau)))


if __name__ == "__main__":
    main()
