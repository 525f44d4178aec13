"""Small maths for kernels. Vectors are tuples, so nothing is allocated."""

import math
from collections.abc import Callable
from typing import Any

from numpy.typing import NDArray

from collect_base import quaternions
from collect_base.jit import inline
from collect_base.types import Floats

type Vector = tuple[float, float, float]
type Quaternion = tuple[float, float, float, float]

ZERO = (0.0, 0.0, 0.0)
X = (1.0, 0.0, 0.0)
Y = (0.0, 1.0, 0.0)
Z = (0.0, 0.0, 1.0)


@inline
def vector(values: NDArray[Any]) -> Vector:
    return values[0], values[1], values[2]


@inline
def store(target: NDArray[Any], values: tuple[float, ...]) -> None:
    for k in range(len(values)):
        target[k] = values[k]


@inline
def add(a: Vector, b: Vector) -> Vector:
    return a[0] + b[0], a[1] + b[1], a[2] + b[2]


@inline
def subtract(a: Vector, b: Vector) -> Vector:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@inline
def scale(factor: float, a: Vector) -> Vector:
    return factor * a[0], factor * a[1], factor * a[2]


@inline
def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inline
def cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@inline
def norm(a: Vector) -> float:
    return math.sqrt(dot(a, a))


@inline
def unit(a: Vector) -> Vector:
    return scale(1.0 / norm(a), a)


rotate: Callable[[Quaternion, Vector], Vector] = inline(quaternions.rotate)
conjugate: Callable[[Quaternion], Quaternion] = inline(quaternions.conjugate)
roll_pitch_yaw_rad: Callable[[Quaternion], Vector] = inline(quaternions.roll_pitch_yaw_rad)


@inline
def planar_norm(x: float, y: float) -> float:
    """math.hypot guards against overflow, and takes several times as long."""
    return math.sqrt(x * x + y * y)


@inline
def clamp(value: float, limit: float) -> float:
    return min(max(value, -limit), limit)


@inline
def smoothstep(share: float) -> float:
    """It rises from 0 to 1 as `share` does, with no slope at either end."""
    share = min(max(share, 0.0), 1.0)
    return share * share * (3.0 - 2.0 * share)


@inline
def look_up(table: Floats, x: float) -> float:
    """Interpolate a table of (x, y) rows, holding its end values."""
    if x <= table[0, 0]:
        return table[0, 1]
    for k in range(1, len(table)):
        if x <= table[k, 0]:
            share = (x - table[k - 1, 0]) / (table[k, 0] - table[k - 1, 0])
            return table[k - 1, 1] + share * (table[k, 1] - table[k - 1, 1])
    return table[len(table) - 1, 1]


@inline
def area_under(table: Floats, x: float) -> float:
    """The integral of `look_up` from the table's first x."""
    area = min(x - table[0, 0], 0.0) * table[0, 1]
    for k in range(1, len(table)):
        if x <= table[k - 1, 0]:
            return area
        span = table[k, 0] - table[k - 1, 0]
        covered = min(x - table[k - 1, 0], span)
        area += covered * (table[k - 1, 1] + covered / span * (table[k, 1] - table[k - 1, 1]) / 2)
    return area + max(x - table[len(table) - 1, 0], 0.0) * table[len(table) - 1, 1]


@inline
def along(a: Vector, distance: float, direction: Vector) -> Vector:
    return a[0] + distance * direction[0], a[1] + distance * direction[1], a[2] + distance * direction[2]


@inline
def across(a: Vector, direction: Vector) -> Vector:
    """What is left of `a` without its part along a unit vector."""
    return along(a, -dot(a, direction), direction)


@inline
def solved(first: Vector, second: Vector, third: Vector, given: Vector) -> Vector:
    """The weights that make `given` of three vectors."""
    normal = cross(second, third)
    weights = dot(given, normal), dot(given, cross(third, first)), dot(given, cross(first, second))
    return scale(1.0 / dot(first, normal), weights)
