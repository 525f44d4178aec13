"""Exact height and normal of a `Ground` mesh, for use in kernels."""

import math

from collect_base.jit import inline, kernel
from collect_base.types import Floats


@inline
def surface(
    heights_m: Floats, length_m: float, width_m: float, x_m: float, y_m: float
) -> tuple[float, tuple[float, float, float]]:
    """Height and unit normal at (x, y). As in Chrono, a cell splits along its (-x, -y) to (+x, +y) diagonal."""
    i, u, cells_per_m_x = _cell(x_m, length_m, heights_m.shape[1] - 1)
    j, v, cells_per_m_y = _cell(y_m, width_m, heights_m.shape[0] - 1)
    near_m, far_m = heights_m[j, i], heights_m[j + 1, i + 1]
    third_m = heights_m[j + (u < v), i + (u >= v)]
    rise_x_m, rise_y_m = (third_m - near_m, far_m - third_m) if u >= v else (far_m - third_m, third_m - near_m)
    slope_x, slope_y = rise_x_m * cells_per_m_x, rise_y_m * cells_per_m_y
    up = 1.0 / math.sqrt(1.0 + slope_x * slope_x + slope_y * slope_y)
    return near_m + u * rise_x_m + v * rise_y_m, (-slope_x * up, -slope_y * up, up)


@inline
def _cell(position_m: float, size_m: float, cells: int) -> tuple[int, float, float]:
    """The cell, the share of the way across it, and cells per metre (0 beyond the mesh, where it is level)."""
    cells_per_m = cells / size_m  # need not wait for the position
    place = position_m * cells_per_m + 0.5 * cells
    if place >= cells:
        return cells - 1, 1.0, 0.0
    if place >= 0.0:
        return int(place), place - int(place), cells_per_m
    return 0, 0.0, 0.0  # NaN lands here too, and so cannot index out of bounds


@kernel
def sample_grid(
    heights_m: Floats, length_m: float, width_m: float, corner_m: complex, step_m: complex, grid_m: Floats
) -> None:
    """Fill in `grid_m[i, j]` with the height at `corner_m + (i + 1j * j) * step_m`, taken as x + iy."""
    for i in range(grid_m.shape[0]):
        for j in range(grid_m.shape[1]):
            point_m = corner_m + complex(i, j) * step_m
            grid_m[i, j] = surface(heights_m, length_m, width_m, point_m.real, point_m.imag)[0]
