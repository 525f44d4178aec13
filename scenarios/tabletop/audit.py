"""What no tabletop's rows can show."""

from collections.abc import Iterator

import numpy as np

from scenarios.audit import Impossible, Rows, absurd_values, bad_rotations, flagged, motion_mismatch, stacked
from scenarios.endings import EXPLODED, TUNNELLED
from scenarios.tabletop.robot import JOINTS
from scenarios.tabletop.shapes import FLOOR_M

# Falling off the table gives 4.5 m/s.
FASTEST_MPS, FASTEST_RADPS = 15.0, 1000.0


def audit_tabletop(rows: Rows) -> Iterator[Impossible]:
    objects, times_s = rows["objects"].combine_chunks().flatten(), rows["time_s"]
    position_m, quaternions, velocity_mps = (
        objects.field(name).flatten().to_numpy().astype(float).reshape(len(times_s), -1, size)
        for name, size in (("position_m", 3), ("quaternion", 4), ("velocity_mps", 3))
    )
    yield from absurd_values(rows)
    yield from bad_rotations(quaternions)
    lag_rad = stacked(rows, "q_{}", range(JOINTS)) - stacked(rows, "qcmd_{}", range(JOINTS))
    yield from flagged(np.abs(lag_rad) > 0.5, "the robot is not where its motors hold it")
    yield from flagged(np.linalg.norm(velocity_mps, axis=2) > 1.01 * FASTEST_MPS, "an object is too fast", EXPLODED)
    yield from flagged(position_m[..., 2] < FLOOR_M - 0.1, "an object is below the floor", TUNNELLED)
    yield from motion_mismatch(
        times_s, position_m, velocity_mps, "an object's position disagrees with its velocity", jolt=1000.0, drift=0.1
    )
