"""The point of the ground that is nearest to a given one, for use in kernels."""

import math

import numpy as np

from collect_base.jit import inline, subroutine
from collect_base.records import Scratch
from collect_base.types import Floats, Integers
from collect_base.vectors import Vector, along, cross, dot, scale, subtract
from terrain.surface import surface

# The heights, the length and the width, as in `Ground.mesh`
type Mesh = tuple[Floats, float, float]
# The first and the last column, and the first and the last row
type Cells = tuple[int, int, int, int]

_FURTHEST_CELL = 1e12
# No point that is looked up lies deeper in the ground.
DEEPEST_M = 0.6


class Relief(Scratch):
    """What is known of the ground over some `cells`. Each matrix has a row for x and y, of a least and a largest value.

    `shifts` bound the way from a point to its nearest one, over the point's height above the ground.
    """

    cells: Integers = np.array([1, 0, 1, 0])
    slopes: Floats = np.zeros((2, 2))
    shifts: Floats = np.zeros((2, 2))
    steepest_cosine: float = 1.0


@inline
def cell_sizes_m(mesh: Mesh) -> tuple[float, float]:
    heights_m, length_m, width_m = mesh
    return length_m / (heights_m.shape[1] - 1), width_m / (heights_m.shape[0] - 1)


@inline
def place_in_cells(mesh: Mesh, x_m: float, y_m: float) -> tuple[float, float]:
    """Cells go on beyond the mesh, as its edge's heights do."""
    heights_m, length_m, width_m = mesh
    columns, rows = heights_m.shape[1] - 1, heights_m.shape[0] - 1
    return x_m * (columns / length_m) + 0.5 * columns, y_m * (rows / width_m) + 0.5 * rows


@inline
def cells_under(mesh: Mesh, low_m: Vector, high_m: Vector) -> Cells:
    low, high = place_in_cells(mesh, low_m[0], low_m[1]), place_in_cells(mesh, high_m[0], high_m[1])
    if not abs(low[0]) + abs(low[1]) + abs(high[0]) + abs(high[1]) < _FURTHEST_CELL:  # NaN too
        return 0, 0, 0, 0
    return math.floor(low[0]), math.floor(high[0]), math.floor(low[1]), math.floor(high[1])


@inline
def height_of(mesh: Mesh, column: int, row: int) -> float:
    heights_m = mesh[0]
    return heights_m[min(max(row, 0), heights_m.shape[0] - 1), min(max(column, 0), heights_m.shape[1] - 1)]


@inline
def vertex_m(mesh: Mesh, column: int, row: int) -> Vector:
    cell_x_m, cell_y_m = cell_sizes_m(mesh)
    return column * cell_x_m - mesh[1] / 2, row * cell_y_m - mesh[2] / 2, height_of(mesh, column, row)


@inline
def survey(relief: Relief, mesh: Mesh, cells: Cells) -> None:
    known = relief.cells
    if cells[0] != known[0] or cells[1] != known[1] or cells[2] != known[2] or cells[3] != known[3]:
        _survey_anew(relief, mesh, cells)


@subroutine
def _survey_anew(relief: Relief, mesh: Mesh, cells: Cells) -> None:
    """The way to the nearest point is along a normal. So with the slope g there, and the mean slope g' on the way, it
    leads sideways by g / (1 + g g') times the height above the ground.
    """
    least_x_m = least_y_m = math.inf
    most_x_m = most_y_m = -math.inf
    for row in range(cells[2], cells[3] + 2):
        for column in range(cells[0], cells[1] + 2):
            height_m = height_of(mesh, column, row)
            if column > cells[0]:
                rise_m = height_m - height_of(mesh, column - 1, row)
                least_x_m, most_x_m = min(least_x_m, rise_m), max(most_x_m, rise_m)
            if row > cells[2]:
                rise_m = height_m - height_of(mesh, column, row - 1)
                least_y_m, most_y_m = min(least_y_m, rise_m), max(most_y_m, rise_m)
    cell_x_m, cell_y_m = cell_sizes_m(mesh)
    slopes = (least_x_m / cell_x_m, most_x_m / cell_x_m), (least_y_m / cell_y_m, most_y_m / cell_y_m)
    least_product = most_product = 0.0
    for low, high in slopes:
        least_product += min(low * low, low * high, high * high)
        most_product += max(low * low, high * high)
    least_share, most_share = 1.0 / (1.0 + most_product), 1.0 / (1.0 + max(least_product, 0.0))
    for axis, (low, high) in enumerate(slopes):
        relief.slopes[axis, 0], relief.slopes[axis, 1] = low, high
        relief.shifts[axis, 0] = min(low * least_share, low * most_share)
        relief.shifts[axis, 1] = max(high * least_share, high * most_share)
    relief.steepest_cosine = math.sqrt(least_share)
    for k in range(4):
        relief.cells[k] = cells[k]


@inline
def gap_to_ground(mesh: Mesh, relief: Relief, point_m: Vector, reach_m: float) -> tuple[float, Vector]:
    """The distance, which is negative under the ground, and the direction in which it grows.

    Beyond `reach_m` it is only a lower bound. `relief` must cover all the ground that matters.
    """
    x_m, y_m, z_m = point_m
    height_m, up = surface(mesh[0], mesh[1], mesh[2], x_m, y_m)
    above_m = z_m - height_m
    if not above_m * relief.steepest_cosine < reach_m:
        return above_m * relief.steepest_cosine, up
    most_m = min(abs(above_m), reach_m if above_m > 0.0 else DEEPEST_M)
    low, high = (0, 1) if above_m > 0.0 else (1, 0)
    low_m = x_m + max(above_m * relief.shifts[0, low], -most_m), y_m + max(above_m * relief.shifts[1, low], -most_m)
    high_m = x_m + min(above_m * relief.shifts[0, high], most_m), y_m + min(above_m * relief.shifts[1, high], most_m)

    (u, v), (low_u, low_v) = place_in_cells(mesh, x_m, y_m), place_in_cells(mesh, low_m[0], low_m[1])
    (high_u, high_v), column, row = place_in_cells(mesh, high_m[0], high_m[1]), np.floor(u), np.floor(v)
    in_own_cell = (low_u >= column) & (high_u < column + 1) & (low_v >= row) & (high_v < row + 1)
    on_own_side = low_u - high_v > column - row if u - v > column - row else high_u - low_v < column - row
    if in_own_cell & on_own_side:
        return min(above_m * up[2], reach_m), up
    gap_m, normal = _gap_within(mesh, point_m, above_m, low_m, high_m)
    return min(gap_m, reach_m), normal if gap_m != 0.0 else up


@subroutine
def _gap_within(
    mesh: Mesh, point_m: Vector, above_m: float, low_m: tuple[float, float], high_m: tuple[float, float]
) -> tuple[float, Vector]:
    """From the triangles that reach into this rectangle."""
    cells = cells_under(mesh, (low_m[0], low_m[1], 0.0), (high_m[0], high_m[1], 0.0))
    cell_x_m, cell_y_m = cell_sizes_m(mesh)
    way_m, least_m2 = (0.0, 0.0, above_m), above_m * above_m
    for row in range(cells[2], cells[3] + 1):
        for column in range(cells[0], cells[1] + 1):
            near_m = vertex_m(mesh, column, row)
            from_near_m = subtract(point_m, near_m)
            along_x_m = cell_x_m, 0.0, height_of(mesh, column + 1, row) - near_m[2]
            along_y_m = 0.0, cell_y_m, height_of(mesh, column, row + 1) - near_m[2]
            diagonal_m = cell_x_m, cell_y_m, height_of(mesh, column + 1, row + 1) - near_m[2]
            if (high_m[0] - near_m[0]) * cell_y_m >= (low_m[1] - near_m[1]) * cell_x_m:
                way_m, least_m2 = _nearer(from_near_m, along_x_m, diagonal_m, way_m, least_m2)
            if (low_m[0] - near_m[0]) * cell_y_m <= (high_m[1] - near_m[1]) * cell_x_m:
                way_m, least_m2 = _nearer(from_near_m, diagonal_m, along_y_m, way_m, least_m2)
    gap_m = math.copysign(math.sqrt(least_m2), above_m)
    return gap_m, scale(1.0 / gap_m, way_m)


@inline
def _nearer(point_m: Vector, second_m: Vector, third_m: Vector, way_m: Vector, least_m2: float) -> tuple[Vector, float]:
    other_m = way_from_triangle_m(point_m, second_m, third_m, cross(second_m, third_m))
    return (other_m, dot(other_m, other_m)) if dot(other_m, other_m) < least_m2 else (way_m, least_m2)


@inline
def way_from_triangle_m(point_m: Vector, second_m: Vector, third_m: Vector, normal: Vector) -> Vector:
    """From its nearest point to `point_m`. Its first corner is the origin, and `normal` may have any length."""
    way_m, least_m2 = scale(dot(point_m, normal) / dot(normal, normal), normal), math.inf
    way_m, least_m2 = _past_edge(point_m, second_m, normal, way_m, least_m2)
    way_m, least_m2 = _past_edge(subtract(point_m, second_m), subtract(third_m, second_m), normal, way_m, least_m2)
    return _past_edge(subtract(point_m, third_m), scale(-1.0, third_m), normal, way_m, least_m2)[0]


@inline
def _past_edge(point_m: Vector, edge_m: Vector, normal: Vector, way_m: Vector, least_m2: float) -> tuple[Vector, float]:
    if dot(cross(edge_m, point_m), normal) >= 0.0:
        return way_m, least_m2
    other_m = along(point_m, -min(max(dot(point_m, edge_m) / dot(edge_m, edge_m), 0.0), 1.0), edge_m)
    return (other_m, dot(other_m, other_m)) if dot(other_m, other_m) < least_m2 else (way_m, least_m2)
