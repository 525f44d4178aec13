"""The kernel that runs the tabletop: it finds the contact forces and has Chrono integrate them, step after step."""

from typing import NamedTuple

from collect_base.jit import inline, kernel, subroutine
from collect_base.types import Floats, Integers
from collect_base.units import GRAVITY_MPS2
from collect_base.vectors import (
    ZERO,
    Quaternion,
    Vector,
    X,
    Y,
    Z,
    add,
    along,
    conjugate,
    cross,
    dot,
    norm,
    rotate,
    scale,
    solved,
    store,
    subtract,
    vector,
)
from scenarios.multibody.contact.law import constrain_points, follow_motion, keep_loads, set_spring
from scenarios.multibody.contact.memory import RIGID, Contacts
from scenarios.multibody.contact.placing import FIRST_MOVING, place_solids
from scenarios.multibody.contact.search import find_points
from scenarios.multibody.contact.solver import add_slot, new_constraint, solve
from scenarios.multibody.exchange import Exchange, StepCall, angular_velocity, integrate, rotation, velocity
from scenarios.tabletop.robot.servo import Servo, constrain_tip, move_tip, set_twists

# A tetrahedron resists hard below this share of its volume, as foam does. Chrono's would turn inside out.
_LEAST_VOLUME, _PACKED_NPM = 0.25, 1e5


class Soft(NamedTuple):
    """All beams' nodes, whose slots are the last, and their tetrahedra."""

    exchange: Exchange
    call: StepCall
    masses_kg: Floats
    tetrahedra: Integers
    volumes_m3: Floats


@kernel
def take_steps(
    steps: int,
    step_s: float,
    wanted_mps: Vector,
    servo: Servo,
    contacts: Contacts,
    exchange: Exchange,
    call: StepCall,
    soft: Soft,
) -> int:
    """Returns how many it took. With fewer, Chrono has failed or there are too many points."""
    for step in range(steps):
        place_solids(contacts, exchange.body_states, soft.exchange.node_states, step_s)
        find_points(contacts)
        if contacts.counts.points == len(contacts.points):
            return step
        _move_freely(contacts, exchange, soft, step_s)
        set_twists(servo, contacts.bodies[FIRST_MOVING], contacts.bodies[FIRST_MOVING + 1])
        contacts.counts.constraints = 0
        constrain_tip(servo, contacts, wanted_mps, step_s)
        constrain_points(contacts, step_s)
        _constrain_volumes(contacts, soft, step_s)
        solve(contacts)
        keep_loads(contacts, step_s)
        move_tip(servo, contacts, wanted_mps, exchange, step_s)
        _hand_over_loads(contacts, exchange, soft)
        if not integrate(call) or (len(soft.masses_kg) and not integrate(soft.call)):
            return step
        _read_velocities(contacts, exchange, soft)
        follow_motion(contacts, step, step_s)
    return steps


@subroutine
def _move_freely(contacts: Contacts, exchange: Exchange, soft: Soft, step_s: float) -> None:
    """Give the slots their mobility, and the velocities that they would reach untouched.

    A node counts as a free mass. The mesh only holds it back, so the forces found for it are safely soft.
    """
    _read_velocities(contacts, exchange, soft)
    for slot in contacts.slots:
        store(slot.first_velocity, vector(slot.velocity))
    for row in range(len(exchange.body_states)):
        body = contacts.bodies[FIRST_MOVING + row]
        if body.kind == RIGID:
            _let_fall(contacts, body.slot, body.mass_kg, step_s)
            attitude, slot = rotation(exchange, row), contacts.slots[body.slot + 1]
            torque_nm = _gyroscopic_nm(vector(body.moments_kgm2), attitude, vector(slot.velocity), step_s)
            store(exchange.body_loads[row, 3:], torque_nm)
            for k in range(3):
                store(slot.mobility[k], ZERO)
            for own, direction in enumerate((X, Y, Z)):
                axis, mobility = rotate(attitude, direction), step_s / body.moments_kgm2[own]
                store(slot.velocity, along(vector(slot.velocity), mobility * dot(axis, torque_nm), axis))
                for k in range(3):
                    store(slot.mobility[k], along(vector(slot.mobility[k]), mobility * axis[k], axis))
    for node in range(len(soft.masses_kg)):
        _let_fall(contacts, _first_node_slot(contacts, soft) + node, soft.masses_kg[node], step_s)


@inline
def _let_fall(contacts: Contacts, slot: int, mass_kg: float, step_s: float) -> None:
    contacts.slots[slot].velocity[2] -= GRAVITY_MPS2 * step_s
    for k in range(3):
        contacts.slots[slot].mobility[k, k] = step_s / mass_kg


@inline
def _gyroscopic_nm(moments_kgm2: Vector, attitude: Quaternion, spin_radps: Vector, step_s: float) -> Vector:
    """By the midpoint rule, which keeps a tumbling body's energy. Chrono's own is explicit, and adds to it."""
    a, b, c = moments_kgm2
    middle = own = rotate(conjugate(attitude), spin_radps)
    for _ in range(3):  # Newton's method
        (x, y, z), (u, v, w) = middle, scale(step_s / 2, (b - c, c - a, a - b))
        wrong = a * (x - own[0]) - u * y * z, b * (y - own[1]) - v * z * x, c * (z - own[2]) - w * x * y
        middle = subtract(middle, solved((a, -v * z, -w * y), (-u * z, b, -w * x), (-u * y, -v * x, c), wrong))
    x, y, z = middle
    return rotate(attitude, ((b - c) * y * z, (c - a) * z * x, (a - b) * x * y))


@inline
def _constrain_volumes(contacts: Contacts, soft: Soft, step_s: float) -> None:
    states = soft.exchange.node_states
    for number in range(len(soft.tetrahedra)):
        nodes = soft.tetrahedra[number]
        origin_m = vector(states[nodes[0]])
        a, b, c = (
            subtract(vector(states[nodes[1]]), origin_m),
            subtract(vector(states[nodes[2]]), origin_m),
            subtract(vector(states[nodes[3]]), origin_m),
        )
        faces = cross(subtract(c, a), subtract(b, a)), cross(b, c), cross(c, a), cross(a, b)
        spare_m3 = dot(a, faces[1]) / 6 - _LEAST_VOLUME * soft.volumes_m3[number]
        if spare_m3 < _LEAST_VOLUME * soft.volumes_m3[number]:
            largest = max(norm(faces[0]), norm(faces[1]), norm(faces[2]), norm(faces[3]))
            constraint = new_constraint(contacts)
            for corner in range(4):
                rows = scale(1 / largest, faces[corner]), ZERO, ZERO
                add_slot(contacts, constraint, _first_node_slot(contacts, soft) + nodes[corner], rows)
            set_spring(constraint, 6 * spare_m3 / largest, _PACKED_NPM, 1.0, step_s)


@inline
def _hand_over_loads(contacts: Contacts, exchange: Exchange, soft: Soft) -> None:
    for row in range(len(exchange.body_states)):
        body, loads = contacts.bodies[FIRST_MOVING + row], exchange.body_loads[row]
        if body.kind == RIGID:
            torque_nm = add(vector(loads[3:]), vector(contacts.slots[body.slot + 1].load))
            store(loads, (*vector(contacts.slots[body.slot].load), *torque_nm))
    for node in range(len(soft.masses_kg)):
        store(soft.exchange.node_forces_n[node], vector(contacts.slots[_first_node_slot(contacts, soft) + node].load))


@inline
def _read_velocities(contacts: Contacts, exchange: Exchange, soft: Soft) -> None:
    for row in range(len(exchange.body_states)):
        body = contacts.bodies[FIRST_MOVING + row]
        if body.kind == RIGID:
            store(contacts.slots[body.slot].velocity, velocity(exchange, row))
            store(contacts.slots[body.slot + 1].velocity, angular_velocity(exchange, row))
    for node in range(len(soft.masses_kg)):
        slot = contacts.slots[_first_node_slot(contacts, soft) + node]
        store(slot.velocity, vector(soft.exchange.node_states[node, 3:]))


@inline
def _first_node_slot(contacts: Contacts, soft: Soft) -> int:
    return len(contacts.slots) - len(soft.masses_kg)
