"""Maps of what a vehicle did to the soil's surface."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from collect_base.jit import kernel
from terrain.crm.bed import Bed
from terrain.crm.particles import Rows
from terrain.ruts import Ruts, ruts_of_grid
from terrain.scm.field import Field
from terrain.soil import rut_map_file

# In spacings. A particle covers a little more than its cell, or displaced ones would leave false holes between them.
_COVER = 0.75


def rut_map(bed: Bed, belly: Field) -> bytes:
    """It is NaN where no soil was created."""
    soil, points_m = bed.soil, _above_floor(bed, np.concatenate([rows[:, :3] for rows in bed.tiles.all_soil()]))
    corner_m = np.array([-soil.length_m, -soil.width_m]) / 2
    places = (points_m[:, :2] - corner_m) / soil.spacing_m
    first = np.floor(places.min(axis=0) - 0.25).astype(int)
    columns, rows = np.ceil(places.max(axis=0) + 0.25).astype(int) - first + 1
    tops_m = np.full((rows, columns), np.nan, np.float32)
    # Rounding to the nearest point reaches half a spacing, and these shifts the rest of the cover.
    for shift in ((-0.25, -0.25), (-0.25, 0.25), (0.25, -0.25), (0.25, 0.25)):
        i, j = (np.rint(places + shift).astype(int) - first).T
        np.fmax.at(tops_m, (j, i), points_m[:, 2])
    x_m, y_m = (corner_m[k] + soil.spacing_m * (first[k] + np.arange(count)) for k, count in enumerate((columns, rows)))
    change_m = _with_belly(tops_m.T - bed.top_layer_m, belly, complex(x_m[0], y_m[0]), complex(soil.spacing_m))
    return rut_map_file(x_m, y_m, change_m.T, bed.floor.top if soil.under else None)


def sample_ruts(bed: Bed, belly: Field, corner_m: complex, step_m: complex, grid_m: Rows) -> None:
    """As `terrain.surface.sample_grid`, for the soil as it lies now. It only reads the bed."""
    floor_m = bed.floor.heights_m(_places_m(corner_m, step_m, grid_m.shape)).reshape(grid_m.shape)
    grid_m[:] = floor_m + bed.soil.surface_m + _all_changes_m(bed, belly, corner_m, step_m, grid_m.shape)


def changes_m(bed: Bed, corner_m: complex, step_m: complex, shape: tuple[int, ...]) -> Rows:
    """How far the particles' surface has risen, on such a grid."""
    soil, places_m, tops_m = bed.soil, _places_m(corner_m, step_m, shape), np.full(shape, -np.inf)
    centre_m = places_m.mean(axis=0)
    reach_m = abs(corner_m - complex(*centre_m)) + soil.spacing_m
    for particles_m in bed.resting_soil(centre_m, reach_m):
        _raise_to(_above_floor(bed, particles_m), corner_m, step_m, _COVER * soil.spacing_m, tops_m)
    is_inside = (np.abs(places_m) < (soil.length_m / 2, soil.width_m / 2)).all(axis=1)
    is_touched = (bed.tiles.touched(places_m) & is_inside).reshape(shape)
    return np.where(is_touched, np.maximum(tops_m, -soil.spacing_m) - bed.top_layer_m, 0.0)


def ruts_of(bed: Bed, belly: Field) -> Ruts:
    """At the particles' spacing."""
    (low_m, high_m), spacing_m = bed.tiles.extent_m(), bed.soil.spacing_m
    counts, corner_m = np.rint((high_m - low_m) / spacing_m).astype(int), complex(*low_m)
    change_m = _all_changes_m(bed, belly, corner_m, complex(spacing_m), tuple(counts))
    return ruts_of_grid(spacing_m, corner_m, change_m.T.round(4))


def _all_changes_m(bed: Bed, belly: Field, corner_m: complex, step_m: complex, shape: tuple[int, ...]) -> Rows:
    return _with_belly(changes_m(bed, corner_m, step_m, shape), belly, corner_m, step_m)


def _places_m(corner_m: complex, step_m: complex, shape: tuple[int, ...]) -> Rows:
    i, j = np.indices(shape)
    points_m = (corner_m + (i + 1j * j) * step_m).ravel()
    return np.column_stack([points_m.real, points_m.imag])


def _with_belly(change_m: NDArray[Any], belly: Field, corner_m: complex, step_m: complex) -> Rows:
    """The body has a soil of its own. What it has pressed down is no higher than that, and its heaps lie on top."""
    belly.add_changes(corner_m, step_m, own_m := np.zeros(change_m.shape))
    return np.where(own_m < 0, np.fmin(change_m, own_m), change_m + own_m)


def _above_floor(bed: Bed, points_m: Rows) -> Rows:
    return np.column_stack([points_m[:, :2], points_m[:, 2] - bed.floor.heights_m(points_m)])


@kernel
def _raise_to(particles_m: Rows, corner_m: complex, step_m: complex, cover_m: float, tops_m: Rows) -> None:
    cover = cover_m / abs(step_m)
    for x_m, y_m, z_m in particles_m:
        place = (complex(x_m, y_m) - corner_m) / step_m
        for i in range(max(math.ceil(place.real - cover), 0), min(math.floor(place.real + cover) + 1, len(tops_m))):
            last = min(math.floor(place.imag + cover) + 1, tops_m.shape[1])
            for j in range(max(math.ceil(place.imag - cover), 0), last):
                tops_m[i, j] = max(tops_m[i, j], z_m)
