"""Rotations. A quaternion has its scalar first, and a matrix has a frame's axes as its columns."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from collect_base.types import Floats


def rotate(quaternion: Any, vector: Any) -> tuple[Any, Any, Any]:
    """Component by component, so that it serves numbers, arrays and kernels alike."""
    (e0, e1, e2, e3), (x, y, z) = quaternion, vector
    u, v, w = 2.0 * (e2 * z - e3 * y), 2.0 * (e3 * x - e1 * z), 2.0 * (e1 * y - e2 * x)
    return x + e0 * u + (e2 * w - e3 * v), y + e0 * v + (e3 * u - e1 * w), z + e0 * w + (e1 * v - e2 * u)


def rotated(quaternions: Floats, vectors: Floats, inverse: bool = False) -> Floats:
    """Each row of `vectors`, or one vector, by each row of `quaternions`."""
    e0, e1, e2, e3 = quaternions.T
    return np.column_stack(rotate((-e0 if inverse else e0, e1, e2, e3), vectors.T))


def frame_axes(quaternion: Any) -> tuple[tuple[Any, Any, Any], ...]:
    """The turned frame's x, y and z axes, component by component as in `rotate`."""
    e0, e1, e2, e3 = quaternion
    return (
        (e0**2 + e1**2 - e2**2 - e3**2, 2 * (e1 * e2 + e0 * e3), 2 * (e1 * e3 - e0 * e2)),
        (2 * (e1 * e2 - e0 * e3), e0**2 - e1**2 + e2**2 - e3**2, 2 * (e2 * e3 + e0 * e1)),
        (2 * (e1 * e3 + e0 * e2), 2 * (e2 * e3 - e0 * e1), e0**2 - e1**2 - e2**2 + e3**2),
    )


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


def quaternion_of(rotation: Floats) -> Floats:
    """The one whose largest component is positive."""
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = rotation.tolist()
    products = np.array(
        [
            (1 + xx + yy + zz, zy - yz, xz - zx, yx - xy),
            (zy - yz, 1 + xx - yy - zz, xy + yx, xz + zx),
            (xz - zx, xy + yx, 1 - xx + yy - zz, yz + zy),
            (yx - xy, xz + zx, yz + zy, 1 - xx - yy + zz),
        ]
    )
    row = products[products.diagonal().argmax()]
    return row / math.hypot(*row)
