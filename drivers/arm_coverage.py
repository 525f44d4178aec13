"""Start poses and targets spread evenly over the space that the end effector can reach."""

import functools
import itertools

import numpy as np
from pydantic.dataclasses import dataclass

from drivers.arm import START_CLEARANCE_M, START_INSIDE_LIMITS_RAD, ArmDriver
from drivers.arm_geometry import JOINT_LIMITS_RAD, JOINT_POINTS_M, JOINTS, clearances_m, end_effector_m
from drivers.base import CHECKED, Json
from drivers.profiles import Floats

_GRID_STEPS = 32
_CELL_M = 0.25
_POSES_PER_PLACE = 12
_TARGET_CLEARANCE_M = 0.1
# Targets keep the same room as starts, or the sag would end many episodes at a limit.
_LIMITS_RAD = JOINT_LIMITS_RAD - START_INSIDE_LIMITS_RAD


@dataclass(frozen=True, config=CHECKED)
class WorkspaceCoverage(ArmDriver):
    """Starts and targets are free of collisions. The way between two need not be, and may end the episode."""

    def scenario(self, name: str, seeds: np.random.SeedSequence) -> Json:
        rng = np.random.RandomState(np.random.PCG64(seeds))
        [start_q] = _free_poses(rng, 1, START_CLEARANCE_M)
        return self.scenario_from(name, start_q, _free_poses(rng, self.target_count, _TARGET_CLEARANCE_M))


def _free_poses(rng: np.random.RandomState, count: int, clearance_m: float) -> list[list[float]]:
    """Draw a place, try several poses that reach it, and keep the first that is free."""
    grid_rad, first, sizes, weights = _rings()
    found: list[list[float]] = []
    while len(found) < count:
        places = 2 * count
        rings = rng.choice(len(weights), places, p=weights)[:, None]
        poses_rad = grid_rad[first[rings] + (rng.random_sample((places, _POSES_PER_PLACE)) * sizes[rings]).astype(int)]
        poses_rad[..., 1:] += rng.uniform(-1, 1, poses_rad[..., 1:].shape) * _LIMITS_RAD[1:] / _GRID_STEPS
        poses_rad[..., 0] = (poses_rad[..., 0] + rng.uniform(0, 2 * np.pi, (places, 1))) % (2 * np.pi) - np.pi
        poses_rad = poses_rad.clip(-_LIMITS_RAD, _LIMITS_RAD)
        free = clearances_m(poses_rad.reshape(-1, JOINTS)).reshape(places, -1) >= clearance_m
        found += [tried[works.argmax()].tolist() for tried, works in zip(poses_rad, free, strict=True) if works.any()]
    return found[:count]


@functools.cache
def _rings() -> tuple[Floats, np.ndarray, np.ndarray, Floats]:
    """A grid of the three bending joints, grouped by the ring about the first joint's axis that each pose reaches.

    Returns the poses, each ring's first pose and count, and its share of the volume. The first joint is at pi where
    the arm folds back over itself, so that all of a ring's poses point the same way.
    """
    centres = (2 * np.arange(_GRID_STEPS) + 1) / _GRID_STEPS - 1
    poses_rad = np.array([(0.0, *each) for each in itertools.product(centres, repeat=3)]) * _LIMITS_RAD
    reach_m, _, height_m = (end_effector_m(poses_rad) - JOINT_POINTS_M[0]).T
    poses_rad[:, 0] = np.pi * (reach_m < 0)
    cells = np.floor(np.column_stack([np.abs(reach_m), height_m]) / _CELL_M)
    rings, ring_of, sizes = np.unique(cells, axis=0, return_inverse=True, return_counts=True)
    radii = rings[:, 0] + 0.5
    return poses_rad[np.argsort(ring_of, kind="stable")], np.cumsum(sizes) - sizes, sizes, radii / radii.sum()
