"""A bed of any size under moving wheels. Only the soil in a box around each wheel is simulated."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from collect_base.jit import kernel
from terrain.crm.particles import POSITION, VELOCITY, Rows
from terrain.crm.settings import BOUNDARY_LAYERS, Crm
from terrain.crm.solver import AXES, CENTRE, SPEED, Solver
from terrain.crm.tiles import Tiles

# In spacings: the frozen soil around a box, and how far a wheel travels before its box follows.
_HALO = 2.5
_TRAVEL = 2.0
_MOST_STEPS_IN_PLACE = 200
_THROWN_MPS = 0.5
_ASLEEP, _FROZEN, _MOVING = range(3)


class Bed:
    """The boxes are upright, without top or bottom, and turn with the wheels. Soil outside keeps place and stress."""

    def __init__(self, soil: Crm, step_s: float, tire_m: Rows) -> None:
        self._soil, self.step_s = soil, step_s
        self.tiles, self.solver = Tiles(soil), Solver(soil, step_s, tire_m)
        self._moving = np.zeros(0, np.intp)
        self._origin_m = np.zeros(3)
        self._steps_left = 0
        self.lost_particles, self.blown_up = 0, False

    def step(self, wheels: Rows) -> Rows:
        """Take a step under these wheels (rows as in `solver`). Returns their loads, as `Solver.step` does."""
        if not self._steps_left:
            self._follow(wheels)
        self._steps_left -= 1
        local = wheels.copy()
        local[:, CENTRE] -= self._origin_m
        return self.solver.step(local)

    def rest(self) -> None:
        """Bring `tiles` up to date. The next step chooses its boxes anew."""
        if len(self._moving):
            rows = self.solver.moving.astype(float)
            rows[:, POSITION] += self._origin_m
            self.tiles.soil[self._moving] = rows
            self.blown_up |= not np.isfinite(rows).all()
            lost = ~(rows[:, 2] > -BOUNDARY_LAYERS * self._soil.spacing_m) | self.blown_up
            if lost.any():
                self.tiles.soil = np.delete(self.tiles.soil, self._moving[lost], axis=0)
                self.lost_particles += int(lost.sum())
        self._moving, self._steps_left = self._moving[:0], 0

    def resting_soil(self, centre_m: Rows, reach_m: float) -> Iterator[Rows]:
        """The present positions of at least the particles in this upright square, but for those in flight."""
        yield from (rows[:, POSITION] for rows in self.tiles.shelved_within(centre_m, reach_m))
        yield np.delete(self.tiles.soil[:, POSITION], self._moving, axis=0)
        if len(self._moving):
            rows = self.solver.moving
            thrown = (np.abs(rows[:, VELOCITY]).max(axis=1) > _THROWN_MPS) & (rows[:, 2] > self._soil.surface_m)
            yield rows[~thrown, POSITION] + self._origin_m

    def _follow(self, wheels: Rows) -> None:
        self.rest()
        soil, tiles, spacing_m = self._soil, self.tiles, self._soil.spacing_m
        step_m, axles = self.step_s * wheels[:, SPEED][:, :2], wheels[:, AXES][:, [1, 4]]
        self._steps_left = math.ceil(
            min(_TRAVEL * spacing_m / max(np.hypot(*step_m.T).max(), 1e-9), _MOST_STEPS_IN_PLACE)
        )
        # Each box is centred on where its wheel will be halfway to the next move.
        centres_m, axles = wheels[:, :2] + self._steps_left / 2 * step_m, axles / np.hypot(*axles.T)[:, None]
        half_m, halo_m = (soil.active_length_m / 2, soil.active_width_m / 2), _HALO * spacing_m
        reaches_m = np.abs(axles[:, ::-1]) * (half_m[0] + halo_m) + np.abs(axles) * (half_m[1] + halo_m)
        tiles.open_around(centres_m, reaches_m)

        boxes = np.column_stack([centres_m, axles])
        roles = _roles(tiles.soil, boxes, *half_m, halo_m)
        _stop(tiles.soil, roles, spacing_m, soil.surface_m)
        # Single precision is fine near the wheels, and would lose slow creep far from the origin.
        self._origin_m = np.append(centres_m.mean(axis=0), 0.0)
        self._moving, moving = _in_cell_order(tiles.soil, roles == _MOVING, self._origin_m, spacing_m)
        frozen = _in_cell_order(tiles.soil, roles == _FROZEN, self._origin_m, spacing_m)[1]
        near = _roles(tiles.walls_m, boxes, *half_m, halo_m) != _ASLEEP
        self.solver.load(moving, frozen, _in_cell_order(tiles.walls_m, near, self._origin_m, spacing_m)[1], len(wheels))


@kernel
def _roles(rows: Rows, boxes: Rows, half_length_m: float, half_width_m: float, halo_m: float) -> NDArray[np.int8]:
    """A box is its centre and its axle's direction."""
    roles = np.empty(len(rows), np.int8)
    for number in range(len(rows)):
        outside_m = np.inf
        for box in range(len(boxes)):
            x_m, y_m = rows[number, 0] - boxes[box, 0], rows[number, 1] - boxes[box, 1]
            along_m, across_m = x_m * boxes[box, 3] - y_m * boxes[box, 2], x_m * boxes[box, 2] + y_m * boxes[box, 3]
            outside_m = min(outside_m, max(abs(along_m) - half_length_m, abs(across_m) - half_width_m))
        roles[number] = _MOVING if outside_m <= 0 else _FROZEN if outside_m <= halo_m else _ASLEEP
    return roles


@kernel
def _stop(rows: Rows, roles: NDArray[np.int8], spacing_m: float, surface_m: float) -> None:
    """Freeze what has left the boxes. Thrown soil drops straight down, so that no wheel later meets it in mid-air."""
    thrown = []
    for number in range(len(rows)):
        if roles[number] != _MOVING and rows[number, 5] != 0:
            if roles[number] == _ASLEEP and abs(rows[number, 3]) + abs(rows[number, 4]) > _THROWN_MPS:
                rows[number, 2] = surface_m + 4 * spacing_m  # it may have flown into soil that could not stop it
            rows[number, VELOCITY] = 0
            if rows[number, 2] > surface_m:
                thrown.append((rows[number, 2], number))
    for height_m, number in sorted(thrown):
        resting_m = -np.inf
        for other in range(len(rows)):
            squared_m2 = (rows[other, 0] - rows[number, 0]) ** 2 + (rows[other, 1] - rows[number, 1]) ** 2
            if squared_m2 < spacing_m**2 and rows[other, 2] < height_m:
                resting_m = max(resting_m, rows[other, 2] + math.sqrt(spacing_m**2 - squared_m2))
        if resting_m < height_m - spacing_m / 2:
            # Where no tile is open below, it lands on untouched soil.
            rows[number, 2], rows[number, 6:] = resting_m if resting_m > -np.inf else surface_m + spacing_m / 2, 0


@kernel
def _in_cell_order(
    rows: Rows, chosen: NDArray[np.bool_], origin_m: Rows, spacing_m: float
) -> tuple[NDArray[np.intp], Rows]:
    """The chosen rows' numbers, and the rows as seen from the origin. They are sorted into strips, layer by layer,
    so that eight in a row are near each other and have about as many neighbours.
    """
    numbers = np.flatnonzero(chosen)
    cells, starts = np.empty(len(numbers), np.intp), np.zeros(256 * 16 + 1, np.intp)
    for k, number in enumerate(numbers):
        strip = math.floor((rows[number, 1] - origin_m[1]) / (4 * spacing_m)) + 128
        cells[k] = strip % 256 * 16 + round(rows[number, 2] / spacing_m) % 16
        starts[cells[k] + 1] += 1
    starts = np.cumsum(starts)
    order, local = np.empty_like(numbers), np.empty((len(numbers), rows.shape[1]))
    for k, number in enumerate(numbers):
        place, starts[cells[k]] = starts[cells[k]], starts[cells[k]] + 1
        order[place] = number
        for column in range(rows.shape[1]):
            local[place, column] = rows[number, column] - (origin_m[column] if column < 3 else 0.0)
    return order, local
