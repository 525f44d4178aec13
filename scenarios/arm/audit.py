"""What no arm's rows can show."""

from collections.abc import Iterator

import numpy as np

from drivers.arm_geometry import JOINTS
from scenarios.health.audit import Impossible, Rows, absurd_values, flagged, motion_mismatch, stacked
from scenarios.health.endings import BODY_IN_GROUND


def audit_arm(rows: Rows) -> Iterator[Impossible]:
    q, qd, q_next = (stacked(rows, f"{name}_{{}}", range(JOINTS)) for name in ("q", "qd", "q_next"))
    yield from absurd_values(rows)
    yield from motion_mismatch(rows["time_s"], q, qd, "a joint's angle disagrees with its rate", jolt=2000.0, drift=0.1)
    yield from flagged(np.abs(q_next[:-1] - q[1:]) > 1e-6, "q_next is not the next row's q")
    # Only the state after the last row may be below the ground.
    yield from flagged(rows["ee_z"] < 0, "the end effector is inside the ground", BODY_IN_GROUND)
