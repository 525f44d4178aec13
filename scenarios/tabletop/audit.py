"""What no tabletop's rows can show, and in which of them nothing moves."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from collect_base.types import Floats
from scenarios.health.audit import Impossible, Rows, absurd_values, bad_rotations, flagged, motion_mismatch, stacked
from scenarios.health.endings import EXPLODED, TUNNELLED
from scenarios.tabletop.contacts import QUIET_FRAMES, is_touch
from scenarios.tabletop.objects.shapes import FLOOR_M
from scenarios.tabletop.robot.kinematics import JOINTS

# Falling off the table gives 4.5 m/s.
FASTEST_MPS, FASTEST_RADPS = 15.0, 1000.0
_STILL_MPS, _STILL_RADPS = 0.005, 0.01


def is_still(rows: Rows) -> NDArray[np.bool_]:
    robot = (np.abs(stacked(rows, "qd_{}", range(JOINTS))) < _STILL_RADPS).all(axis=1)
    return robot & (np.linalg.norm(_of_objects(rows, "velocity_mps"), axis=2) < _STILL_MPS).all(axis=1)


def touches_in(table: pa.Table, *fields: str) -> dict[str, NDArray[Any]]:
    """The `pairs` in which the robot has loaded an object: the `frame`, the bodies, the mode and these fields."""
    lists = table["pairs"].combine_chunks()
    pairs: Any = {name: lists.flatten().field(name).to_numpy() for name in ("body_a", "body_b", "mode", *fields)}
    pairs["frame"], chosen = pc.list_parent_indices(lists).to_numpy(), is_touch(pairs)
    return {name: values[chosen] for name, values in pairs.items()}


def touch_tallies(table: pa.Table) -> dict[str, int]:
    """Of the robot on the objects. A touch is a new one after some frames without any."""
    if not len(table):
        return {}
    touches = touches_in(table)
    frames = np.unique(touches["frame"])
    limits = table["action_limits"].to_numpy() if "action_limits" in table.column_names else ()
    return {
        "frames": len(table),
        "touching_frames": len(frames),
        "limited_frames": int(np.count_nonzero(limits)),
        "touches": int((np.diff(frames, prepend=-QUIET_FRAMES - 1) > QUIET_FRAMES).sum()),
        "objects": len(table["objects"][0]),
        "touched_objects": len(set(touches["body_b"])),
    }


def audit_tabletop(rows: Rows) -> Iterator[Impossible]:
    position_m, velocity_mps = _of_objects(rows, "position_m"), _of_objects(rows, "velocity_mps")
    yield from absurd_values(rows)
    yield from bad_rotations(_of_objects(rows, "quaternion"))
    lag_rad = stacked(rows, "q_{}", range(JOINTS)) - stacked(rows, "qcmd_{}", range(JOINTS))
    yield from flagged(np.abs(lag_rad) > 0.5, "the robot is not where its motors hold it")
    yield from flagged(np.linalg.norm(velocity_mps, axis=2) > 1.01 * FASTEST_MPS, "an object is too fast", EXPLODED)
    yield from flagged(position_m[..., 2] < FLOOR_M - 0.1, "an object is below the floor", TUNNELLED)
    yield from motion_mismatch(
        rows["time_s"],
        position_m,
        velocity_mps,
        "an object's position disagrees with its velocity",
        jolt=1000.0,
        drift=0.1,
    )


def _of_objects(rows: Rows, name: str) -> Floats:
    """Indexed by row, object and component."""
    vectors, count = rows["objects"].combine_chunks().flatten().field(name), len(rows["objects"])
    return (
        vectors.flatten().to_numpy().astype(float).reshape(count, len(vectors) // max(count, 1), vectors.type.list_size)
    )
