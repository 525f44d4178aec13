"""The kernel that runs the tabletop: it finds the contact forces, moves the objects, and has Chrono move the beams."""

import math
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
from scenarios.multibody.contact.memory import RIGID, Contacts, Slot
from scenarios.multibody.contact.placing import FIRST_MOVING, place_solids
from scenarios.multibody.contact.search import find_points
from scenarios.multibody.contact.sleep import choose_sleepers
from scenarios.multibody.contact.solver import add_slot, new_constraint, solve
from scenarios.multibody.exchange import Exchange, StepCall, integrate
from scenarios.tabletop.robot.servo import (
    Servo,
    constrain_gripper,
    constrain_tip,
    constrain_to_workspace,
    feel,
    move_gripper,
    move_tip,
    place_links,
)

# A tetrahedron resists hard below this share of its volume, as foam does. Chrono's would turn inside out.
_LEAST_VOLUME, _PACKED_NPM = 0.25, 1e5


class Soft(NamedTuple):
    """All beams' nodes, whose slots are the last, and their tetrahedra."""

    exchange: Exchange
    call: StepCall
    masses_kg: Floats
    tetrahedra: Integers
    volumes_m3: Floats


class Rigid(NamedTuple):
    """`states` has rows as the `objects` column does, for the two links and the objects. `sliding` is the hand's."""

    servo: Servo
    states: Floats
    sliding: Floats


@kernel
def take_steps(
    steps: int,
    step_s: float,
    wanted_mps: Vector,
    wrist: tuple[float, float],
    contacts: Contacts,
    rigid: Rigid,
    soft: Soft,
) -> int:
    """Returns how many it took. With fewer, Chrono has failed or there are too many points.

    `wrist` is what a gripper is asked for: the rate of its yaw, and its opening.
    """
    # Inlined code counts no references, which a kernel's own loop would at every call.
    return _take_steps(steps, step_s, wanted_mps, wrist, contacts, rigid, soft)


@inline
def _take_steps(
    steps: int,
    step_s: float,
    wanted_mps: Vector,
    wrist: tuple[float, float],
    contacts: Contacts,
    rigid: Rigid,
    soft: Soft,
) -> int:
    servo, states = rigid.servo, rigid.states
    for step in range(steps):
        place_links(servo, contacts, states, rigid.sliding)
        place_solids(contacts, states, soft.exchange.node_states, step_s)
        find_points(contacts)
        if contacts.counts.points == len(contacts.points):
            return step
        choose_sleepers(contacts)
        _move_freely(contacts, states, soft, step_s)
        contacts.counts.constraints = 0
        constrain_tip(servo, contacts, wanted_mps, step_s)
        if servo.grip_n:
            constrain_gripper(servo, contacts, wrist[0], wrist[1], step_s)
        constrain_to_workspace(servo, contacts, step_s)
        constrain_points(contacts, step_s)
        _constrain_volumes(contacts, soft, step_s)
        solve(contacts)
        keep_loads(contacts, step_s)
        feel(servo, contacts, states[1])
        move_tip(servo, contacts, wanted_mps, step_s)
        if servo.grip_n:
            move_gripper(servo, contacts, step_s)
        _move_objects(contacts, states, step_s)
        if len(soft.masses_kg) and not _move_beams(contacts, soft):
            return step
        follow_motion(contacts, step, step_s)
    return steps


@subroutine
def _move_freely(contacts: Contacts, states: Floats, soft: Soft, step_s: float) -> None:
    """Give the slots their mobility, and the velocities that they would reach untouched.

    A node counts as a free mass. The mesh only holds it back, so the forces found for it are safely soft.
    """
    for row in range(len(states)):
        body, state = contacts.bodies[FIRST_MOVING + row], states[row]
        if body.kind == RIGID and not body.sleeps:
            _let_fall(contacts.slots[body.slot], vector(state[7:]), body.mass_kg, step_s)
            attitude, slot = (state[3], state[4], state[5], state[6]), contacts.slots[body.slot + 1]
            torque_nm = _gyroscopic_nm(vector(body.moments_kgm2), attitude, vector(state[10:]), step_s)
            store(slot.first_velocity, vector(state[10:]))
            store(slot.velocity, vector(state[10:]))
            for k in range(3):
                store(slot.mobility[k], ZERO)
            for own, direction in enumerate((X, Y, Z)):
                axis, mobility = rotate(attitude, direction), step_s / body.moments_kgm2[own]
                store(slot.velocity, along(vector(slot.velocity), mobility * dot(axis, torque_nm), axis))
                for k in range(3):
                    store(slot.mobility[k], along(vector(slot.mobility[k]), mobility * axis[k], axis))
    for node in range(len(soft.masses_kg)):
        slot = contacts.slots[_first_node_slot(contacts, soft) + node]
        _let_fall(slot, vector(soft.exchange.node_states[node, 3:]), soft.masses_kg[node], step_s)


@inline
def _let_fall(slot: Slot, velocity_mps: Vector, mass_kg: float, step_s: float) -> None:
    store(slot.first_velocity, velocity_mps)
    store(slot.velocity, along(velocity_mps, -GRAVITY_MPS2 * step_s, Z))
    for k in range(3):
        slot.mobility[k, k] = step_s / mass_kg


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
def _move_objects(contacts: Contacts, states: Floats, step_s: float) -> None:
    """At the velocities of the step's end, as Chrono's semi-implicit Euler does."""
    for row in range(len(states)):
        body, state = contacts.bodies[FIRST_MOVING + row], states[row]
        if body.sleeps:
            store(state[7:], (*ZERO, *ZERO))
        elif body.kind == RIGID:
            velocity, spin = vector(contacts.slots[body.slot].velocity), vector(contacts.slots[body.slot + 1].velocity)
            half_rad = step_s / 2 * norm(spin)
            cosine, turn = math.cos(half_rad), scale(step_s / 2 * math.sin(half_rad) / (half_rad + 1e-300), spin)
            real = cosine * state[3] - dot(turn, vector(state[4:]))
            others = along(along(cross(turn, vector(state[4:])), cosine, vector(state[4:])), state[3], turn)
            per_length = 1 / math.sqrt(real * real + dot(others, others))
            place_m = along(vector(state), step_s, velocity)
            store(state, (*place_m, per_length * real, *scale(per_length, others), *velocity, *spin))


@inline
def _move_beams(contacts: Contacts, soft: Soft) -> bool:
    first = _first_node_slot(contacts, soft)
    for node in range(len(soft.masses_kg)):
        store(soft.exchange.node_forces_n[node], vector(contacts.slots[first + node].load))
    has_stepped = integrate(soft.call)
    for node in range(len(soft.masses_kg)):
        store(contacts.slots[first + node].velocity, vector(soft.exchange.node_states[node, 3:]))
    return has_stepped


@inline
def _first_node_slot(contacts: Contacts, soft: Soft) -> int:
    return len(contacts.slots) - len(soft.masses_kg)
