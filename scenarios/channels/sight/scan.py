"""Where a lidar's beams go. The reader needs this too, so it takes only what a sidecar and the rows have."""

import numpy as np

from collect_base.quaternions import frame_axes
from collect_base.types import Floats

LIDAR_COLUMNS = "lidar_range_m", "lidar_intensity", "lidar_class"
POSE_COLUMNS = "pos_x_m", "pos_y_m", "pos_z_m", "quat_e0", "quat_e1", "quat_e2", "quat_e3"


def azimuths_rad(field_rad: float, columns: int) -> Floats:
    """From the left to the right, as a picture's columns."""
    return field_rad * (0.5 - (np.arange(columns) + 0.5) / columns)


def beam_directions(elevations_rad: Floats, azimuths_rad: Floats) -> Floats:
    """Of shape (beams, columns, 3), with x ahead, y to the left and z up."""
    level = np.cos(elevations_rad)[:, None]
    parts = level * np.cos(azimuths_rad), level * np.sin(azimuths_rad), np.sin(elevations_rad)[:, None]
    return np.stack(np.broadcast_arrays(*parts), axis=-1)


def pose_matrices(poses: Floats) -> Floats:
    """4 x 4, of rows of the `POSE_COLUMNS`."""
    matrices, quaternions = np.tile(np.eye(4), (len(poses), 1, 1)), poses[:, 3:7].astype(float)
    matrices[:, :3, :3] = np.transpose(frame_axes((quaternions / np.linalg.norm(quaternions, axis=1)[:, None]).T))
    matrices[:, :3, 3] = poses[:, :3]
    return matrices


def sweep(poses: Floats, columns: int, share_of_turn: float) -> Floats:
    """The chassis's matrix at each column's moment. `poses` are the rows from the scan before to this one.

    The last column is of the last row. A scan without an earlier row stands still.
    """
    places = (len(poses) - 1) * (1 - share_of_turn * np.arange(columns)[::-1] / columns)
    before = places.astype(int).clip(max=max(len(poses) - 2, 0))
    first, second = poses[before].astype(float), poses[(before + 1).clip(max=len(poses) - 1)].astype(float)
    return pose_matrices(first + (places - before)[:, None] * (second - first))
