"""Fit the cube's friction, restitution and stiffness to every second measured toss, and judge them on the others."""

import argparse
import itertools
import runpy
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.measure import print_header, print_row
from collectors.run.collection import Collection
from collectors.run.config import compose

REFERENCE = Path(__file__).parents[2] / "shared" / "reference"


def mean_errors(tosses: list[Any], edge_m: float, overrides: list[str]) -> tuple[str, str]:
    scene, errors = Collection(compose("tabletop", ["scene=cube_toss", "cameras=none", *overrides])).scene, []
    for start, path_m, quaternions in tosses:
        timing = {"settling_frames": 0, "frames": len(path_m), "actions": [[0, 0, 0]] * len(path_m)}
        episode = scene.simulate({"name": "toss", "seed": 0, "start": [start], **timing}, lambda _: None)
        cube = [objects[0] for objects in episode.columns["objects"].to_pylist()]
        apart_m = np.linalg.norm([row["position_m"] for row in cube] - path_m, axis=1)
        alike = np.abs(np.sum([row["quaternion"] for row in cube] * quaternions, axis=1)).clip(max=1)
        errors.append((apart_m.mean() / edge_m, np.degrees(2 * np.arccos(alike)).mean()))
    position, rotation_deg = np.mean(errors, axis=0)
    return f"{position:.1%}", f"{rotation_deg:.1f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    grid = {"friction": [0.17, 0.186, 0.2], "restitution": [0.125, 0.2, 0.3, 0.4], "stiffness_npm": [1e4, 3e4]}
    for key, values in grid.items():
        parser.add_argument(f"--{key}", nargs="+", type=float, default=values)
    parser.add_argument("--held-out", action="store_true", help="use the tosses that the fit does not see")
    arguments = parser.parse_args()
    script, data = runpy.run_path(str(REFERENCE / "compare_tosses.py")), np.load(REFERENCE / "measured/cube_tosses.npz")
    states, numbers = data["state"].astype(float), data["toss"]
    tosses = [script["placed"](states[numbers == each]) for each in np.unique(numbers)[arguments.held_out :: 2]]
    print_header(*grid, "position (share of the edge)", "rotation (degrees)")
    for values in itertools.product(*(getattr(arguments, key) for key in grid)):
        overrides = [f"scene.variation.{key}={value}" for key, value in zip(grid, values, strict=True)]
        print_row(*values, *mean_errors(tosses, script["EDGE_M"], overrides))


if __name__ == "__main__":
    main()
