"""Fit the band track's two resistances to traces of Chrono's shoe-by-shoe M113, by least squares on a grid."""

import argparse
import json
from functools import partial
from pathlib import Path
from types import ModuleType

import numpy as np

from benchmarks.fidelity import load_compare
from benchmarks.measure import print_header, print_row
from scenarios import Core, Simulation
from scenarios.vehicles.tracked.settings import M113
from terrain import Flat

ROLLING_NSPM = range(600, 1001, 100)
TURNING_NMS = range(20_000, 32_501, 2500)


def shares_of_limits(compare: ModuleType, traces: Path, resistances: np.ndarray) -> np.ndarray:
    """Every figure that the comparison checks, on every trace."""
    scene = M113(Flat(), Core(), Simulation(0.002, 0.02, 0.02), "reference", *resistances.tolist()).composed()
    shares = []
    for scenario in json.loads((traces / "scenarios.json").read_text())["scenarios"]:
        ours, theirs = (
            scene.simulate(scenario, lambda _: None).columns,
            compare.read(traces / f"{scenario['name']}.parquet"),
        )
        shares += [error / limit for error, limit in compare.figures(ours, theirs, compare.LIMITS["tracked"]).values()]
    return np.array(shares)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--reference", type=Path, default=Path("../shared/reference"))
    reference = parser.parse_args().reference
    shares = partial(shares_of_limits, load_compare(reference), reference / "tracked" / "flat")
    print_header("RMS (largest) share of the limits", *(f"{turning:,} N m s" for turning in TURNING_NMS))
    for rolling in ROLLING_NSPM:
        found = [shares(np.array([rolling, turning], float)) for turning in TURNING_NMS]
        print_row(f"{rolling} N s/m", *(f"{np.sqrt(np.mean(each**2)):.3f} ({each.max():.2f})" for each in found))


if __name__ == "__main__":
    main()
