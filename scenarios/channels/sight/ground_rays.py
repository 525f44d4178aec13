"""Cast rays at the very surface that the tires feel: the ground's triangles, which go on without end, and its ruts."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from collect_base.jit import inline, kernel, subroutine
from collect_base.types import Floats, Integers
from collect_base.vectors import Vector, along, dot, planar_norm, store, vector
from scenarios.channels.sight.rays import PACKET, Hits, Rays, line_of
from terrain.nearest import Mesh, height_of, place_in_cells
from terrain.ruts import RUT_TILE, Ruts
from terrain.surface import surface

HORIZON_M = 4000.0
_HALVINGS, _LEVEL_BITS = 12, 2
# As a share of the distance
_SHORTEST_STRIDE = 0.01


class Relief(NamedTuple):
    """The map gets one more cell on each side, which reaches to infinity.

    `roofs` has a plane above each block of 4, 16, 64 ... cells a side: its height at cell 0, and its rise in a column
    and in a row. Each of these `levels` has its first place there, and its blocks in a row. `classes` are as a
    `FrictionMap`'s values.
    """

    mesh: Mesh
    roofs_m: Floats
    levels: Integers
    classes: NDArray[np.int16]
    classes_per_m: tuple[float, float]
    classes_repeat: bool


def relief_of(mesh: Mesh, classes: NDArray[np.int16], cell_m: tuple[float, float], repeats: bool) -> Relief:
    roofs_m = [_roofs_m(mesh, 1 << _LEVEL_BITS)]
    while roofs_m[-1].size > 3:
        roofs_m.append(_roofs_m(mesh, 1 << _LEVEL_BITS * (len(roofs_m) + 1)))
    firsts = np.cumsum([0, *(each.size // 3 for each in roofs_m[:-1])])
    levels = np.array([(0, 0), *zip(firsts, (each.shape[1] for each in roofs_m), strict=True)])
    flat_m = np.concatenate([each.reshape(-1, 3) for each in roofs_m])
    return Relief(mesh, flat_m, levels, np.ascontiguousarray(classes), (1 / cell_m[0], 1 / cell_m[1]), repeats)


@kernel
def _roofs_m(mesh: Mesh, side: int) -> Floats:
    """A block that reaches to infinity has a roof that is level that way."""
    last_j, last_i = mesh[0].shape
    roofs_m = np.empty((last_j // side + 1, last_i // side + 1, 3))
    for row, column in np.ndindex(roofs_m.shape[:2]):
        i, j, top_m = column * side, row * side, -math.inf
        near_m, far_m = height_of(mesh, i - 1, j - 1), height_of(mesh, i + side - 1, j + side - 1)
        skew_m = height_of(mesh, i + side - 1, j - 1) - height_of(mesh, i - 1, j + side - 1)
        per_i_m = (far_m - near_m + skew_m) / (2 * side) if 0 < i <= last_i - side else 0.0
        per_j_m = (far_m - near_m - skew_m) / (2 * side) if 0 < j <= last_j - side else 0.0
        for v in range(j, min(j + side, last_j + 1) + 1):
            for u in range(i, min(i + side, last_i + 1) + 1):
                top_m = max(top_m, height_of(mesh, u - 1, v - 1) - u * per_i_m - v * per_j_m)
        store(roofs_m[row, column], (top_m + 1e-6, per_i_m, per_j_m))
    return roofs_m


@kernel
def cast_at_ground(
    relief: Relief, ruts: Ruts, rays: Rays, furthest: float, smoothing_m: float, hits: Hits, shapes: NDArray[np.float32]
) -> None:
    """`shapes` gets, for each pixel that hits: the distance, the slopes along x and y, and the ruts' change of height.

    The slopes are taken over twice `smoothing_m`, unless that is 0.
    """
    _cast(relief, ruts, rays, furthest, smoothing_m, hits, shapes)


@inline
def _cast(
    relief: Relief, ruts: Ruts, rays: Rays, furthest: float, smoothing_m: float, hits: Hits, shapes: NDArray[np.float32]
) -> None:
    for packet in range(len(rays.lines)):
        clear = _clear_distance(relief, rays.spans[packet], ruts.highest_m, furthest)
        for ray in range(PACKET if clear < furthest else 0):
            (origin_m, direction), pixel = line_of(rays.lines[packet], ray), rays.pixels[packet, ray]
            distance = _first_hit(relief, origin_m, direction, clear, furthest)
            if len(ruts.tiles_m):
                distance = _among_ruts(relief, ruts, origin_m, direction, (clear, distance, furthest))
            if distance == math.inf:
                continue
            x_m, y_m, _ = along(origin_m, distance, direction)
            slope_x, slope_y = _slopes(relief.mesh, x_m, y_m, smoothing_m)
            if len(ruts.tiles_m) and _is_near(ruts, x_m, y_m):
                by_m, shapes[pixel, 3] = ruts.spacing_m / (2 if smoothing_m else 20), _change_m(ruts, x_m, y_m)
                slope_x += (_change_m(ruts, x_m + by_m, y_m) - _change_m(ruts, x_m - by_m, y_m)) / (2 * by_m)
                slope_y += (_change_m(ruts, x_m, y_m + by_m) - _change_m(ruts, x_m, y_m - by_m)) / (2 * by_m)
            normal = -slope_x, -slope_y, 1.0
            store(shapes[pixel], (distance, slope_x, slope_y))
            hits.distances[pixel], hits.classes[pixel] = distance, _class_at(relief, x_m, y_m)
            lengths = math.sqrt(dot(normal, normal) * dot(direction, direction))
            hits.cosines[pixel] = abs(dot(normal, direction)) / lengths


@inline
def _slopes(mesh: Mesh, x_m: float, y_m: float, smoothing_m: float) -> tuple[float, float]:
    if not smoothing_m:
        normal = surface(mesh[0], mesh[1], mesh[2], x_m, y_m)[1]
        return -normal[0] / normal[2], -normal[1] / normal[2]
    along_x_m = _height_m(mesh, x_m + smoothing_m, y_m) - _height_m(mesh, x_m - smoothing_m, y_m)
    along_y_m = _height_m(mesh, x_m, y_m + smoothing_m) - _height_m(mesh, x_m, y_m - smoothing_m)
    return along_x_m * (0.5 / smoothing_m), along_y_m * (0.5 / smoothing_m)


@subroutine
def _clear_distance(relief: Relief, span: Floats, margin_m: float, furthest: float) -> float:
    """So far, all rays of a packet are above the ground by the margin. It strides on while their box clears a roof."""
    distance, stride = 0.0, 1.0
    while distance < furthest and stride > _SHORTEST_STRIDE * (1.0 + distance):
        if _clears(relief, span, margin_m, distance, distance + stride):
            distance, stride = distance + stride, 1.5 * stride
        else:
            stride /= 3
    return distance


@inline
def _clears(relief: Relief, span: Floats, margin_m: float, near: float, far: float) -> bool:
    low_m = span[0, 0] + min(near * span[0, 3], far * span[0, 3]), span[0, 1] + min(near * span[0, 4], far * span[0, 4])
    high_m = (
        span[1, 0] + max(near * span[1, 3], far * span[1, 3]),
        span[1, 1] + max(near * span[1, 4], far * span[1, 4]),
    )
    z_m, (last_j, last_i) = span[0, 2] + min(near * span[0, 5], far * span[0, 5]) - margin_m, relief.mesh[0].shape
    (low_u, low_v), (high_u, high_v) = place_in_cells(relief.mesh, *low_m), place_in_cells(relief.mesh, *high_m)
    low_i, high_i = _cell(low_u + 1.0, 0, last_i), _cell(high_u + 1.0, 0, last_i)
    low_j, high_j = _cell(low_v + 1.0, 0, last_j), _cell(high_v + 1.0, 0, last_j)
    level = 1
    while max(high_i - low_i, high_j - low_j) >> _LEVEL_BITS * level > 1:
        level += 1
    bits = _LEVEL_BITS * level
    for row in range(low_j >> bits, (high_j >> bits) + 1):
        for column in range(low_i >> bits, (high_i >> bits) + 1):
            top_m, per_i_m, per_j_m = vector(relief.roofs_m[_place(relief, level, column, row)])
            i = min(high_i + 1, column + 1 << bits) if per_i_m > 0.0 else max(low_i, column << bits)
            j = min(high_j + 1, row + 1 << bits) if per_j_m > 0.0 else max(low_j, row << bits)
            if z_m <= top_m + i * per_i_m + j * per_j_m:
                return False
    return True


@inline
def _place(relief: Relief, level: int, column: int, row: int) -> int:
    return relief.levels[level, 0] + row * relief.levels[level, 1] + column


@inline
def _height_m(mesh: Mesh, x_m: float, y_m: float) -> float:
    return surface(mesh[0], mesh[1], mesh[2], x_m, y_m)[0]


@inline
def _class_at(relief: Relief, x_m: float, y_m: float) -> int:
    rows, columns = relief.classes.shape
    i, j = math.floor(x_m * relief.classes_per_m[0] + columns / 2), math.floor(y_m * relief.classes_per_m[1] + rows / 2)
    if relief.classes_repeat:
        return relief.classes[j % rows, i % columns]
    return relief.classes[min(max(j, 0), rows - 1), min(max(i, 0), columns - 1)]


@inline
def _first_hit(relief: Relief, origin_m: Vector, direction: Vector, distance: float, furthest: float) -> float:
    """From that distance on. It leaps over the blocks whose roofs it stays above, and looks closer at the others."""
    mesh, z_m, rise = relief.mesh, origin_m[2], direction[2]
    (last_j, last_i), (u, v) = mesh[0].shape, place_in_cells(mesh, origin_m[0], origin_m[1])
    pace_u, pace_v = direction[0] * ((last_i - 1) / mesh[1]), direction[1] * ((last_j - 1) / mesh[2])
    u, v, per_u, per_v, level, highest = u + 1.0, v + 1.0, 1.0 / pace_u, 1.0 / pace_v, 1, len(relief.levels) - 1
    i, j = _cell(u + distance * pace_u, 0, last_i), _cell(v + distance * pace_v, 0, last_j)
    while distance < furthest:
        bits = _LEVEL_BITS * level
        low_i, low_j = i >> bits << bits, j >> bits << bits
        high_i, high_j = min(low_i + (1 << bits) - 1, last_i), min(low_j + (1 << bits) - 1, last_j)
        leaves_i, leaves_j = _leaving(u, per_u, low_i, high_i, last_i), _leaving(v, per_v, low_j, high_j, last_j)
        leaves = max(min(leaves_i, leaves_j, furthest), distance)
        if level:
            top_m, per_i_m, per_j_m = vector(relief.roofs_m[_place(relief, level, i >> bits, j >> bits)])
            gap_m, closing = z_m - top_m - u * per_i_m - v * per_j_m, pace_u * per_i_m + pace_v * per_j_m - rise
            if gap_m <= closing * (leaves if closing > 0.0 else distance):
                level -= 1
                if gap_m > closing * distance:
                    distance = gap_m / closing
                    i = _onwards(u + distance * pace_u, pace_u, i, low_i, high_i)
                    j = _onwards(v + distance * pace_v, pace_v, j, low_j, high_j)
                continue
        else:
            hit = _in_cell(mesh, i, j, (u - i, v - j, z_m), (pace_u, pace_v, rise), distance, leaves)
            if hit >= 0.0:
                return hit
        distance, last = leaves, (i, j)
        if leaves_i <= leaves_j:
            i, j = high_i + 1 if pace_u > 0.0 else low_i - 1, _onwards(v + distance * pace_v, pace_v, j, low_j, high_j)
        else:
            i, j = _onwards(u + distance * pace_u, pace_u, i, low_i, high_i), high_j + 1 if pace_v > 0.0 else low_j - 1
        has_left_parent = (i ^ last[0] | j ^ last[1]) >> bits + _LEVEL_BITS != 0
        level = min(level + has_left_parent, highest)
    return math.inf


@inline
def _cell(place: float, low: int, high: int) -> int:
    return int(min(max(place, low), high))


@inline
def _onwards(place: float, pace: float, cell: int, low: int, high: int) -> int:
    """Rounding must not lead back, or out of the block."""
    return _cell(place, cell, high) if pace > 0.0 else _cell(place, low, cell)


@inline
def _leaving(start: float, per_cell: float, low: int, high: int, last: int) -> float:
    if math.isinf(per_cell) or (high == last if per_cell > 0.0 else low == 0):
        return math.inf
    return ((high + 1 if per_cell > 0.0 else low) - start) * per_cell


@inline
def _in_cell(mesh: Mesh, i: int, j: int, start: Vector, pace: Vector, entry: float, leaves: float) -> float:
    """Where the ray's gap closes, or -1. The gap is linear on each side of the cell's diagonal."""
    near_m, far_m = height_of(mesh, i - 1, j - 1), height_of(mesh, i, j)
    along_x_m, along_y_m = height_of(mesh, i, j - 1), height_of(mesh, i - 1, j)
    diagonal = (start[1] - start[0]) / (pace[0] - pace[1])
    last, last_gap_m = entry, 0.0
    for distance in (entry, diagonal if entry < diagonal < leaves else entry, leaves):
        u, v, z_m = along(start, distance, pace)
        if u >= v:
            gap_m = z_m - near_m - u * (along_x_m - near_m) - v * (far_m - along_x_m)
        else:
            gap_m = z_m - near_m - u * (far_m - along_y_m) - v * (along_y_m - near_m)
        if gap_m <= 0.0:
            return last + (distance - last) * last_gap_m / (last_gap_m - gap_m) if distance > last else distance
        last, last_gap_m = distance, gap_m
    return -1.0


@subroutine
def _among_ruts(relief: Relief, ruts: Ruts, origin_m: Vector, direction: Vector, distances: Vector) -> float:
    """It walks from where it has come as low as the highest heap, and halts wherever it meets the untouched ground.

    `distances` are one that is clear, the first such halt, and the furthest.
    """
    (rows, columns), side_m, (last, plain, furthest) = ruts.numbers.shape, RUT_TILE * ruts.spacing_m, distances
    leaves = furthest
    for axis, count in ((0, columns), (1, rows)):
        low, per_m = ruts.corner_m[axis] - origin_m[axis], 1.0 / (direction[axis] or 1e-300)
        ends = low * per_m, (low + count * side_m) * per_m
        last, leaves = max(last, min(ends)), min(leaves, max(ends))
    if last >= min(plain, leaves):
        return plain
    last = _first_hit(relief, (origin_m[0], origin_m[1], origin_m[2] - ruts.highest_m), direction, last, leaves)
    per_m, is_below = 1.0 / max(planar_norm(direction[0], direction[1]), abs(direction[2]) / 4), False
    while last < leaves:
        x_m, y_m, _ = along(origin_m, last, direction)
        distance = last + (ruts.spacing_m / 2 if _is_near(ruts, x_m, y_m) else side_m) * per_m
        distance = distance if is_below else min(distance, plain)
        x_m, y_m, z_m = along(origin_m, distance, direction)
        above_m, change_m = z_m - _height_m(relief.mesh, x_m, y_m), _change_m(ruts, x_m, y_m)
        if distance == plain and change_m == 0.0:
            return plain
        if above_m <= change_m:
            return _closing(relief, ruts, origin_m, direction, last, distance)
        if is_below and above_m > 0.0:
            plain = _first_hit(relief, origin_m, direction, distance, furthest)
        last, is_below = distance, distance == plain or (is_below and above_m <= 0.0)
    return math.inf if is_below else plain


@inline
def _closing(relief: Relief, ruts: Ruts, origin_m: Vector, direction: Vector, above: float, below: float) -> float:
    for _ in range(_HALVINGS):
        middle = (above + below) / 2
        is_above = _gap_m(relief, ruts, along(origin_m, middle, direction)) > 0.0
        above, below = (middle, below) if is_above else (above, middle)
    return below


@subroutine
def _gap_m(relief: Relief, ruts: Ruts, point_m: Vector) -> float:
    return point_m[2] - _height_m(relief.mesh, point_m[0], point_m[1]) - _change_m(ruts, point_m[0], point_m[1])


@inline
def _is_near(ruts: Ruts, x_m: float, y_m: float) -> bool:
    side_m, (rows, columns) = RUT_TILE * ruts.spacing_m, ruts.numbers.shape
    i, j = (x_m - ruts.corner_m[0]) / side_m, (y_m - ruts.corner_m[1]) / side_m
    return 0.0 <= i < columns and 0.0 <= j < rows and ruts.numbers[int(j), int(i)] >= 0


@subroutine
def _change_m(ruts: Ruts, x_m: float, y_m: float) -> float:
    u, v, change_m = (x_m - ruts.corner_m[0]) / ruts.spacing_m, (y_m - ruts.corner_m[1]) / ruts.spacing_m, 0.0
    if 0.0 <= u < RUT_TILE * ruts.numbers.shape[1] - 1 and 0.0 <= v < RUT_TILE * ruts.numbers.shape[0] - 1:
        for j in (int(v), int(v) + 1):
            for i in (int(u), int(u) + 1):
                tile = max(ruts.numbers[j // RUT_TILE, i // RUT_TILE], 0)
                change_m += (1 - abs(u - i)) * (1 - abs(v - j)) * ruts.tiles_m[tile, j % RUT_TILE, i % RUT_TILE]
    return change_m
