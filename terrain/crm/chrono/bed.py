"""The bed as Chrono 10 keeps it, and so as the published data has it."""

import functools
import math

import numpy as np
from numpy.typing import NDArray

from collect_base.eights import ROW
from collect_base.jit import kernel
from terrain.crm.bed import TRAVEL, Bed
from terrain.crm.boxes import ASLEEP, MOVING, Boxes, beyond_box_m, in_cell_order, roles_in
from terrain.crm.chrono.solver import ChronoSolver
from terrain.crm.floor import Floor
from terrain.crm.particles import POSITION, VELOCITY, Particles, Rows
from terrain.crm.settings import ACTIVE_DELAY_S, BOUNDARY_LAYERS, Crm
from terrain.crm.solver import Tread

_STEPS_PER_CHOICE = 4
# In spacings: how far a wheel may rise or sink before the solver is loaded anew
_BOUNCE = 0.4
# The time to settle, in crossings of the bed's depth by a sound wave.
_SETTLING_CROSSINGS = 16


class ChronoBed(Bed):
    """A bed that is walled in by boundary markers. The wheels feel the soil one step late.

    The boxes of moving soil may have a top and a bottom. Soil that leaves them stops where it is, even in the air.
    """

    def __init__(self, floor: Floor, step_s: float, tread: Tread) -> None:
        super().__init__(floor, ChronoSolver(floor.soil, step_s, tread))
        self.top_layer_m = _settled_column(self.soil)[-1, 2]
        self._steps, self._has_chosen = 0, False
        self._late_loads, self._box_heights_m, self._axles = np.zeros((0, 6)), np.zeros(1), np.zeros((0, 2))

    def step(self, wheels: Rows) -> Rows:
        if np.abs(wheels[:, 2] - self._box_heights_m).max() > _BOUNCE * self.soil.spacing_m:
            self.rest()
        return super().step(wheels)

    def _step(self, wheels: Rows) -> Rows:
        if self._steps % _STEPS_PER_CHOICE == 0 or not self._has_chosen:
            _choose_awake(self.solver.particles, wheels, self._axles, self._half_m())
        loads, self._late_loads = self._late_loads, self.solver.step(wheels)
        self._steps, self._has_chosen = self._steps + 1, True
        return loads if len(loads) else np.zeros_like(self._late_loads)

    def _half_m(self) -> tuple[float, float, float]:
        height_m = None if self._steps * self.step_s < ACTIVE_DELAY_S else self.soil.active_height_m
        return self.soil.active_length_m / 2, self.soil.active_width_m / 2, (height_m or math.inf) / 2

    def _boxes(self, wheels: Rows, centres_m: Rows) -> Boxes:
        """They hold all soil that may wake before the next move."""
        self._box_heights_m, self._has_chosen, spacing_m = centres_m[:, 2], False, self.soil.spacing_m
        x_m, y_m, z_m = np.add(self._half_m(), np.multiply((TRAVEL / 2, TRAVEL / 2, _BOUNCE), spacing_m)).tolist()
        boxes = super()._boxes(wheels, centres_m)._replace(half_m=(x_m, y_m, z_m))
        self._axles = boxes.axles
        return boxes

    def _groups(self, boxes: Boxes, roles: NDArray[np.int8]) -> list[NDArray[np.bool_]]:
        """Soil that is likely to stay asleep goes last, so that whole blocks of it can be skipped."""
        is_inside = roles_in(boxes._replace(half_m=self._half_m()), self.tiles.soil) == MOVING
        return [is_inside, (roles == MOVING) & ~is_inside]

    def _freeze(self, roles: NDArray[np.int8], floor_m: Rows) -> None:
        self.tiles.soil[roles != MOVING, VELOCITY] = 0

    def _is_lost(self, heights_m: Rows) -> NDArray[np.bool_]:
        """Also what flies out of Chrono's computational domain."""
        ceiling_m = (self.soil.lattice[2] - 1 + 2 * BOUNDARY_LAYERS) * self.soil.spacing_m
        return super()._is_lost(heights_m) | (heights_m > ceiling_m)

    def _untouched(self, columns: NDArray[np.int64]) -> tuple[Rows, Rows]:
        soil, (along_x, along_y, layers) = self.soil, self.soil.lattice
        k, column = np.indices((layers + 2 * BOUNDARY_LAYERS, len(columns))).reshape(2, -1)
        (i, j), k = columns[column].T, k - BOUNDARY_LAYERS
        outside = np.maximum.reduce([-i, -j, -k, i + 1 - along_x, j + 1 - along_y])
        points_m = np.column_stack([i, j, k]) * soil.spacing_m - (soil.length_m / 2, soil.width_m / 2, 0)
        is_soil = (outside <= 0) & (k < layers)
        rows = _settled_column(soil)[k[is_soil]]
        points_m[:, 2] += (floor_m := self.floor.heights_m(points_m))
        rows[:, :2], rows[:, 2] = points_m[is_soil, :2], rows[:, 2] + floor_m[is_soil]
        return rows, points_m[(outside > 0) & (outside <= BOUNDARY_LAYERS)]

    def _boundary(self, boxes: Boxes) -> Rows:
        walls_m = self.tiles.walls_m
        near = roles_in(boxes, walls_m) != ASLEEP
        self._check_slopes(self.floor.slopes(walls_m[near]))
        return in_cell_order(walls_m, near, self.floor.heights_m(walls_m), self._origin_m, self.soil.spacing_m)[1]


@functools.lru_cache(maxsize=4)
def _settled_column(bed: Crm) -> Rows:
    """A particle of each layer at rest under gravity: the solver's own equilibrium, so that new soil stays still."""
    layers, step_s = bed.lattice[2], bed.largest_step_s / 2
    k, j, i = np.indices((layers + BOUNDARY_LAYERS, 7, 7)).reshape(3, -1)
    rows, k = np.zeros((len(k), ROW)), k - BOUNDARY_LAYERS
    rows[:, POSITION] = np.column_stack([i - 3, j - 3, k]) * bed.spacing_m
    solver = ChronoSolver(bed, step_s)
    solver.load(rows[k >= 0], rows[:0], rows[k < 0, POSITION])
    patch = solver.moving.reshape(layers, 49, ROW)
    crossing_s = layers * bed.spacing_m / bed.sound_speed_mps
    for _ in range(round(_SETTLING_CROSSINGS * crossing_s / step_s)):
        solver.step()
        # Every column follows the middle one, as in an endless bed. A little over critical damping.
        middle = patch[:, 24:25].copy()
        middle[..., VELOCITY] *= (0, 0, 1 - 4 * step_s / crossing_s)
        middle[..., 9:] = 0
        patch[..., 2:] = middle[..., 2:]
        patch[..., :2] = rows[k >= 0, :2].reshape(layers, 49, 2)
    column = patch[:, 24].astype(float)
    column[:, VELOCITY] = 0
    return column


@kernel
def _choose_awake(particles: Particles, wheels: Rows, axles: Rows, half_m: tuple[float, float, float]) -> None:
    for number in range(particles.first_frozen):
        x_m, y_m, z_m = particles.states[number, 0], particles.states[number, 1], particles.states[number, 2]
        inside = False
        for wheel in range(len(wheels)):
            offset_m = x_m - wheels[wheel, 0], y_m - wheels[wheel, 1], z_m - wheels[wheel, 2]
            inside |= beyond_box_m(offset_m, (axles[wheel, 0], axles[wheel, 1]), half_m) <= 0.0
        if particles.awake[number] and not inside:
            particles.states[number, VELOCITY] = 0
            particles.midway[number] = particles.states[number]
        particles.awake[number] = inside
