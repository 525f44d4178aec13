"""A bed that follows any ground. Its columns are upright, so that its layers run along the floor without steps."""

import numpy as np
from numpy.typing import NDArray

from collect_base.eights import ROW
from collect_base.units import GRAVITY_MPS2
from terrain.crm.bed import Bed
from terrain.crm.boxes import Boxes
from terrain.crm.floor import Floor
from terrain.crm.particles import STRESS, Rows
from terrain.crm.settings import Crm
from terrain.crm.solver import Tread
from terrain.crm.staggered.laws import ROW_SHIFT
from terrain.crm.staggered.solver import StaggeredSolver

# As a share of the strength. Soil that starts right at it would yield under the smallest wave.
_MOST_MOBILISED = 0.98


class StaggeredBed(Bed):
    """It has no walls: the soil goes on beyond the bed's edges."""

    def __init__(self, floor: Floor, step_s: float, tread: Tread) -> None:
        super().__init__(floor, StaggeredSolver(floor.soil, step_s, tread))
        self.top_layer_m = self.soil.surface_m - self.soil.spacing_m / 2
        self._level_stress = resting_stress(self.soil, np.zeros((1, 2)))

    def _untouched(self, columns: NDArray[np.int64]) -> tuple[Rows, Rows]:
        soil = self.soil
        places_m: Rows = columns.astype(float) * soil.spacing_m - (soil.length_m / 2, soil.width_m / 2)
        places_m[:, 0] += (columns[:, 1] % 2 - 0.5) * ROW_SHIFT * soil.spacing_m
        heights_m = soil.spacing_m * np.arange(soil.lattice[2])[:, None]
        rows = np.zeros((len(heights_m), len(columns), ROW))
        rows[..., :2], rows[..., 2] = places_m, self.floor.heights_m(places_m) + heights_m
        slopes = self.floor.slopes(places_m)
        rows[..., STRESS] = resting_stress(soil, slopes) if slopes.any() else self._level_stress
        return rows.reshape(-1, ROW), np.zeros((0, 3))

    def _boundary(self, boxes: Boxes) -> Rows:
        points_m = self.tiles.soil[self._moving, :3]
        points_m[:, 2] = self.floor.heights_m(points_m) - self.soil.spacing_m / 2
        normals = _normals(slopes := self.floor.slopes(points_m))
        self._check_slopes(slopes)
        return np.column_stack([normals, np.einsum("ij,ij->i", normals, points_m - self._origin_m)])


def resting_stress(soil: Crm, slopes: Rows) -> Rows:
    """That of an endless slope, for each layer from the lowest and for each slope.

    Along the slope it is the elastic one, or as much more as the soil needs to stay within its strength.
    """
    x, y, z = _normals(slopes).T
    depths_m = soil.surface_m - soil.spacing_m * np.arange(soil.lattice[2])[:, None]
    weight_pa = soil.density_kgpm3 * GRAVITY_MPS2 * depths_m * z  # on a unit of the slope's area
    normal_pa, tangent = weight_pa * z, np.hypot(*slopes.T)
    # The shear stress is the hypotenuse of the tangent and (1 - ratio) / sqrt(3), in units of the normal stress.
    # It must not exceed strength - fall * (1 - ratio), which is a quadratic equation.
    friction, cohesion_pa = np.multiply(_MOST_MOBILISED, soil.simple_shear_strength)
    strength = friction + cohesion_pa / normal_pa
    fall, spare = friction * 2 / 3, np.maximum(strength**2 - tangent**2, 0)
    least_ratio = 1 - spare / (fall * strength + np.sqrt(spare / 3 + (fall * tangent) ** 2))
    along_pa = normal_pa * np.maximum(least_ratio, soil.poisson_ratio / (1 - soil.poisson_ratio))
    # The tensor whose traction on the slope is the weight, and whose stress within the slope is the same all round
    both_pa = normal_pa + along_pa
    diagonal = both_pa * x * x - along_pa, both_pa * y * y - along_pa, both_pa * z * z - along_pa - 2 * normal_pa
    return np.stack([*diagonal, both_pa * x * y, (both_pa * z - weight_pa) * x, (both_pa * z - weight_pa) * y], axis=-1)


def _normals(slopes: Rows) -> Rows:
    return np.column_stack([-slopes, np.ones(len(slopes))]) / np.sqrt(1 + (slopes**2).sum(axis=1))[:, None]
