"""The shortest way between two solids' cores, by the algorithm of Gilbert, Johnson and Keerthi."""

import math

from collect_base.jit import inline, subroutine
from collect_base.types import Floats
from collect_base.vectors import ZERO, Vector, Z, add, along, cross, dot, norm, scale, solved, store, subtract, vector
from scenarios.multibody.contact.solids import BOX, Solid, support

# The cores' distance, which is negative where they overlap; the direction from A to B; and the point of A's
type Way = tuple[float, Vector, Vector]

_TOLERANCE_M = 1e-10
_MOST_ITERATIONS = 40
# Any nearer, and the direction is uncertain.
_LEAST_DISTANCE_M = 1e-4
_PULLED_APART_M = 0.002


@inline
def shortest_way(a: Solid, b: Solid, reach_m: float, simplex_m: Floats) -> Way:
    """Beyond `reach_m`, the distance is only a lower bound. `simplex_m` is working memory of 4 x 6."""
    found, (distance_m, normal, on_a_m) = _off_a_face(a, b, reach_m)
    if found:
        return distance_m, normal, on_a_m
    found, (distance_m, normal, on_b_m) = _off_a_face(b, a, reach_m)
    if found:
        return distance_m, scale(-1.0, normal), along(on_b_m, distance_m, normal)
    between_m = subtract(vector(b.centre_m), vector(a.centre_m))
    guess = scale(1 / norm(between_m), between_m) if norm(between_m) else Z
    way = _iterate(a, b, ZERO, guess, reach_m, simplex_m)
    return way if way[0] > _LEAST_DISTANCE_M else _way_out(a, b, guess, simplex_m)


@subroutine
def _off_a_face(box: Solid, other: Solid, reach_m: float) -> tuple[bool, Way]:
    """The exact answer for what lies on a box's face, as most things do."""
    best_m, best, point_m = -math.inf, Z, ZERO
    if box.kind != BOX:
        return False, (best_m, best, point_m)
    centre_m = vector(box.centre_m)
    for k in range(3):
        axis = vector(box.axes[k])
        normal = scale(math.copysign(1.0, dot(subtract(vector(other.centre_m), centre_m), axis)), axis)
        nearest_m = support(other, scale(-1.0, normal))
        distance_m = dot(subtract(nearest_m, centre_m), normal) - box.half_m[k]
        if distance_m > best_m:
            best_m, best, point_m = distance_m, normal, along(nearest_m, -distance_m, normal)
    inside = True
    for k in range(3):
        inside &= abs(dot(subtract(point_m, centre_m), vector(box.axes[k]))) <= box.half_m[k] + _TOLERANCE_M
    return inside or best_m > reach_m, (best_m, best, point_m)


@inline
def _way_out(a: Solid, b: Solid, normal: Vector, simplex_m: Floats) -> Way:
    """For cores that overlap: pull them apart the easiest known way, and see which way is then the shortest."""
    for solid in (a, b):
        for k in range(6):
            axis = scale(1.0 - 2 * (k % 2), vector(solid.axes[k // 2]))
            if _separation_m(a, b, axis) > _separation_m(a, b, normal):
                normal = axis
    on_a_m = ZERO
    for _ in range(4):
        shift_m = scale(_PULLED_APART_M - _separation_m(a, b, normal), normal)
        _, normal, on_a_m = _iterate(a, b, shift_m, normal, math.inf, simplex_m)
    return _separation_m(a, b, normal), normal, on_a_m


@inline
def _separation_m(a: Solid, b: Solid, direction: Vector) -> float:
    return dot(subtract(support(b, scale(-1.0, direction)), support(a, direction)), direction)


@subroutine
def _iterate(a: Solid, b: Solid, shift_m: Vector, normal: Vector, reach_m: float, simplex_m: Floats) -> Way:
    """With B shifted. A row of the simplex has a way from A to B, and where it starts."""
    count, distance_m, on_a_m = 0, math.inf, ZERO
    for _ in range(_MOST_ITERATIONS):
        start_m = support(a, normal)
        way_m = subtract(add(support(b, scale(-1.0, normal)), shift_m), start_m)
        if dot(way_m, normal) > reach_m:
            return dot(way_m, normal), normal, start_m
        if distance_m - dot(way_m, normal) < _TOLERANCE_M:
            break
        weights, nearest_m = _nearest_to_origin(simplex_m, count, way_m)
        if norm(nearest_m) <= _LEAST_DISTANCE_M:
            return 0.0, normal, on_a_m
        if not norm(nearest_m) < distance_m:
            break
        kept, distance_m, on_a_m = 0, norm(nearest_m), start_m
        for k in range(count):
            if weights[k] > 0:
                on_a_m = along(on_a_m, weights[k], subtract(vector(simplex_m[k, 3:]), start_m))
                store(simplex_m[kept], (*vector(simplex_m[k]), *vector(simplex_m[k, 3:])))
                kept += 1
        store(simplex_m[kept], (*way_m, *start_m))
        count, normal = kept + 1, scale(1 / distance_m, nearest_m)
    return distance_m, normal, on_a_m


@inline
def _nearest_to_origin(simplex_m: Floats, count: int, new_m: Vector) -> tuple[Vector, Vector]:
    """Of the simplex with a new corner, which has the rest of the weight. Flat parts give NaN, and are passed over."""
    edges_m = (
        subtract(vector(simplex_m[0]), new_m),
        subtract(vector(simplex_m[1]), new_m),
        subtract(vector(simplex_m[2]), new_m),
    )
    wanted_m, weights, nearest_m = scale(-1.0, new_m), ZERO, new_m
    if count == 3:
        x, y, z = solved(edges_m[0], edges_m[1], edges_m[2], wanted_m)
        if x > 0 and y > 0 and z > 0 and x + y + z < 1:
            return ZERO, ZERO
    for i in range(count):
        for j in range(i + 1):
            if i == j:
                x, y = dot(wanted_m, edges_m[i]) / dot(edges_m[i], edges_m[i]), 0.0
            else:
                x, y, _ = solved(edges_m[i], edges_m[j], cross(edges_m[i], edges_m[j]), wanted_m)
            point_m = along(along(new_m, x, edges_m[i]), y, edges_m[j])
            if x >= 0 and y >= 0 and x + y <= 1 and dot(point_m, point_m) < dot(nearest_m, nearest_m):
                weights, nearest_m = (x * (i == 0) + y * (j == 0), x * (i == 1) + y * (j == 1), x * (i == 2)), point_m
    return weights, nearest_m
