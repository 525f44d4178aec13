"""The boxes of moving soil around the wheels, and the choice of the particles in them."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from collect_base.jit import inline, kernel
from collect_base.vectors import Vector
from terrain.crm.particles import Rows

ASLEEP, FROZEN, MOVING = range(3)


class Boxes(NamedTuple):
    """`axles` are the level directions across them, and `half_m` half their length, width and height.

    Soil in the halo around them is frozen, and serves as neighbours.
    """

    centres_m: Rows
    axles: Rows
    half_m: tuple[float, float, float]
    halo_m: float

    def reaches_m(self) -> Rows:
        """Of each halo, along x and y."""
        along_m, across_m = self.half_m[0] + self.halo_m, self.half_m[1] + self.halo_m
        return np.abs(self.axles[:, ::-1]) * along_m + np.abs(self.axles) * across_m


@inline
def beyond_box_m(offset_m: Vector, axle: tuple[float, float], half_m: Vector) -> float:
    """How far a point lies outside the furthest face. `offset_m` is from the box's centre."""
    x_m, y_m, z_m = offset_m
    along_m, across_m = x_m * axle[1] - y_m * axle[0], x_m * axle[0] + y_m * axle[1]
    return max(max(abs(along_m) - half_m[0], abs(across_m) - half_m[1]), abs(z_m) - half_m[2])


@kernel
def roles_in(boxes: Boxes, rows: Rows) -> NDArray[np.int8]:
    roles, (centres_m, axles, half_m, halo_m) = np.empty(len(rows), np.int8), boxes
    for number in range(len(rows)):
        outside_m = np.inf
        for box in range(len(axles)):
            x_m, y_m = rows[number, 0] - centres_m[box, 0], rows[number, 1] - centres_m[box, 1]
            offset_m = x_m, y_m, rows[number, 2] - centres_m[box, 2]
            outside_m = min(outside_m, beyond_box_m(offset_m, (axles[box, 0], axles[box, 1]), half_m))
        roles[number] = MOVING if outside_m <= 0 else FROZEN if outside_m <= halo_m else ASLEEP
    return roles


@kernel
def in_cell_order(
    rows: Rows, chosen: NDArray[np.bool_], floor_m: Rows, origin_m: Rows, spacing_m: float
) -> tuple[NDArray[np.intp], Rows]:
    """The chosen rows' numbers, and the rows as seen from the origin. They are sorted into strips, layer by layer,
    so that eight in a row are near each other and have about as many neighbours.
    """
    numbers = np.flatnonzero(chosen)
    cells, starts = np.empty(len(numbers), np.intp), np.zeros(256 * 16 + 1, np.intp)
    for k, number in enumerate(numbers):
        strip = math.floor((rows[number, 1] - origin_m[1]) / (4 * spacing_m)) + 128
        cells[k] = strip % 256 * 16 + round((rows[number, 2] - floor_m[number]) / spacing_m) % 16
        starts[cells[k] + 1] += 1
    starts = np.cumsum(starts)
    order, local = np.empty_like(numbers), np.empty((len(numbers), rows.shape[1]))
    for k, number in enumerate(numbers):
        place, starts[cells[k]] = starts[cells[k]], starts[cells[k]] + 1
        order[place] = number
        for column in range(rows.shape[1]):
            local[place, column] = rows[number, column] - (origin_m[column] if column < 3 else 0.0)
    return order, local
