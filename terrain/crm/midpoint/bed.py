"""A level bed in a box of boundary markers."""

import functools

import numpy as np
from numpy.typing import NDArray

from terrain.crm.bed import Bed
from terrain.crm.boxes import ASLEEP, Boxes, in_cell_order, roles_in
from terrain.crm.floor import Floor
from terrain.crm.lanes import ROW
from terrain.crm.midpoint.solver import MidpointSolver
from terrain.crm.particles import POSITION, VELOCITY, Rows
from terrain.crm.settings import BOUNDARY_LAYERS, Crm

# The time to settle, in crossings of the bed's depth by a sound wave.
_SETTLING_CROSSINGS = 16


class MidpointBed(Bed):
    def __init__(self, floor: Floor, step_s: float, tire_m: Rows) -> None:
        super().__init__(floor, MidpointSolver(floor.soil, step_s, tire_m))
        self.top_layer_m = _settled_column(self.soil)[-1, 2]

    def _untouched(self, columns: NDArray[np.int64]) -> tuple[Rows, Rows]:
        soil, (along_x, along_y, layers) = self.soil, self.soil.lattice
        k, column = np.indices((layers + 2 * BOUNDARY_LAYERS, len(columns))).reshape(2, -1)
        (i, j), k = columns[column].T, k - BOUNDARY_LAYERS
        outside = np.maximum.reduce([-i, -j, -k, i + 1 - along_x, j + 1 - along_y])
        points_m = np.column_stack([i, j, k]) * soil.spacing_m - (soil.length_m / 2, soil.width_m / 2, 0)
        is_soil = (outside <= 0) & (k < layers)
        rows = _settled_column(soil)[k[is_soil]]
        rows[:, :2] = points_m[is_soil, :2]
        return rows, points_m[(outside > 0) & (outside <= BOUNDARY_LAYERS)]

    def _boundary(self, boxes: Boxes) -> Rows:
        walls_m = self.tiles.walls_m
        near = roles_in(boxes, walls_m) != ASLEEP
        return in_cell_order(walls_m, near, np.zeros(len(walls_m)), self._origin_m, self.soil.spacing_m)[1]


@functools.lru_cache(maxsize=4)
def _settled_column(bed: Crm) -> Rows:
    """A particle of each layer at rest under gravity: the solver's own equilibrium, so that new soil stays still."""
    layers, step_s = bed.lattice[2], bed.largest_step_s / 2
    k, j, i = np.indices((layers + BOUNDARY_LAYERS, 7, 7)).reshape(3, -1)
    rows, k = np.zeros((len(k), ROW)), k - BOUNDARY_LAYERS
    rows[:, POSITION] = np.column_stack([i - 3, j - 3, k]) * bed.spacing_m
    solver = MidpointSolver(bed, step_s)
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
