"""Find the points at which bodies touch. They follow from the present poses alone, so none is ever stale."""

import math

from collect_base.jit import inline, subroutine
from collect_base.types import Floats
from collect_base.vectors import (
    ZERO,
    Vector,
    across,
    add,
    along,
    cross,
    dot,
    norm,
    scale,
    store,
    subtract,
    unit,
    vector,
)
from scenarios.multibody.contact.memory import RIGID, Contacts
from scenarios.multibody.contact.nearest import shortest_way
from scenarios.multibody.contact.sleep import is_at_rest
from scenarios.multibody.contact.solids import (
    CYLINDER,
    HULL,
    TRIANGLE,
    feature,
    hull_corner_m,
    is_ball,
    set_bounds,
    side_radius_m,
)

# Clipping one rim by another gives no more.
MOST_CORNERS = 20
_SAME_POINT_M = 0.002
_SAME_DEPTH_M = 1e-6
# Beyond this, a cylinder's end rolls on its rim.
_TILTED_RAD = 3e-4


@subroutine
def find_points(contacts: Contacts) -> None:
    """Those within the bodies' margins. If they fill `points`, some are missing."""
    bodies, solids = contacts.bodies, contacts.solids
    for body in bodies:
        for k in range(3):
            body.bounds_m[0, k], body.bounds_m[1, k] = math.inf, -math.inf
        for number in range(body.solids[0], body.solids[1]):
            set_bounds(solids[number], body.margin_m)
            for k in range(3):
                body.bounds_m[0, k] = min(body.bounds_m[0, k], solids[number].bounds_m[0, k])
                body.bounds_m[1, k] = max(body.bounds_m[1, k], solids[number].bounds_m[1, k])

    contacts.counts.points = known = 0
    for i in range(len(bodies)):
        for j in range(i + 1, len(bodies)):
            if (bodies[j].kind < RIGID and bodies[i].kind == bodies[j].kind) or _apart(
                bodies[i].bounds_m, bodies[j].bounds_m
            ):
                continue
            if is_at_rest(bodies[i]) and is_at_rest(bodies[j]):
                known = _keep_points(contacts, known, i, j)
                continue
            first, margin_m = contacts.counts.points, bodies[i].margin_m + bodies[j].margin_m
            for a in range(bodies[i].solids[0], bodies[i].solids[1]):
                if not _apart(solids[a].bounds_m, bodies[j].bounds_m):
                    for b in range(bodies[j].solids[0], bodies[j].solids[1]):
                        if not _apart(solids[a].bounds_m, solids[b].bounds_m):
                            _touch(contacts, first, a, b, margin_m)


@inline
def _keep_points(contacts: Contacts, known: int, i: int, j: int) -> int:
    """Those of two bodies that have not moved. Returns how many of the earlier points have now been passed."""
    while known < contacts.counts.earlier and (contacts.earlier[known].body_a, contacts.earlier[known].body_b) <= (
        i,
        j,
    ):
        is_theirs = contacts.earlier[known].body_a == i and contacts.earlier[known].body_b == j
        if is_theirs and contacts.counts.points < len(contacts.points):
            contacts.points[contacts.counts.points] = contacts.earlier[known]
            contacts.counts.points += 1
        known += 1
    return known


@inline
def _apart(first_m: Floats, second_m: Floats) -> bool:
    apart = False
    for k in range(3):
        apart |= first_m[1, k] < second_m[0, k] or second_m[1, k] < first_m[0, k]
    return apart


@inline
def _touch(contacts: Contacts, first: int, a: int, b: int, margin_m: float) -> None:
    """Add the corners of what the two solids' faces or edges share, and their nearest points if those are deeper."""
    solids, outlines_m = (contacts.solids[a], contacts.solids[b]), contacts.outlines_m
    reach_m = solids[0].rounding_m + solids[1].rounding_m + margin_m
    distance_m, normal, on_a_m = shortest_way(solids[0], solids[1], reach_m, contacts.simplex_m)
    if not distance_m <= reach_m:
        return
    features = feature(solids[0], normal, outlines_m[0]), feature(solids[1], scale(-1.0, normal), outlines_m[1])
    corners = features[0][0], features[1][0]
    tilted = norm(cross(features[0][1], features[1][1])) > _TILTED_RAD
    rolls = (min(corners) <= 2 or tilted) and max(solids[0].kind, solids[1].kind) in (HULL, CYLINDER)
    for own in range(2):
        if solids[own].kind == HULL and corners[1 - own] > 2:
            _add_hull_corners(
                contacts, first, a, b, own, corners[1 - own], features[1 - own][1], normal, reach_m, rolls
            )
    least_m = math.inf
    if min(corners) > 1:
        # The other is cut to the size of the base: a face if there is one, and of two the squarer.
        squarer = abs(dot(features[1][1], normal)) > abs(dot(features[0][1], normal))
        base = int(corners[1] > 2 and (corners[0] == 2 or squarer))
        up, origin_m, face = scale(1.0 - 2 * base, normal), vector(outlines_m[base, 0]), features[base][1]
        count = _clip(outlines_m, base, corners[base], corners[1 - base], up)
        if min(corners) > 2 and 2 < count < MOST_CORNERS and max(solids[0].kind, solids[1].kind) != TRIANGLE:
            count = _fill_in(outlines_m[1 - base], count)
        for corner in range(count):
            point_m = vector(outlines_m[1 - base, corner])
            if corners[base] > 2:
                apart_m, away = dot(subtract(point_m, origin_m), face) / dot(up, face), up
            else:
                edge = unit(subtract(vector(outlines_m[base, 1]), origin_m))
                # Side by side, they touch as two cylinders do. The little more keeps sharp edges' axes apart.
                radii_m = side_radius_m(solids[0]) + side_radius_m(solids[1]) - reach_m + margin_m
                between_m = along(across(subtract(point_m, origin_m), edge), radii_m + _SAME_POINT_M, up)
                apart_m, away = norm(between_m) - radii_m - _SAME_POINT_M, unit(between_m)
            if apart_m <= reach_m:
                least_m, start_m = min(least_m, apart_m), point_m if base else along(point_m, -apart_m, away)
                _add(contacts, first, a, b, start_m, scale(1.0 - 2 * base, away), apart_m, rolls)
    if distance_m < least_m - _SAME_DEPTH_M:
        _add(contacts, first, a, b, on_a_m, normal, distance_m, rolls)


@subroutine
def _add_hull_corners(
    contacts: Contacts,
    first: int,
    a: int,
    b: int,
    own: int,
    count: int,
    face: Vector,
    normal: Vector,
    reach_m: float,
    rolls: bool,
) -> None:
    """All that are near the other's face. A hull's own faces may be too small, or too nearly level, to stand on one."""
    hull, outline_m = contacts.solids[b if own else a], contacts.outlines_m[1 - own]
    normal = scale(math.copysign(1.0, dot(face, normal)), face)
    for corner in range(hull.hull_counts[0]):
        point_m = hull_corner_m(hull, corner)
        apart_m = (2 * own - 1) * dot(subtract(point_m, vector(outline_m[0])), normal)
        sides = 0.0
        for side in range(count if apart_m <= reach_m else 0):
            edge_m = subtract(vector(outline_m[(side + 1) % count]), vector(outline_m[side]))
            sides += math.copysign(1.0, dot(cross(edge_m, subtract(point_m, vector(outline_m[side]))), normal))
        if abs(sides) == count:
            _add(contacts, first, a, b, along(point_m, -own * apart_m, normal), normal, apart_m, rolls)


@inline
def _fill_in(outline_m: Floats, count: int) -> int:
    """Add a face's middle, and with few corners those of its sides, so that it rubs as an even pressure would."""
    middle_m, total = ZERO, count
    for corner in range(count):
        middle_m = along(middle_m, 1 / count, vector(outline_m[corner]))
        if count <= 4:
            store(outline_m[total], scale(0.5, add(vector(outline_m[corner]), vector(outline_m[(corner + 1) % count]))))
            total += 1
    store(outline_m[total], middle_m)
    return total + 1


@inline
def _clip(outlines_m: Floats, base: int, base_corners: int, count: int, up: Vector) -> int:
    """Cut the other outline to what lies over the base's. Returns how many corners it then has."""
    base_m, cut_m, spare_m = outlines_m[base], outlines_m[1 - base], outlines_m[2]
    for side in range(base_corners):
        start_m = vector(base_m[side])
        inward = subtract(vector(base_m[(side + 1) % base_corners]), start_m)
        if base_corners > 2:
            inward = cross(up, inward)
            inward = scale(dot(inward, subtract(vector(base_m[(side + 2) % base_corners]), start_m)), inward)
        kept = 0
        for corner in range(count):
            here_m, next_m = vector(cut_m[corner]), vector(cut_m[(corner + 1) % count])
            here, beyond = dot(subtract(here_m, start_m), inward), dot(subtract(next_m, start_m), inward)
            if here >= 0 and kept < MOST_CORNERS:
                store(spare_m[kept], here_m)
                kept += 1
            if here * beyond < 0 and kept < MOST_CORNERS:
                store(spare_m[kept], along(here_m, here / (here - beyond), subtract(next_m, here_m)))
                kept += 1
        count = kept
        for corner in range(count):
            store(cut_m[corner], vector(spare_m[corner]))
    return count


@subroutine
def _add(
    contacts: Contacts, first: int, a: int, b: int, on_a_m: Vector, normal: Vector, distance_m: float, rolls: bool
) -> None:
    """Of two points in one place, the deeper stays. `first` is the first point of these two bodies."""
    solids, number = contacts.solids, contacts.counts.points
    gap_m = distance_m - solids[a].rounding_m - solids[b].rounding_m
    point_m = along(on_a_m, solids[a].rounding_m + gap_m / 2, normal)
    for known in range(first, number):
        point = contacts.points[known]
        same_parts = solids[point.a].part == solids[a].part and solids[point.b].part == solids[b].part
        if same_parts and norm(subtract(vector(point.point_m), point_m)) < _SAME_POINT_M:
            if point.gap_m <= gap_m:
                return
            number, a, b = known, point.a, point.b  # or neighbouring triangles would take turns, and the force flicker
            break
    if number < len(contacts.points):
        contacts.counts.points = max(contacts.counts.points, number + 1)
        point = contacts.points[number]
        point.a, point.b, point.body_a, point.body_b = a, b, solids[a].body, solids[b].body
        point.gap_m, point.rolls, point.twirls = gap_m, rolls, is_ball(solids[a]) or is_ball(solids[b])
        store(point.point_m, point_m)
        store(point.normal, normal)
