"""A tabletop view's calibration."""

from typing import NamedTuple

import numpy as np

from collect_base.quaternions import frame_axes
from collect_base.types import Floats, Json

TIP_COLUMNS = [*(f"tip_{axis}_m" for axis in "xyz"), *(f"tip_quat_e{k}" for k in range(4))]


class Calibration(NamedTuple):
    """As in OpenCV: x right, y down and z forward, and the top left pixel's middle at (0, 0). Each row has a pose."""

    intrinsics: Floats
    camera_to_world: Floats


def calibration(recorded: Json, tips: Floats) -> Calibration:
    """`tips` has the `TIP_COLUMNS`."""
    mounts = np.tile(np.eye(4), (len(tips), 1, 1))
    if recorded["mount"] == "tip":
        mounts[:, :3, :3], mounts[:, :3, 3] = np.transpose(frame_axes(tips[:, 3:].astype(float).T)), tips[:, :3]
    return Calibration(np.array(recorded["intrinsics"]), mounts @ recorded["camera_to_mount"])
