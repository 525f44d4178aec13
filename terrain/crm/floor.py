"""The rigid ground that a bed lies on."""

import dataclasses
from typing import Any, Self

import numpy as np

from collect_base.jit import kernel
from terrain.base import Ground
from terrain.crm.particles import Rows
from terrain.crm.settings import Crm
from terrain.surface import surface


@dataclasses.dataclass(frozen=True)
class Floor:
    """Its heights are those of the lowest particles' centres. `top` is the soil's untouched surface."""

    soil: Crm
    top: Ground

    def heights_m(self, points_m: Rows) -> Rows:
        """Under rows that start with x and y."""
        heights_m = _heights_m(*self.top.mesh, np.ascontiguousarray(points_m)) - self.soil.surface_m
        return stair_m * np.round(heights_m / stair_m) if (stair_m := self.soil.stair_m) else heights_m

    def slopes(self, points_m: Rows) -> Rows:
        """The rise along x and along y, taken over the bed's depth, because soil does not feel finer kinks."""
        return _slopes(*self.top.mesh, np.ascontiguousarray(points_m), self.soil.surface_m / 2)

    def __deepcopy__(self, _: Any) -> Self:
        return self


@kernel
def _heights_m(mesh_m: Rows, length_m: float, width_m: float, points_m: Rows) -> Rows:
    heights_m = np.empty(len(points_m))
    for k in range(len(points_m)):
        heights_m[k] = surface(mesh_m, length_m, width_m, points_m[k, 0], points_m[k, 1])[0]
    return heights_m


@kernel
def _slopes(mesh_m: Rows, length_m: float, width_m: float, points_m: Rows, reach_m: float) -> Rows:
    slopes = np.empty((len(points_m), 2))
    for k in range(len(points_m)):
        for axis, (x_m, y_m) in enumerate(((reach_m, 0.0), (0.0, reach_m))):
            ahead_m = surface(mesh_m, length_m, width_m, points_m[k, 0] + x_m, points_m[k, 1] + y_m)[0]
            behind_m = surface(mesh_m, length_m, width_m, points_m[k, 0] - x_m, points_m[k, 1] - y_m)[0]
            slopes[k, axis] = (ahead_m - behind_m) / (2 * reach_m)
    return slopes
