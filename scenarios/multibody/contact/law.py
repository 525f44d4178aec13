"""The law at a point of contact: a spring and a damper along the normal, the same across it behind a Coulomb slider,
and rolling resistance. All of it is implicit, so it is stable however stiff, and can only take energy away.

With the gap g, the separating speed u at the end of a step of length h, the stiffness k and the damping d, backward
Euler gives the Kelvin-Voigt force f = -k (g + h u) - d u. The solver takes that as u + f / (k h + d) + k g / (k h + d)
= 0. The shear spring is the same with the stored shear for g, as in Cundall and Strack's discrete elements. The
friction coefficient is Stribeck's, m_k + (m_s - m_k) exp(-(slip / breakaway)²).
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
from scenarios.multibody.contact.solids import Solid
from scenarios.multibody.contact.solver import add_slot, new_constraint, own_mobility, residuals, velocities

type Frame = tuple[Vector, Vector, Vector]

# Friction falls from static to kinetic at about this speed of slip.
_BREAKAWAY_MPS = 0.003
_UNMOVED_M = 1e-4
_EASING_MPS = 0.01
_LEAST_FORCE_N = 1e-3


@subroutine
def constrain_points(contacts: Contacts, step_s: float) -> None:
    first = 0
    for number in range(contacts.counts.points):
        point = contacts.points[number]
        while first < contacts.counts.earlier and _bodies(contacts.earlier[first]) < _bodies(point):
            first += 1
        _take_over(contacts, point, first, number)
        _constrain(contacts, point, step_s)


@subroutine
def keep_loads(contacts: Contacts, step_s: float) -> None:
    """After solving. A point's shear goes back by what slid, and `follow_motion` adds all that moved."""
    for number in range(contacts.counts.points):
        point = contacts.points[number]
        constraint, frame = contacts.constraints[point.constraint], _frame(vector(point.normal))
        store(point.force_n, _in_world(frame, vector(constraint.load)))
        store(point.torque_nm, ZERO)
        if point.rolls:
            store(point.torque_nm, _in_world(frame, vector(contacts.constraints[point.constraint + 1].load)))
        if constraint.at_limit:
            _, x_mps, y_mps = residuals(contacts, constraint)
            store(point.shear_m, along(vector(point.shear_m), -step_s, _in_world(frame, (0.0, x_mps, y_mps))))


@subroutine
def follow_motion(contacts: Contacts, step: int, step_s: float) -> None:
    """Once the slots have the velocities that Chrono found. Shear follows those, so that nothing creeps."""
    points, together_n = contacts.points, ZERO
    for number in range(contacts.counts.points):
        point = points[number]
        constraint, frame = contacts.constraints[point.constraint], _frame(vector(point.normal))
        drift_mps, load_n = _in_frame(frame, vector(point.drift_mps)), constraint.load[0]
        apart_mps, x_mps, y_mps = add(velocities(contacts, constraint, False), drift_mps)
        store(point.velocity_mps, _in_world(frame, (apart_mps, x_mps, y_mps)))
        shear_m = along(vector(point.shear_m), step_s, _in_world(frame, (0.0, x_mps, y_mps)))
        store(point.shear_m, shear_m if load_n > 0 else ZERO)
        point.gap_m += step_s * apart_mps

        pair, slipping_w = contacts.pairs[point.body_a][point.body_b], load_n * planar_norm(x_mps, y_mps)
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
    _add_side(contacts, constraint, contacts.solids[point.a], vector(point.point_m), _reversed(frame))
    _add_side(contacts, constraint, contacts.solids[point.b], vector(point.point_m), frame)
    stiffness_npm = min(a.stiffness_npm, b.stiffness_npm)
    point.excused_m = max(min(point.excused_m - _EASING_MPS * step_s, -point.gap_m), 0.0)
    set_spring(constraint, point.gap_m + point.excused_m, stiffness_npm, max(a.damping_ratio, b.damping_ratio), step_s)
    _set_drift(contacts, point, constraint, frame)
    for k in range(1, 3):
        wound_mps = along(vector(point.drift_mps), stiffness_npm * constraint.compliance[k], vector(point.shear_m))
        constraint.bias[k] = dot(wound_mps, frame[k])
    point.friction, point.static_friction = min(a.friction, b.friction), min(a.static_friction, b.static_friction)
    stuck = math.exp(-((norm(across(vector(point.velocity_mps), frame[0])) / _BREAKAWAY_MPS) ** 2))
    constraint.limit = point.friction + stuck * (point.static_friction - point.friction)
    store(constraint.load, _in_frame(frame, vector(point.force_n)))
    if point.rolls:
        rolling = new_constraint(contacts)
        rolling.parent, rolling.limit = point.constraint, max(a.rolling_resistance_m, b.rolling_resistance_m)
        for body, (_, first, second) in ((a, _reversed(frame)), (b, frame)):
            if body.kind == RIGID:
                add_slot(contacts, rolling, body.slot + 1, (ZERO, first, second))
            elif body.kind == LINK:
                rows = ZERO, _on_link(body.twists, ZERO, first), _on_link(body.twists, ZERO, second)
                add_slot(contacts, rolling, body.slot, rows)
        _, first_nm, second_nm = _in_frame(frame, vector(point.torque_nm))
        store(rolling.load, (0.0, first_nm, second_nm))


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
def _add_side(contacts: Contacts, constraint: Constraint, solid: Solid, point_m: Vector, frame: Frame) -> None:
    """The velocity of the solid's material at this point, along the frame's axes."""
    body, (x, y, z) = contacts.bodies[solid.body], frame
    if body.kind == RIGID:
        arm_m = subtract(point_m, vector(body.centre_m))
        add_slot(contacts, constraint, body.slot, frame)
        add_slot(contacts, constraint, body.slot + 1, (cross(arm_m, x), cross(arm_m, y), cross(arm_m, z)))
    elif body.kind == LINK:
        twists = body.twists
        rows = (
            _on_link(twists, x, cross(point_m, x)),
            _on_link(twists, y, cross(point_m, y)),
            _on_link(twists, z, cross(point_m, z)),
        )
        add_slot(contacts, constraint, body.slot, rows)
    elif body.kind == SOFT:
        _add_triangle(contacts, constraint, solid, body.slot, point_m, frame)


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
