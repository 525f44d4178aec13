"""A view's calibration, and a lidar's points."""

import math
import re
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from collect_base.quaternions import frame_axes
from collect_base.types import Floats, Json
from scenarios.channels.sight.scan import LIDAR_COLUMNS, POSE_COLUMNS, azimuths_rad, beam_directions, sweep

TIP_COLUMNS = [*(f"tip_{axis}_m" for axis in "xyz"), *(f"tip_quat_e{k}" for k in range(4))]
# The columns that place each mount. Those of the world are never used, and only count the rows.
MOUNT_COLUMNS = {
    "tip": TIP_COLUMNS,
    "ego": [name.replace("tip", "ego") for name in TIP_COLUMNS],
    "chassis": list(POSE_COLUMNS),
    "world": ["time_s"],
}


class Calibration(NamedTuple):
    """As in OpenCV: x right, y down and z forward, and the top left pixel's middle at (0, 0). Each row has a pose."""

    intrinsics: Floats
    camera_to_world: Floats


class Cloud(NamedTuple):
    """A row for each beam that came back. `time_s` is its own moment."""

    xyz_m: Floats
    intensity: NDArray[np.float32]
    classes: NDArray[np.int16]
    time_s: Floats


def period_of(metadata: Json, column: str) -> int:
    """How many rows apart the column's values are. The first row has one."""
    sensors = {"lidar": metadata.get("lidar") or {}} | (metadata.get("cameras") or {})
    name = "lidar" if column in LIDAR_COLUMNS else re.sub("_(depth|segmentation)$", "", column)
    return sensors.get(name, {}).get("period_rows", 1)


def calibration(recorded: Json, poses: Floats) -> Calibration:
    """`poses` has its mount's columns."""
    mounts = np.tile(np.eye(4), (len(poses), 1, 1))
    if recorded["mount"] != "world":
        mounts[:, :3, :3], mounts[:, :3, 3] = np.transpose(frame_axes(poses[:, 3:].astype(float).T)), poses[:, :3]
    return Calibration(np.array(recorded["intrinsics"]), mounts @ recorded["camera_to_mount"])


def cloud(recorded: Json, scan: list[NDArray[Any]], poses: Floats, times_s: Floats, in_world: bool) -> Cloud:
    """`scan` has the three lidar columns. The poses and times are of the rows from the scan before to this one."""
    (ranges_m, intensity, classes), columns, share = scan, recorded["columns"], recorded["azimuth_deg"] / 360
    directions = beam_directions(np.array(recorded["elevations_rad"]), azimuths_rad(math.tau * share, columns))
    points_m, returns = ranges_m[..., None] * directions, ranges_m > 0
    if in_world:
        sensor = sweep(poses, columns, share) @ recorded["sensor_to_chassis"]
        points_m = np.einsum("cij,bcj->bci", sensor[:, :3, :3], points_m) + sensor[:, :3, 3]
    moments_s = times_s[-1] - (times_s[-1] - times_s[0]) * share * np.arange(columns)[::-1] / columns
    return Cloud(points_m[returns], intensity[returns], classes[returns], moments_s[np.nonzero(returns)[1]])
