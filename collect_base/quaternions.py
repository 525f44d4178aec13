"""Unit quaternions, with the scalar first.

Most functions work component by component, so that they serve numbers, arrays, kernels and traced values alike.
"""

import math
from typing import Any

import numpy as np

from collect_base.types import Floats

type Triple = tuple[Any, Any, Any]
type Quadruple = tuple[Any, Any, Any, Any]

# Exact to rounding up to a radian, and within 1e-13 up to two.
_SERIES_TERMS = 8


def rotate(quaternion: Any, vector: Any) -> Triple:
    """v + 2 e0 (e x v) + 2 e x (e x v)"""
    (e0, e1, e2, e3), (x, y, z) = quaternion, vector
    u, v, w = 2.0 * (e2 * z - e3 * y), 2.0 * (e3 * x - e1 * z), 2.0 * (e1 * y - e2 * x)
    return x + e0 * u + (e2 * w - e3 * v), y + e0 * v + (e3 * u - e1 * w), z + e0 * w + (e1 * v - e2 * u)


def rotated(quaternions: Floats, vectors: Floats, inverse: bool = False) -> Floats:
    """Each row of `vectors`, or one vector, by each row of `quaternions`."""
    return np.column_stack(rotate(conjugate(quaternions.T) if inverse else quaternions.T, vectors.T))


def conjugate(quaternion: Any) -> Quadruple:
    """The inverse rotation."""
    e0, e1, e2, e3 = quaternion
    return e0, -e1, -e2, -e3


def product(first: Any, second: Any) -> Quadruple:
    """Hamilton's: the rotation by `second`, and then by `first`."""
    (w, x, y, z), (a, b, c, d) = first, second
    return (
        w * a - x * b - y * c - z * d,
        w * b + x * a + y * d - z * c,
        w * c + y * a + z * b - x * d,
        w * d + z * a + x * c - y * b,
    )


def frame_axes(quaternion: Any) -> tuple[Triple, ...]:
    """The turned frame's x, y and z axes. A quaternion that is not of unit length only scales them."""
    e0, e1, e2, e3 = quaternion
    return (
        (e0**2 + e1**2 - e2**2 - e3**2, 2 * (e1 * e2 + e0 * e3), 2 * (e1 * e3 - e0 * e2)),
        (2 * (e1 * e2 - e0 * e3), e0**2 - e1**2 + e2**2 - e3**2, 2 * (e2 * e3 + e0 * e1)),
        (2 * (e1 * e3 + e0 * e2), 2 * (e2 * e3 - e0 * e1), e0**2 - e1**2 - e2**2 + e3**2),
    )


def matrix_rows(quaternion: Any) -> tuple[Triple, ...]:
    """The transpose of `frame_axes`, in the fewer operations that unit length allows."""
    w, x, y, z = quaternion
    u, v, t = x + x, y + y, z + z
    return (
        (1 - y * v - z * t, x * v - w * t, x * t + w * v),
        (x * v + w * t, 1 - x * u - z * t, y * t - w * u),
        (x * t - w * v, y * t + w * u, 1 - x * u - y * v),
    )


def roll_pitch_yaw_rad(quaternion: Any) -> Triple:
    """The Cardan angles of a turn about z, then the new y, then the new x."""
    e0, e1, e2, e3 = quaternion
    return (
        math.atan2(2 * (e2 * e3 + e0 * e1), e0**2 - e1**2 - e2**2 + e3**2),
        math.asin(min(max(2 * (e0 * e2 - e1 * e3), -1.0), 1.0)),
        math.atan2(2 * (e1 * e2 + e0 * e3), e0**2 + e1**2 - e2**2 - e3**2),
    )


def about_z(angle_rad: float) -> Quadruple:
    return math.cos(angle_rad / 2), 0.0, 0.0, math.sin(angle_rad / 2)


def of_rotation_vector(turn_rad: Any) -> Quadruple:
    """cos(a / 2) and sin(a / 2) / a as Taylor series in a², which need no call or branch in a SIMD lane."""
    square, cosine, sine = turn_rad @ turn_rad, 0.0, 0.0
    for k in reversed(range(_SERIES_TERMS)):
        cosine = cosine * square + (-1 / 4) ** k / math.factorial(2 * k)
        sine = sine * square + (-1 / 4) ** k / math.factorial(2 * k + 1) / 2
    x, y, z = sine * turn_rad
    return cosine, x, y, z


def quaternion_of(rotation: Floats) -> Floats:
    """Of a rotation matrix: the one whose largest component is positive."""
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
