"""Find what obstacles there are near some points, for use in kernels."""

import math

import numpy as np

from collect_base.jit import inline, kernel, subroutine
from collect_base.records import Scratch
from collect_base.types import Floats, Integers
from collect_base.vectors import Vector, add, dot, scale, store, subtract, vector
from terrain.nearest import way_from_triangle_m
from terrain.obstacles.solids import BRANCHING_BITS, LEVELS, FacetTree

MOST_PROBES = 100
# Facets that share the nearest edge or corner differ by less in the square of their distance.
_TIE_M2 = 1e-9

# The least and the largest corner
type Box = tuple[Vector, Vector]


class Probes(Scratch):
    """Of the first `count` points, the distance from one solid and the direction in which that grows."""

    count: int = 0
    points_m: Floats = np.zeros((MOST_PROBES, 3))
    gaps_m: Floats = np.zeros(MOST_PROBES)
    normals: Floats = np.zeros((MOST_PROBES, 3))
    squares_m2: Floats = np.zeros(MOST_PROBES)
    outside: Integers = np.zeros(MOST_PROBES, int)


@inline
def grown(box_m: Box, margin_m: float) -> Box:
    return subtract(box_m[0], (margin_m, margin_m, margin_m)), add(box_m[1], (margin_m, margin_m, margin_m))


@inline
def with_point(box_m: Box, point_m: Vector) -> Box:
    (low_m, high_m), (x_m, y_m, z_m) = box_m, point_m
    return (
        (min(low_m[0], x_m), min(low_m[1], y_m), min(low_m[2], z_m)),
        (max(high_m[0], x_m), max(high_m[1], y_m), max(high_m[2], z_m)),
    )


@subroutine
def next_facet(tree: FacetTree, box_m: Box, first: int) -> int:
    """The first from `first` on whose own box meets this one, or the number of facets."""
    count, facet = len(tree.facets), first
    while facet < count:
        level = 0
        while level < LEVELS - 1 and facet & ((1 << BRANCHING_BITS * (level + 1)) - 1) == 0:
            level += 1
        while level >= 0 and _meets(tree.boxes_m, tree.level_starts[level] + (facet >> BRANCHING_BITS * level), box_m):
            level -= 1
        if level < 0:
            return facet
        facet += 1 << BRANCHING_BITS * level
    return count


@inline
def _meets(boxes_m: Floats, node: int, box_m: Box) -> bool:
    meets = True
    for axis in range(3):
        meets &= (boxes_m[node, 0, axis] <= box_m[1][axis]) & (boxes_m[node, 1, axis] >= box_m[0][axis])
    return meets


@subroutine
def measure_solid(tree: FacetTree, box_m: Box, first: int, probes: Probes, reach_m: float) -> int:
    """Fill in the probes for the solid of the facet `first`. Returns the next solid's first facet in the box.

    A point that is further than `reach_m` from its surface gets an infinite gap. The box must hold all within reach.
    """
    for probe in range(probes.count):
        probes.squares_m2[probe], probes.outside[probe] = reach_m * reach_m, -1
    number, stop = first, first + tree.facets[first].left
    while number < stop:
        facet = tree.facets[number]
        corner_m, normal = vector(facet.corners_m[0]), vector(facet.normal)
        second_m, third_m = (
            subtract(vector(facet.corners_m[1]), corner_m),
            subtract(vector(facet.corners_m[2]), corner_m),
        )
        around_m = grown((vector(tree.boxes_m[number, 0]), vector(tree.boxes_m[number, 1])), reach_m)
        for probe in range(probes.count):
            if _holds(around_m, vector(probes.points_m[probe])):
                _approach(probes, probe, subtract(vector(probes.points_m[probe]), corner_m), second_m, third_m, normal)
        number = next_facet(tree, box_m, number + 1)
    for probe in range(probes.count):
        gap_m = math.inf
        if probes.outside[probe] >= 0:
            gap_m = math.sqrt(probes.squares_m2[probe]) * (1.0 if probes.outside[probe] else -1.0)
            if gap_m != 0.0:
                store(probes.normals[probe], scale(1.0 / gap_m, vector(probes.normals[probe])))
        probes.gaps_m[probe] = gap_m
    return number


@inline
def _holds(box_m: Box, point_m: Vector) -> bool:
    holds = True
    for axis in range(3):
        holds &= (box_m[0][axis] <= point_m[axis]) & (point_m[axis] <= box_m[1][axis])
    return holds


@inline
def _approach(probes: Probes, probe: int, point_m: Vector, second_m: Vector, third_m: Vector, normal: Vector) -> None:
    """A point is outside if any of the facets that are nearest to it faces it."""
    above_m, least_m2 = dot(point_m, normal), probes.squares_m2[probe]
    if above_m * above_m > least_m2 + _TIE_M2:
        return
    way_m = way_from_triangle_m(point_m, second_m, third_m, normal)
    square_m2 = dot(way_m, way_m)
    if square_m2 < least_m2 - _TIE_M2:
        probes.squares_m2[probe], probes.outside[probe] = square_m2, above_m >= 0.0
        store(probes.normals[probe], way_m if square_m2 > 0.0 else normal)
    elif square_m2 < least_m2 + _TIE_M2 and above_m > 0.0 and probes.outside[probe] == 0:
        probes.outside[probe] = 1


@kernel
def raise_to_tops(tree: FacetTree, corner_m: complex, step_m: complex, grid_m: Floats) -> None:
    """Raise the heights of a grid, as `sample_grid` has it, to the obstacles' highest points above them."""
    rows, columns = grid_m.shape
    box_m = (corner_m.real, corner_m.imag, -math.inf), (corner_m.real, corner_m.imag, math.inf)
    for place in (complex(rows - 1, 0), complex(0, columns - 1), complex(rows - 1, columns - 1)):
        box_m = with_point(box_m, ((corner_m + place * step_m).real, (corner_m + place * step_m).imag, 0.0))
    number = next_facet(tree, box_m, 0)
    while number < len(tree.facets):
        corners_m = tree.facets[number].corners_m
        first = (complex(corners_m[0, 0], corners_m[0, 1]) - corner_m) / step_m
        second = (complex(corners_m[1, 0], corners_m[1, 1]) - corner_m) / step_m
        third = (complex(corners_m[2, 0], corners_m[2, 1]) - corner_m) / step_m
        area = _twice_area(first, second, third)
        if area > 1e-12:
            for i in _between(first.real, second.real, third.real, rows):
                for j in _between(first.imag, second.imag, third.imag, columns):
                    here = complex(i, j)
                    shares = _twice_area(here, second, third) / area, _twice_area(first, here, third) / area
                    weights = shares[0], shares[1], 1.0 - shares[0] - shares[1]
                    if min(weights) >= -1e-9:
                        grid_m[i, j] = max(grid_m[i, j], dot(weights, vector(corners_m[:, 2])))
        number = next_facet(tree, box_m, number + 1)


@inline
def _twice_area(first: complex, second: complex, third: complex) -> float:
    return ((second - first).conjugate() * (third - first)).imag


@inline
def _between(first: float, second: float, third: float, count: int) -> range:
    return range(max(math.ceil(min(first, second, third)), 0), min(math.floor(max(first, second, third)) + 1, count))
