"""The robot's admittance control: its tip follows the joystick exactly, until that would take more than a set force.

A gripper's yaw and its fingers give way likewise. The fingers are geared together.
"""

import math

import numpy as np

from collect_base.jit import inline, kernel
from collect_base.records import State
from collect_base.types import Floats
from collect_base.vectors import (
    ZERO,
    Vector,
    X,
    Y,
    Z,
    add,
    along,
    conjugate,
    cross,
    dot,
    rotate,
    scale,
    store,
    subtract,
    vector,
)
from scenarios.multibody.contact.memory import Contacts
from scenarios.multibody.contact.placing import FIRST_MOVING
from scenarios.multibody.contact.solver import NO_PARENT, add_slot, new_constraint
from scenarios.tabletop.robot import kinematics as robot

# Of the tip's velocity, and of the rates of a gripper's yaw and of each finger
SLOT, GRIPPER_SLOT = 0, 1
YAW, FINGERS = range(2)
_FOREARM, _HAND = FIRST_MOVING, FIRST_MOVING + 1
# What the tip seems to weigh while it yields, and likewise the yaw and the fingers
_MASS_KG, _GRIPPER_INERTIAS = 0.2, (0.002, 0.2)
_MOST_TORQUE_NM = 3.0
_FINGER_MPS, _FINGER_LAG_S = 0.08, 0.005
_NUDGE_M = 1e-7
# A tip that is pushed out of the workspace meets a hard stop, within the arm's reach.
_WORKSPACE_M, _STOP_BEYOND_M = robot.CLIP_BOX_M, 0.005
_SHOULDER_UP_M = float(robot.COMMAND_ORIGIN_M[2]) + robot.SHOULDER_M[1]
_REACHES_M = robot.SHOULDER_M[0], *robot.LENGTHS_M[:2]

_angles_rad, _attitude = inline(robot.angles_to_reach_rad), inline(robot.attitude)


class Servo(State):
    """In the command frame. A gripper's `places` are its yaw, and how far each finger has opened.

    `yielded`, `work_j`, which it has done on what it touches, and the sums over the steps are of the frame so far.
    """

    limit_n: float
    tip_m: Floats
    velocity_mps: Floats = np.zeros(3)
    force_n: Floats = np.zeros(3)
    yielding: bool = False
    grip_n: float = 0.0
    places: Floats = np.array([0.0, robot.WIDEST_OPENING_M / 2])
    rates: Floats = np.zeros(2)
    efforts: Floats = np.zeros(2)
    gives_way: Floats = np.zeros(2)
    yielded: bool = False
    work_j: float = 0.0
    # What the hand feels, about its wrist and in its own axes
    wrench_sum: Floats = np.zeros(6)
    squeeze_sum_n: float = 0.0


@inline
def constrain_tip(servo: Servo, contacts: Contacts, wanted_mps: Vector, step_s: float) -> None:
    """The step's first constraint. Changes of speed that the joystick asks for cost none of the force."""
    slot = contacts.slots[SLOT]
    store(slot.first_velocity, vector(servo.velocity_mps))
    store(slot.velocity, vector(servo.velocity_mps) if servo.yielding else wanted_mps)
    for k in range(3):
        slot.mobility[k, k] = step_s / _MASS_KG
    constraint = new_constraint(contacts)
    add_slot(contacts, constraint, SLOT, (X, Y, Z))
    constraint.parent, constraint.limit = NO_PARENT, servo.limit_n
    store(constraint.bias, scale(-1.0, wanted_mps))
    store(constraint.load, vector(servo.force_n))


@inline
def constrain_gripper(servo: Servo, contacts: Contacts, yaw_radps: float, opening_m: float, step_s: float) -> None:
    """The next two."""
    slot, lag_s = contacts.slots[GRIPPER_SLOT], max(_FINGER_LAG_S, step_s)
    wanted = yaw_radps, min(max((opening_m / 2 - servo.places[FINGERS]) / lag_s, -_FINGER_MPS), _FINGER_MPS)
    for k, axis in enumerate((X, Y)):
        slot.first_velocity[k], slot.mobility[k, k] = servo.rates[k], step_s / _GRIPPER_INERTIAS[k]
        slot.velocity[k], motor = servo.rates[k] if servo.gives_way[k] else wanted[k], new_constraint(contacts)
        add_slot(contacts, motor, GRIPPER_SLOT, (axis, ZERO, ZERO))
        motor.parent, motor.limit = NO_PARENT, _MOST_TORQUE_NM if k == YAW else 2 * servo.grip_n
        motor.bias[0], motor.load[0] = -wanted[k], servo.efforts[k]
    _stop(contacts, GRIPPER_SLOT, Y, servo.places[FINGERS], step_s)
    _stop(contacts, GRIPPER_SLOT, scale(-1.0, Y), robot.WIDEST_OPENING_M / 2 - servo.places[FINGERS], step_s)


@inline
def constrain_to_workspace(servo: Servo, contacts: Contacts, step_s: float) -> None:
    for k, axis in enumerate((X, Y, Z)):
        for side in range(2):
            inward = 1.0 - 2 * side
            gap_m = inward * (servo.tip_m[k] - _WORKSPACE_M[side, k]) + _STOP_BEYOND_M
            _stop(contacts, SLOT, scale(inward, axis), gap_m, step_s)


@inline
def _stop(contacts: Contacts, slot: int, inward: Vector, gap_m: float, step_s: float) -> None:
    if gap_m < 0.9 * _STOP_BEYOND_M:
        stop = new_constraint(contacts)
        add_slot(contacts, stop, slot, (inward, ZERO, ZERO))
        stop.bias[0] = gap_m / step_s


@inline
def move_tip(servo: Servo, contacts: Contacts, wanted_mps: Vector, step_s: float) -> None:
    constraint, slot = contacts.constraints[0], contacts.slots[SLOT]
    servo.yielding, servo.yielded = constraint.at_limit, servo.yielded or constraint.at_limit
    velocity_mps = vector(slot.velocity) if servo.yielding else wanted_mps
    servo.work_j += step_s * dot(subtract(vector(constraint.load), vector(slot.load)), velocity_mps)
    store(servo.tip_m, along(vector(servo.tip_m), step_s, velocity_mps))
    store(servo.force_n, vector(constraint.load))
    store(servo.velocity_mps, velocity_mps)
    store(slot.velocity, velocity_mps)


@inline
def move_gripper(servo: Servo, contacts: Contacts, step_s: float) -> None:
    slot = contacts.slots[GRIPPER_SLOT]
    for k in range(2):
        motor = contacts.constraints[1 + k]
        servo.rates[k] = slot.velocity[k] = slot.velocity[k] if motor.at_limit else -motor.bias[0]
        servo.gives_way[k], servo.efforts[k] = motor.at_limit, motor.load[0]
        servo.places[k] += step_s * servo.rates[k]
        servo.work_j += step_s * (motor.load[0] - slot.load[k]) * servo.rates[k]
    servo.yielded = servo.yielded or servo.gives_way[YAW] > 0
    servo.squeeze_sum_n -= servo.efforts[FINGERS] / 2


@inline
def feel(servo: Servo, contacts: Contacts, hand: Floats) -> None:
    """Add this step's wrench. `hand` is its state."""
    force_n, torque_nm = ZERO, ZERO
    for number in range(contacts.counts.points):
        point = contacts.points[number]
        if point.body_a == _HAND or point.body_b == _HAND:
            sign, own_n, normal = 1.0 if point.body_b == _HAND else -1.0, vector(point.force_n), vector(point.normal)
            own_nm = add(vector(point.torque_nm), cross(subtract(vector(point.rubbing_m), vector(hand)), own_n))
            aside_m = subtract(vector(point.point_m), vector(point.rubbing_m))
            own_nm = along(own_nm, dot(own_n, normal), cross(aside_m, normal))
            force_n, torque_nm = along(force_n, sign, own_n), along(torque_nm, sign, own_nm)
    to_hand = conjugate((hand[3], hand[4], hand[5], hand[6]))
    for k, each in enumerate((*rotate(to_hand, force_n), *rotate(to_hand, torque_nm))):
        servo.wrench_sum[k] += each


@inline
def place_links(servo: Servo, contacts: Contacts, states: Floats, sliding: Floats) -> None:
    """Give the forearm and the hand their twists, and their states, each at its joint.

    `sliding` has, for each of the hand's solids, the way that it opens and its y when closed.
    """
    is_gripper, forearm, hand = servo.grip_n > 0, contacts.bodies[_FOREARM], contacts.bodies[_HAND]
    angles_rad = _angles_rad(vector(servo.tip_m), is_gripper)
    pitches_rad = 0.0, angles_rad[1], angles_rad[1] + angles_rad[2], angles_rad[1] + angles_rad[2] + angles_rad[3]
    outward, base_m = (math.cos(angles_rad[0]), math.sin(angles_rad[0]), 0.0), (0.0, 0.0, _SHOULDER_UP_M)
    shoulder_m = _ahead_m(base_m, outward, _REACHES_M[0], 0.0)
    elbow_m = _ahead_m(shoulder_m, outward, _REACHES_M[1], pitches_rad[1])
    joints_m = base_m, shoulder_m, elbow_m, _ahead_m(elbow_m, outward, _REACHES_M[2], pitches_rad[2])
    for k, nudge in enumerate((X, Y, Z)):
        nudged_rad, velocity, spin = _angles_rad(along(vector(servo.tip_m), _NUDGE_M, nudge), is_gripper), ZERO, ZERO
        for joint in range(robot.JOINTS):
            axis, rate = cross(outward, Z) if joint else Z, (nudged_rad[joint] - angles_rad[joint]) / _NUDGE_M
            velocity, spin = along(velocity, rate, cross(joints_m[joint], axis)), along(spin, rate, axis)
            store((hand if joint == robot.JOINTS - 1 else forearm).twists[k], (*velocity, *spin))
        if is_gripper:
            store(hand.twists[k], (*nudge, *ZERO))
    heading_rad = robot.HOME_HEADING_RAD + servo.places[YAW] if is_gripper else angles_rad[0]
    for row, link in enumerate((forearm, hand)):
        velocity, spin = ZERO, ZERO
        for k in range(3):
            velocity = along(velocity, servo.velocity_mps[k], vector(link.twists[k]))
            spin = along(spin, servo.velocity_mps[k], vector(link.twists[k, 3:]))
        velocity, spin = add(velocity, cross(spin, joints_m[2 + row])), along(spin, row * servo.rates[YAW], Z)
        turned = _attitude(heading_rad if row else angles_rad[0], pitches_rad[2 + row])
        store(states[row], (*joints_m[2 + row], *turned, *velocity, *spin))
    for number in range(len(sliding) if is_gripper else 0):
        solid, way = contacts.solids[hand.solids[0] + number], sliding[number, 0]
        solid.own_centre_m[1] = sliding[number, 1] + way * servo.places[FINGERS]
        store(solid.twists[YAW], (*cross(joints_m[3], Z), *Z))
        store(solid.twists[FINGERS], (-way * math.sin(heading_rad), way * math.cos(heading_rad), 0.0, *ZERO))


@kernel
def place_links_at(servo: Servo, contacts: Contacts, states: Floats, sliding: Floats) -> None:
    place_links(servo, contacts, states, sliding)


@inline
def _ahead_m(joint_m: Vector, outward: Vector, length_m: float, pitch_rad: float) -> Vector:
    return along(along(joint_m, length_m * math.cos(pitch_rad), outward), length_m * math.sin(pitch_rad), Z)
