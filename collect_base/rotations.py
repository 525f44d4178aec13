"""Rotation matrices, whose columns are a frame's axes."""

import math

import numpy as np
from numpy.typing import ArrayLike

from collect_base.types import Floats


def cross(first: ArrayLike, second: ArrayLike) -> Floats:
    """For one pair of vectors, np.cross takes ten times as long."""
    (a, b, c), (x, y, z) = np.asarray(first, float).tolist(), np.asarray(second, float).tolist()
    return np.array([b * z - c * y, c * x - a * z, a * y - b * x])


def axes(x: ArrayLike, z: ArrayLike) -> Floats:
    """The rotation matrix with this z axis whose x axis is nearest to `x`."""
    along_z = np.asarray(z, dtype=float) / np.linalg.norm(np.asarray(z))
    along_y = cross(along_z, x)
    along_y /= np.linalg.norm(along_y)
    return np.column_stack([cross(along_y, along_z), along_y, along_z])


def heading(yaw_rad: float, pitch_rad: float = 0.0) -> Floats:
    """The rotation matrix whose x axis has this yaw, and this pitch above the horizon."""
    cy, sy, cp, sp = math.cos(yaw_rad), math.sin(yaw_rad), math.cos(pitch_rad), math.sin(pitch_rad)
    return np.array([[cy * cp, -sy, -cy * sp], [sy * cp, cy, -sy * sp], [sp, 0.0, cp]])
