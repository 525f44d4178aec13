"""A bed of any size under moving wheels. Only the soil in a box around each wheel is simulated."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from collect_base.jit import kernel
from terrain.crm.boxes import ASLEEP, FROZEN, MOVING, Boxes, in_cell_order, roles_in
from terrain.crm.floor import Floor
from terrain.crm.particles import POSITION, VELOCITY, Rows
from terrain.crm.settings import BOUNDARY_LAYERS
from terrain.crm.solver import AXES, CENTRE, SPEED, Solver
from terrain.crm.tiles import Tiles

# In spacings: the frozen soil around a box, and how far a wheel travels before its box follows.
HALO = 2.5
TRAVEL = 2.0
_MOST_STEPS_IN_PLACE = 200
_THROWN_MPS = 0.5


class Bed(ABC):
    """The boxes are upright, without top or bottom, and turn with the wheels. Soil outside keeps place and stress.

    `top_layer_m` is the height of the untouched top particles above the floor.
    """

    top_layer_m: float

    def __init__(self, floor: Floor, solver: Solver) -> None:
        self.soil, self.floor, self.solver, self.step_s = floor.soil, floor, solver, solver.step_s
        self.tiles = Tiles(self.soil, self._untouched)
        self._moving = np.zeros(0, np.intp)
        self._origin_m = np.zeros(3)
        self._steps_left, self._centres_m = 0, np.zeros((1, 2))
        self.lost_particles, self.blown_up, self.too_steep = 0, False, False

    @abstractmethod
    def _untouched(self, columns: NDArray[np.int64]) -> tuple[Rows, Rows]:
        """The settled soil in these columns of the lattice, and the markers of the floor and the walls."""

    @abstractmethod
    def _boundary(self, boxes: Boxes) -> Rows:
        """What the solver needs of the floor, as seen from its origin."""

    def step(self, wheels: Rows) -> Rows:
        """Take a step under these wheels (rows as in `solver`). Returns their loads, as `Solver.step` does."""
        if not self._steps_left or np.abs(wheels[:, :2] - self._centres_m).max() > TRAVEL * self.soil.spacing_m:
            self._follow(wheels)
        self._steps_left -= 1
        local = wheels.copy()
        local[:, CENTRE] -= self._origin_m
        return self._step(local)

    def rest(self) -> None:
        """Bring `tiles` up to date. The next step chooses its boxes anew."""
        if len(self._moving):
            rows = self.solver.moving.astype(float)
            rows[:, POSITION] += self._origin_m
            self.tiles.soil[self._moving] = rows
            self.blown_up |= not np.isfinite(rows).all()
            lost = self._is_lost(rows[:, 2] - self.floor.heights_m(rows)) | self.blown_up
            if lost.any():
                self.tiles.soil = np.delete(self.tiles.soil, self._moving[lost], axis=0)
                self.lost_particles += int(lost.sum())
        self._moving, self._steps_left = self._moving[:0], 0

    def filled_from(self, other: "Bed") -> "Bed":
        """This one, with the particles that it takes from a bed of another soil."""
        other.rest()
        self.tiles = other.tiles.with_untouched(self._untouched)
        self.lost_particles = other.lost_particles
        return self

    def resting_soil(self, centre_m: Rows, reach_m: float) -> Iterator[Rows]:
        """The present positions of at least the particles in this upright square, but for those in flight."""
        yield from (rows[:, POSITION] for rows in self.tiles.shelved_within(centre_m, reach_m))
        yield np.delete(self.tiles.soil[:, POSITION], self._moving, axis=0)
        if len(self._moving):
            rows = self.solver.moving
            points_m = rows[:, POSITION] + self._origin_m
            high = points_m[:, 2] - self.floor.heights_m(points_m) > self.soil.surface_m
            yield points_m[~(high & (np.abs(rows[:, VELOCITY]).max(axis=1) > _THROWN_MPS))]

    def _step(self, wheels: Rows) -> Rows:
        """The wheels are seen from the solver's origin."""
        return self.solver.step(wheels)

    def _check_slopes(self, slopes: Rows) -> None:
        self.too_steep |= bool(np.hypot(*slopes.T).max(initial=0) > self.soil.steepest_slope)

    def _is_lost(self, heights_m: Rows) -> NDArray[np.bool_]:
        return ~(heights_m > -BOUNDARY_LAYERS * self.soil.spacing_m)

    def _boxes(self, wheels: Rows, centres_m: Rows) -> Boxes:
        axles, soil = wheels[:, AXES][:, [1, 4]], self.soil
        axles[~axles.any(axis=1)] = 0, 1  # an upright axle leaves the choice
        half_m = soil.active_length_m / 2, soil.active_width_m / 2, math.inf
        return Boxes(centres_m, axles / np.hypot(*axles.T)[:, None], half_m, HALO * soil.spacing_m)

    def _groups(self, boxes: Boxes, roles: NDArray[np.int8]) -> list[NDArray[np.bool_]]:
        """Of the moving soil. The solver gets one after the other."""
        return [roles == MOVING]

    def _freeze(self, roles: NDArray[np.int8], floor_m: Rows) -> None:
        _stop(self.tiles.soil, roles, floor_m, self.soil.spacing_m, self.soil.surface_m)

    def _follow(self, wheels: Rows) -> None:
        self.rest()
        tiles, spacing_m, step_m = self.tiles, self.soil.spacing_m, self.step_s * wheels[:, SPEED] * (1, 1, 0)
        self._steps_left = math.ceil(
            min(TRAVEL * spacing_m / max(np.hypot(*step_m.T[:2]).max(), 1e-9), _MOST_STEPS_IN_PLACE)
        )
        # Each box is centred on where its wheel will be halfway to the next move.
        boxes = self._boxes(wheels, wheels[:, CENTRE] + self._steps_left / 2 * step_m)
        self._centres_m = boxes.centres_m[:, :2]
        tiles.open_around(boxes.centres_m[:, :2], boxes.reaches_m())

        roles, floor_m = roles_in(boxes, tiles.soil), self.floor.heights_m(tiles.soil)
        self._freeze(roles, floor_m)
        # Single precision is fine near the wheels, and would lose slow creep far from the origin.
        middle_m = boxes.centres_m[:, :2].mean(axis=0)
        self._origin_m = np.append(middle_m, self.floor.heights_m(middle_m[None]))
        groups = (
            in_cell_order(tiles.soil, each, floor_m, self._origin_m, spacing_m) for each in self._groups(boxes, roles)
        )
        self._moving, moving = map(np.concatenate, zip(*groups, strict=True))
        frozen = in_cell_order(tiles.soil, roles == FROZEN, floor_m, self._origin_m, spacing_m)[1]
        self.solver.load(moving, frozen, self._boundary(boxes), len(wheels))


@kernel
def _stop(rows: Rows, roles: NDArray[np.int8], floor_m: Rows, spacing_m: float, surface_m: float) -> None:
    """Freeze what has left the boxes. Thrown soil drops straight down, so that no wheel later meets it in mid-air."""
    thrown = []
    for number in range(len(rows)):
        if roles[number] != MOVING and rows[number, 5] != 0:
            if roles[number] == ASLEEP and abs(rows[number, 3]) + abs(rows[number, 4]) > _THROWN_MPS:
                # It may have flown into soil that could not stop it.
                rows[number, 2] = floor_m[number] + surface_m + 4 * spacing_m
            rows[number, VELOCITY] = 0
            if rows[number, 2] > floor_m[number] + surface_m:
                thrown.append((rows[number, 2], number))
    for height_m, number in sorted(thrown):
        resting_m = -np.inf
        for other in range(len(rows)):
            squared_m2 = (rows[other, 0] - rows[number, 0]) ** 2 + (rows[other, 1] - rows[number, 1]) ** 2
            if squared_m2 < spacing_m**2 and rows[other, 2] < height_m:
                resting_m = max(resting_m, rows[other, 2] + math.sqrt(spacing_m**2 - squared_m2))
        if resting_m < height_m - spacing_m / 2:
            # Where no tile is open below, it lands on untouched soil.
            untouched_m = floor_m[number] + surface_m + spacing_m / 2
            rows[number, 2], rows[number, 6:] = resting_m if resting_m > -np.inf else untouched_m, 0
