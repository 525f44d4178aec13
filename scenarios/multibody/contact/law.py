"""The law at a point of contact: a spring and a damper along the normal, the same across it behind a Coulomb slider,
and rolling resistance. All of it is implicit, so it is stable however stiff, and can only take energy away.

With the gap g, the separating speed u at the end of a step of length h, the stiffness k and the damping d, backward
Euler gives the Kelvin-Voigt force f = -k (g + h u) - d u. The solver takes that as u + f / (k h + d) + k g / (k h + d)
= 0. The shear spring is the same with the stored shear for g, as in Cundall and Strack's discrete elements. The
friction coefficient is Stribeck's, m_k + (m_s - m_k) exp(-(slip / breakaway)²).

A face or an edge bears on its outline, so it tips as it should. But a real one presses all over, and so resists turning
less than its outline would. Each point's friction therefore acts nearer to the centre of pressure.
"""

import math

from collect_base.jit import inline, subroutine
from collect_base.types import Floats
from collect_base.vectors import (
    ZERO,
    Vector,
    X,
    Y,
    Z,
    across,
    add,
    along,
    cross,
    dot,
    norm,
    planar_norm,
    scale,
    solved,
    store,
    subtract,
    unit,
    vector,
)
from scenarios.multibody.contact.memory import LINK, RIGID, SOFT, Constraint, Contacts, Point
from scenarios.multibody.contact.sleep import is_asleep
from scenarios.multibody.contact.solids import CYLINDER, Solid
from scenarios.multibody.contact.solver import add_slot, new_constraint, own_mobility, residuals, velocities

type Frame = tuple[Vector, Vector, Vector]

# Friction falls from static to kinetic at about this speed of slip.
_BREAKAWAY_MPS = 0.003
_UNMOVED_M = 1e-4
_EASING_MPS = 0.01
_LEAST_FORCE_N = 1e-3
# The mean radius of an even pressure over that of its points, by their number: a line, bare corners, and any polygon
# that is filled in. Then that of a disc.
_EVEN_RADII, _EVEN_RADIUS_OF_DISC = (1.0, 1.0, 0.5, 0.461, 0.541, 0.713), 0.75


@subroutine
def constrain_points(contacts: Contacts, step_s: float) -> None:
    first = 0
    for number in range(contacts.counts.points):
        point = contacts.points[number]
        while first < contacts.counts.earlier and _bodies(contacts.earlier[first]) < _bodies(point):
            first += 1
        _take_over(contacts, point, first, number)
    first = 0
    for number in range(1, contacts.counts.points + 1):
        if number == contacts.counts.points or _solids(contacts.points[number]) != _solids(contacts.points[first]):
            _spread_friction(contacts, first, number)
            first = number
    for number in range(contacts.counts.points):
        point = contacts.points[number]
        point.friction = contacts.frictions[point.body_a, point.body_b, 0]
        point.static_friction = contacts.frictions[point.body_a, point.body_b, 1]
        if not is_asleep(contacts, point):
            _constrain(contacts, point, step_s)


@inline
def _spread_friction(contacts: Contacts, first: int, stop: int) -> None:
    """Among the points of two solids, under the last step's loads."""
    total_n, moment_nm = 0.0, ZERO
    for number in range(first, stop):
        point = contacts.points[number]
        load_n = max(dot(vector(point.force_n), vector(point.normal)), 0.0)
        total_n, moment_nm = total_n + load_n, along(moment_nm, load_n, vector(point.point_m))
    is_spread = total_n > 0.0 and contacts.bodies[contacts.points[first].body_b].kind != SOFT
    kinds = contacts.solids[contacts.points[first].a].kind, contacts.solids[contacts.points[first].b].kind
    is_disc = max(kinds) == CYLINDER and stop - first >= len(_EVEN_RADII)
    drawn_in = 1 - (_EVEN_RADIUS_OF_DISC if is_disc else _EVEN_RADII[min(stop - first, len(_EVEN_RADII) - 1)])
    for number in range(first, stop):
        point = contacts.points[number]
        inward_m = subtract(scale(1 / total_n, moment_nm), vector(point.point_m)) if is_spread else ZERO
        store(point.rubbing_m, along(vector(point.point_m), drawn_in, across(inward_m, vector(point.normal))))


@subroutine
def keep_loads(contacts: Contacts, step_s: float) -> None:
    """After solving. A point's shear goes back by what slid, and `follow_motion` adds all that moved."""
    for number in range(contacts.counts.points):
        point = contacts.points[number]
        if is_asleep(contacts, point):
            continue
        constraint, frame = contacts.constraints[point.constraint], _frame(vector(point.normal))
        store(point.force_n, _in_world(frame, vector(constraint.load)))
        store(point.torque_nm, ZERO)
        if point.rolls:
            _, first_nm, second_nm = vector(contacts.constraints[point.constraint + 1].load)
            twirl_nm = contacts.constraints[point.constraint + 2].load[1] if point.twirls else 0.0
            store(point.torque_nm, _in_world(frame, (twirl_nm, first_nm, second_nm)))
        if constraint.at_limit:
            _, x_mps, y_mps = residuals(contacts, constraint)
            store(point.shear_m, along(vector(point.shear_m), -step_s, _in_world(frame, (0.0, x_mps, y_mps))))


@subroutine
def follow_motion(contacts: Contacts, step: int, step_s: float) -> None:
    """Once the slots have the velocities of the step's end. Shear follows those, so that nothing creeps."""
    points, together_n = contacts.points, ZERO
    for number in range(contacts.counts.points):
        point = points[number]
        if is_asleep(contacts, point):
            load_n, slip_mps = dot(vector(point.force_n), vector(point.normal)), 0.0
            store(point.velocity_mps, ZERO)
        else:
            load_n, slip_mps = contacts.constraints[point.constraint].load[0], _move_on(contacts, point, step_s)
        pair, slipping_w = contacts.pairs[point.body_a][point.body_b], load_n * slip_mps
        point.load_n, point.slipping_w = point.load_n + load_n, point.slipping_w + slipping_w
        pair.load_n, pair.slipping_w = pair.load_n + load_n, pair.slipping_w + slipping_w
        if load_n >= _LEAST_FORCE_N:
            pair.last_loaded_step = step
        together_n = add(together_n, vector(point.force_n))
        if number + 1 == contacts.counts.points or _bodies(points[number + 1]) != _bodies(point):
            store(pair.force_n, add(vector(pair.force_n), together_n))
            pair.peak_force_n, together_n = max(pair.peak_force_n, norm(together_n)), ZERO
        contacts.earlier[number] = point
    contacts.counts.earlier = contacts.counts.points


@inline
def _move_on(contacts: Contacts, point: Point, step_s: float) -> float:
    """Returns the speed of its slip."""
    constraint, frame = contacts.constraints[point.constraint], _frame(vector(point.normal))
    apart_mps, x_mps, y_mps = add(velocities(contacts, constraint, False), _in_frame(frame, vector(point.drift_mps)))
    store(point.velocity_mps, _in_world(frame, (apart_mps, x_mps, y_mps)))
    shear_m = along(vector(point.shear_m), step_s, _in_world(frame, (0.0, x_mps, y_mps)))
    store(point.shear_m, shear_m if constraint.load[0] > 0 else ZERO)
    point.gap_m += step_s * apart_mps
    return planar_norm(x_mps, y_mps)


@inline
def set_spring(constraint: Constraint, gap_m: float, stiffness_npm: float, damping_ratio: float, step_s: float) -> None:
    """Along the normal, by backward Euler. That damps by itself, as a damper of `stiffness_npm * step_s` would."""
    mass_kg, numerical_nspm = step_s / own_mobility(constraint, 0, 0), stiffness_npm * step_s
    total_nspm = max(2 * damping_ratio * math.sqrt(stiffness_npm * mass_kg), numerical_nspm)
    store(constraint.compliance, (1 / total_nspm, 1 / total_nspm, 1 / total_nspm))
    constraint.bias[0] = gap_m / step_s if gap_m > 0 else gap_m * stiffness_npm / total_nspm


@inline
def _constrain(contacts: Contacts, point: Point, step_s: float) -> None:
    a, b, frame = contacts.bodies[point.body_a], contacts.bodies[point.body_b], _frame(vector(point.normal))
    point.constraint, constraint = contacts.counts.constraints, new_constraint(contacts)
    _add_side(contacts, constraint, contacts.solids[point.a], point, _reversed(frame))
    _add_side(contacts, constraint, contacts.solids[point.b], point, frame)
    stiffness_npm = min(a.stiffness_npm, b.stiffness_npm)
    point.excused_m = max(min(point.excused_m - _EASING_MPS * step_s, -point.gap_m), 0.0)
    set_spring(constraint, point.gap_m + point.excused_m, stiffness_npm, max(a.damping_ratio, b.damping_ratio), step_s)
    _set_drift(contacts, point, constraint, frame)
    for k in range(1, 3):
        wound_mps = along(vector(point.drift_mps), stiffness_npm * constraint.compliance[k], vector(point.shear_m))
        constraint.bias[k] = dot(wound_mps, frame[k])
    stuck = math.exp(-((norm(across(vector(point.velocity_mps), frame[0])) / _BREAKAWAY_MPS) ** 2))
    constraint.limit = point.friction + stuck * (point.static_friction - point.friction)
    store(constraint.load, _in_frame(frame, vector(point.force_n)))
    if point.rolls:
        _resist_turning(contacts, point, frame[1], frame[2])
    if point.twirls:  # or a ball would spin on the spot for ever
        _resist_turning(contacts, point, frame[0], ZERO)


@subroutine
def _resist_turning(contacts: Contacts, point: Point, first: Vector, second: Vector) -> None:
    """About these axes."""
    a, b, turning = contacts.bodies[point.body_a], contacts.bodies[point.body_b], new_constraint(contacts)
    turning.parent, turning.limit = point.constraint, max(a.rolling_resistance_m, b.rolling_resistance_m)
    for body, solid, sign in ((a, contacts.solids[point.a], -1.0), (b, contacts.solids[point.b], 1.0)):
        axes = ZERO, scale(sign, first), scale(sign, second)
        if body.kind == RIGID:
            add_slot(contacts, turning, body.slot + 1, axes)
        elif body.kind == LINK:
            _add_link(contacts, turning, solid, (ZERO, ZERO, ZERO), axes)
    store(turning.load, (0.0, dot(vector(point.torque_nm), first), dot(vector(point.torque_nm), second)))


@inline
def _set_drift(contacts: Contacts, point: Point, constraint: Constraint, frame: Frame) -> None:
    """Slip counts at the middle of the step, by when the point has moved on as it did in the last.

    Taken at the start, it would drive a can that wobbles on its rim for ever.
    """
    gained_mps = ZERO
    if norm(vector(point.force_n)) and contacts.bodies[point.body_b].kind != SOFT:
        last_mps = subtract(vector(point.velocity_mps), vector(point.drift_mps))
        gained_mps = subtract(_in_world(frame, velocities(contacts, constraint, True)), last_mps)
    travel_mps, earlier_mps = scale(0.5, across(gained_mps, frame[0])), vector(point.travel_mps)
    # A point that jumps once is not travelling.
    steady = min(max(2 * dot(travel_mps, earlier_mps) / (dot(travel_mps, travel_mps) + 1e-30), 0.0), 1.0)
    store(point.travel_mps, travel_mps)
    store(point.drift_mps, scale(steady, travel_mps))


@subroutine
def _add_side(contacts: Contacts, constraint: Constraint, solid: Solid, point: Point, frame: Frame) -> None:
    """The velocity of the solid's material at this point, along the frame's axes."""
    body = contacts.bodies[solid.body]
    origin_m = vector(body.centre_m) if body.kind == RIGID else ZERO
    pressing_m, rubbing_m = subtract(vector(point.point_m), origin_m), subtract(vector(point.rubbing_m), origin_m)
    moments = cross(pressing_m, frame[0]), cross(rubbing_m, frame[1]), cross(rubbing_m, frame[2])
    if body.kind == RIGID:
        add_slot(contacts, constraint, body.slot, frame)
        add_slot(contacts, constraint, body.slot + 1, moments)
    elif body.kind == LINK:
        _add_link(contacts, constraint, solid, frame, moments)
    elif body.kind == SOFT:
        _add_triangle(contacts, constraint, solid, body.slot, vector(point.point_m), frame)


@subroutine
def _add_link(contacts: Contacts, constraint: Constraint, solid: Solid, forces: Frame, moments: Frame) -> None:
    body = contacts.bodies[solid.body]
    for own in range(1 + body.has_joints):
        twists = solid.twists if own else body.twists
        rows = (
            _on_link(twists, forces[0], moments[0]),
            _on_link(twists, forces[1], moments[1]),
            _on_link(twists, forces[2], moments[2]),
        )
        add_slot(contacts, constraint, body.slot + own, rows)


@inline
def _add_triangle(
    contacts: Contacts, constraint: Constraint, solid: Solid, first_slot: int, point_m: Vector, frame: Frame
) -> None:
    """The nodes share the force. Since it acts on the skin, above their plane, they also take its moment."""
    origin_m, normal = vector(solid.corners_m[0]), vector(solid.axes[2])
    first_m, second_m = subtract(vector(solid.corners_m[1]), origin_m), subtract(vector(solid.corners_m[2]), origin_m)
    u, v, _ = solved(first_m, second_m, normal, subtract(point_m, origin_m))
    shares = max(1 - u - v, 0.0), max(u, 0.0), max(v, 0.0)
    shares = scale(1 / (shares[0] + shares[1] + shares[2]), shares)
    lever_m = subtract(point_m, along(along(origin_m, shares[1], first_m), shares[2], second_m))
    inertia_m2 = _spun(solid, X), _spun(solid, Y), _spun(solid, Z)
    turns = (
        solved(*inertia_m2, cross(lever_m, frame[0])),
        solved(*inertia_m2, cross(lever_m, frame[1])),
        solved(*inertia_m2, cross(lever_m, frame[2])),
    )
    for corner in range(3):
        arm_m, share = subtract(vector(solid.corners_m[corner]), vector(solid.centre_m)), shares[corner]
        rows = (
            along(cross(turns[0], arm_m), share, frame[0]),
            along(cross(turns[1], arm_m), share, frame[1]),
            along(cross(turns[2], arm_m), share, frame[2]),
        )
        add_slot(contacts, constraint, first_slot + solid.nodes[corner], rows)


@inline
def _spun(solid: Solid, axis: Vector) -> Vector:
    """The angular momentum of a unit mass at each of a triangle's corners."""
    total_m2 = ZERO
    for corner in range(3):
        arm_m = subtract(vector(solid.corners_m[corner]), vector(solid.centre_m))
        total_m2 = add(total_m2, cross(arm_m, cross(axis, arm_m)))
    return total_m2


@inline
def _on_link(twists: Floats, force: Vector, moment: Vector) -> Vector:
    return (
        dot(vector(twists[0]), force) + dot(vector(twists[0, 3:]), moment),
        dot(vector(twists[1]), force) + dot(vector(twists[1, 3:]), moment),
        dot(vector(twists[2]), force) + dot(vector(twists[2, 3:]), moment),
    )


@inline
def _take_over(contacts: Contacts, point: Point, first: int, same: int) -> None:
    """From the nearest point that these bodies had in the last step. `same` is the likeliest, and `first` the first."""
    earlier, count, nearest, least_m = contacts.earlier, contacts.counts.earlier, -1, math.inf
    if same < count and _bodies(earlier[same]) == _bodies(point) and _apart_m(earlier[same], point) < _UNMOVED_M:
        nearest = same
    else:
        while first < count and _bodies(earlier[first]) == _bodies(point):
            if _apart_m(earlier[first], point) < least_m:
                nearest, least_m = first, _apart_m(earlier[first], point)
            first += 1
    kept, old = 1.0 if nearest >= 0 else 0.0, earlier[max(nearest, 0)]
    store(point.force_n, scale(kept, vector(old.force_n)))
    store(point.torque_nm, scale(kept, vector(old.torque_nm)))
    store(point.shear_m, scale(kept, across(vector(old.shear_m), vector(point.normal))))
    store(point.velocity_mps, scale(kept, vector(old.velocity_mps)))
    store(point.drift_mps, scale(kept, vector(old.drift_mps)))
    store(point.travel_mps, scale(kept, vector(old.travel_mps)))
    point.excused_m = kept * old.excused_m
    point.load_n, point.slipping_w = kept * old.load_n, kept * old.slipping_w


@inline
def _apart_m(first: Point, second: Point) -> float:
    return norm(subtract(vector(first.point_m), vector(second.point_m)))


@inline
def _solids(point: Point) -> tuple[int, int]:
    return point.a, point.b


@inline
def _bodies(point: Point) -> tuple[int, int]:
    return point.body_a, point.body_b


@inline
def _frame(normal: Vector) -> Frame:
    first = unit(across(X if abs(normal[0]) < 0.7 else Y, normal))
    return normal, first, cross(normal, first)


@inline
def _reversed(frame: Frame) -> Frame:
    return scale(-1.0, frame[0]), scale(-1.0, frame[1]), scale(-1.0, frame[2])


@inline
def _in_world(frame: Frame, parts: Vector) -> Vector:
    return along(along(scale(parts[0], frame[0]), parts[1], frame[1]), parts[2], frame[2])


@inline
def _in_frame(frame: Frame, whole: Vector) -> Vector:
    return dot(frame[0], whole), dot(frame[1], whole), dot(frame[2], whole)
