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
def _piece_at(table: Floats, x: float) -> tuple[float, float, float]:
    """Of the line through a table of (x, y) rows, at an x within it: its y, the area up to there, and that x."""
    last_x = next_x = table[0, 0]
    last_y = next_y = table[0, 1]
    area = 0.0
    for k in range(1, len(table)):
        area += (next_x - last_x) * (last_y + next_y) / 2
        last_x, last_y, next_x, next_y = next_x, next_y, table[k, 0], table[k, 1]
        if x <= next_x:
            break
    within = min(max(x, last_x), next_x)
    share = (within - last_x) / (next_x - last_x) if next_x > last_x else 0.0
    y = last_y + share * (next_y - last_y)
    return y, area + (within - last_x) * (last_y + y) / 2, within


@inline
def look_up(table: Floats, x: float) -> float:
    """Interpolate a table of (x, y) rows, holding its end values."""
    return _piece_at(table, x)[0]


@inline
def look_up_with_area(table: Floats, x: float) -> tuple[float, float]:
    """With the integral of `look_up` from the table's first x."""
    y, area, within = _piece_at(table, x)
    return y, area + (x - within) * y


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
