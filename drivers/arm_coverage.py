"""Start poses and targets spread evenly over the space that the end effector can reach."""

import functools
import itertools

import numpy as np
from pydantic.dataclasses import dataclass

from collect_base.fields import CHECKED
from collect_base.types import Floats, Json
from drivers.arm import START_CLEARANCE_M, START_INSIDE_LIMITS_RAD, ArmDriver
from drivers.arm_geometry import JOINT_LIMITS_RAD, JOINT_POINTS_M, LARGEST_STEPS_RAD, clearances_m, end_effector_m

_GRID_STEPS = 32
_CELL_M = 0.25
_POSES_PER_RING = 12
_TARGET_CLEARANCE_M = 0.01
# Targets keep the same room as starts, or the sag would end many episodes at a limit.
_LIMITS_RAD = JOINT_LIMITS_RAD - START_INSIDE_LIMITS_RAD


@dataclass(frozen=True, config=CHECKED)
class WorkspaceCoverage(ArmDriver):
    """Starts and targets are free of collisions. The way between two need not be, and may end the episode."""

    def scenario(self, name: str, seeds: np.random.SeedSequence) -> Json:
        rng = np.random.RandomState(np.random.PCG64(seeds))
        poses = [_free_pose(rng, rng.uniform(-np.pi, np.pi), START_CLEARANCE_M)]
        # Independent swings would send most paths through the front, since the first joint cannot wrap round.
        # A random walk that bounces off the limits is as even, and keeps its paths even too.
        reach_rad = min(self.target_steps * LARGEST_STEPS_RAD[0], np.pi)
        for _ in range(self.target_count):
            swing_rad = poses[-1][0] + rng.uniform(-reach_rad, reach_rad)
            poses.append(_free_pose(rng, 2 * np.clip(swing_rad, -np.pi, np.pi) - swing_rad, _TARGET_CLEARANCE_M))
        return self.scenario_from(name, poses[0], poses[1:])


def _free_pose(rng: np.random.RandomState, swing_rad: float, clearance_m: float) -> list[float]:
    """With the first joint at this angle: draw a ring, try several poses that reach it, and keep a free one."""
    grid_rad, first, sizes, weights = _rings()
    while True:
        ring = rng.choice(len(weights), p=weights)
        poses_rad = grid_rad[first[ring] + rng.randint(sizes[ring], size=_POSES_PER_RING)]
        poses_rad += rng.uniform(-1, 1, poses_rad.shape) * _LIMITS_RAD / _GRID_STEPS
        poses_rad[:, 0] = swing_rad
        poses_rad = poses_rad.clip(-_LIMITS_RAD, _LIMITS_RAD)
        if (free := clearances_m(poses_rad) >= clearance_m).any():
            return poses_rad[free.argmax()].tolist()


@functools.cache
def _rings() -> tuple[Floats, np.ndarray, np.ndarray, Floats]:
    """A grid of the three bending joints, grouped by the ring about the first joint's axis that each pose reaches.

    Returns the poses, each ring's first pose and count, and its share of the volume.
    """
    centres = (2 * np.arange(_GRID_STEPS) + 1) / _GRID_STEPS - 1
    poses_rad = np.array([(0.0, *each) for each in itertools.product(centres, repeat=3)]) * _LIMITS_RAD
    reach_m, _, height_m = (end_effector_m(poses_rad) - JOINT_POINTS_M[0]).T
    cells = np.floor(np.column_stack([np.abs(reach_m), height_m]) / _CELL_M)
    rings, ring_of, sizes = np.unique(cells, axis=0, return_inverse=True, return_counts=True)
    radii = rings[:, 0] + 0.5
    return poses_rad[np.argsort(ring_of, kind="stable")], np.cumsum(sizes) - sizes, sizes, radii / radii.sum()
