"""The share of the arm's reachable voxels that each driver visits in an equal number of rows."""

import argparse
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from benchmarks.measure import command_cost, print_header, print_row
from collectors import open_dataset
from drivers.arm_geometry import JOINT_LIMITS_RAD, JOINTS, clearances_m, end_effector_m
from scenarios.arm.parameters import BASE_AXES, BASE_ORIGIN_M

VOXEL_M, ROWS = 0.25, 300_000
EDGES_M = VOXEL_M * np.arange(-28, 29)


def visits(points_m: np.ndarray) -> np.ndarray:
    """For points in the base frame: a grid of counts, with x forward, y left and z up."""
    return np.histogramdd(points_m @ BASE_AXES, [EDGES_M] * 3)[0]


def reachable() -> np.ndarray:
    """Where 8 million collision-free poses, drawn evenly within the joint limits, put the end effector."""
    rng, counts = np.random.default_rng(0), np.zeros([len(EDGES_M) - 1] * 3)
    for _ in range(400):
        poses_rad = rng.uniform(-1, 1, (20_000, JOINTS)) * JOINT_LIMITS_RAD
        counts += visits((end_effector_m(poses_rad[clearances_m(poses_rad) > 0]) - BASE_ORIGIN_M) @ BASE_AXES)
    return counts > 0


def collected(driver: str) -> np.ndarray:
    with tempfile.TemporaryDirectory() as out:
        count, rows = 1000, 0
        while rows < ROWS:
            command_cost("collectors.arm", f"driver={driver}", f"episodes={count}", f"out={out}")
            rows = open_dataset(out).rows
            count = round(1.02 * count * ROWS / rows)
        episodes = sorted(open_dataset(out), key=lambda episode: episode.id)
        points_m = np.concatenate([episode.numpy(["ee_base_x", "ee_base_y", "ee_base_z"]) for episode in episodes])
        ends = Counter(episode.metadata["end_reason"] for episode in episodes)
        print(f"{driver}: {len(episodes)} of {len(points_m) / len(episodes):.0f} rows each, ending in {dict(ends)}")
        return points_m[:ROWS]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--plot", type=Path)
    plot, space = parser.parse_args().plot, reachable()
    points_m = {driver: collected(driver) for driver in ("uniform", "coverage")}
    sizes = ROWS // 30, ROWS // 10, ROWS // 3, ROWS
    figure = Figure((13, 3.6), layout="constrained")
    curve, *sides = figure.subplots(1, 3)
    print_header(f"share of {space.sum():,} voxels", *(f"{rows:,} rows" for rows in sizes))
    for (driver, points), side in zip(points_m.items(), sides, strict=True):
        print_row(driver, *(f"{(visits(points[:rows])[space] > 0).mean():.0%}" for rows in sizes))
        steps = np.linspace(0, ROWS, 41, dtype=int)
        curve.plot(steps, [(visits(points[:rows])[space] > 0).mean() for rows in steps], label=driver)
        with np.errstate(invalid="ignore"):
            shares = ((visits(points) > 0) & space).sum(axis=1) / space.sum(axis=1)
        image = side.pcolormesh(EDGES_M, EDGES_M, shares.T, vmin=0, vmax=1)
        side.set(
            title=f"{driver}, seen from the side", xlabel="forward (m)", ylabel="up (m)", ylim=(-1.5, 6.5), aspect=1
        )
    figure.colorbar(image, ax=sides, label="share of voxels visited")
    curve.set(xlabel="rows", ylabel="share of reachable voxels visited", ylim=(0, 1))
    curve.xaxis.set_major_formatter(EngFormatter())
    curve.legend(frameon=False)
    if plot:
        figure.savefig(plot, dpi=80)


if __name__ == "__main__":
    main()
