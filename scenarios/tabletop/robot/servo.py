"""The robot's admittance control: its tip follows the joystick exactly, until that would take more than a set force."""

import math

import numpy as np

from collect_base.jit import inline
from collect_base.records import State
from collect_base.types import Floats
from collect_base.vectors import ZERO, Vector, X, Y, Z, along, cross, dot, scale, store, subtract, vector
from scenarios.multibody.contact.memory import Body, Contacts
from scenarios.multibody.contact.solver import NO_PARENT, add_slot, new_constraint
from scenarios.multibody.exchange import Exchange, move_motor
from scenarios.tabletop.robot import kinematics as robot

SLOT = 0
# What the tip seems to weigh while it yields
_MASS_KG = 0.2
_NUDGE_M = 1e-7
# A tip that is pushed out of the workspace meets a hard stop, within the arm's reach.
_WORKSPACE_M, _STOP_BEYOND_M = robot.CLIP_BOX_M, 0.005
_SHOULDER_UP_M = float(robot.COMMAND_ORIGIN_M[2]) + robot.SHOULDER_M[1]
_REACHES_M = robot.SHOULDER_M[0], *robot.LENGTHS_M[:2]

_angles_rad = inline(robot.angles_to_reach_rad)


class Servo(State):
    """In the command frame. `yielded` and `work_j`, which it has done on what it touches, are of the frame so far."""

    limit_n: float
    tip_m: Floats
    velocity_mps: Floats = np.zeros(3)
    force_n: Floats = np.zeros(3)
    yielding: bool = False
    yielded: bool = False
    work_j: float = 0.0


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
    for k, axis in enumerate((X, Y, Z)):
        for side in range(2):
            inward = 1.0 - 2 * side
            gap_m = inward * (servo.tip_m[k] - _WORKSPACE_M[side, k]) + _STOP_BEYOND_M
            if gap_m < 0.9 * _STOP_BEYOND_M:
                stop = new_constraint(contacts)
                add_slot(contacts, stop, SLOT, (scale(inward, axis), ZERO, ZERO))
                stop.bias[0] = gap_m / step_s


@inline
def move_tip(servo: Servo, contacts: Contacts, wanted_mps: Vector, exchange: Exchange, step_s: float) -> None:
    constraint, slot = contacts.constraints[0], contacts.slots[SLOT]
    servo.yielding, servo.yielded = constraint.at_limit, servo.yielded or constraint.at_limit
    velocity_mps = vector(slot.velocity) if servo.yielding else wanted_mps
    servo.work_j += step_s * dot(subtract(vector(constraint.load), vector(slot.load)), velocity_mps)
    last_rad = _angles_rad(*vector(servo.tip_m))
    store(servo.tip_m, along(vector(servo.tip_m), step_s, velocity_mps))
    store(servo.force_n, vector(constraint.load))
    store(servo.velocity_mps, velocity_mps)
    store(slot.velocity, velocity_mps)
    for joint, angle_rad in enumerate(_angles_rad(*vector(servo.tip_m))):
        move_motor(exchange, joint, last_rad[joint], angle_rad, step_s)


@inline
def set_twists(servo: Servo, forearm: Body, hand: Body) -> None:
    angles_rad = _angles_rad(*vector(servo.tip_m))
    outward = math.cos(angles_rad[0]), math.sin(angles_rad[0]), 0.0
    for k, nudge in enumerate((X, Y, Z)):
        nudged_rad = _angles_rad(*along(vector(servo.tip_m), _NUDGE_M, nudge))
        joint_m, pitch_rad, velocity, spin = (0.0, 0.0, _SHOULDER_UP_M), 0.0, ZERO, ZERO
        for joint in range(robot.JOINTS):
            if joint:
                reach_m = _REACHES_M[joint - 1]
                joint_m = along(
                    along(joint_m, reach_m * math.cos(pitch_rad), outward), reach_m * math.sin(pitch_rad), Z
                )
                pitch_rad += angles_rad[joint]
            axis, rate = cross(outward, Z) if joint else Z, (nudged_rad[joint] - angles_rad[joint]) / _NUDGE_M
            velocity, spin = along(velocity, rate, cross(joint_m, axis)), along(spin, rate, axis)
            store((hand if joint == robot.JOINTS - 1 else forearm).twists[k], (*velocity, *spin))
