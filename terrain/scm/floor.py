"""The rigid ground under the soil, and between its patches."""

import dataclasses

import numpy as np

from terrain.base import FrictionMap, Ground
from terrain.grids import new_grid, raised
from terrain.scm.settings import RIGID, SoilMap, floor_divisions


def floor_of(top: Ground, soils: SoilMap) -> Ground:
    if not (soils.numbers == RIGID).any():
        return dataclasses.replace(top, heights_m=raised(top.heights_m, -top.soil_depth_m))
    from scipy.ndimage import binary_dilation

    # Cells that are divided evenly keep their triangles' planes.
    finer = floor_divisions(top)
    rows, columns = ((count - 1) * finer + 1 for count in top.heights_m.shape)
    x_m, heights_m = np.linspace(-0.5, 0.5, columns) * top.length_m, new_grid(rows, columns)
    is_rigid, classes = np.empty((rows, columns), bool), FrictionMap(soils.numbers, soils.cell_m)  # type: ignore[arg-type]
    for row, y_m in enumerate(np.linspace(-0.5, 0.5, rows) * top.width_m):
        along_m = np.full(columns, y_m)
        heights_m[row], is_rigid[row] = top.heights_at(x_m, along_m), classes.at(x_m, along_m) == RIGID
    np.subtract(heights_m, top.soil_depth_m, heights_m, where=~binary_dilation(is_rigid, np.ones((3, 3))))
    return dataclasses.replace(top, heights_m=heights_m)
