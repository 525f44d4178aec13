"""The kernel that holds one joint command for a number of steps, under the PD law."""

import math

import numpy as np

from collect_base.jit import inline, kernel
from collect_base.records import Parameters, State
from collect_base.types import Floats
from collect_base.vectors import ZERO, X, add, clamp, cross, dot, rotate, scale, store, subtract, vector
from drivers.arm_geometry import JOINT_AXES, JOINTS
from scenarios.arm.clearance import clearance_m, closing_mps, lowest_m
from scenarios.arm.parameters import LINKS, TORQUE_LIMITS_NM
from scenarios.health.statuses import CAME_APART, GAINED_ENERGY, RUNNING
from scenarios.multibody.exchange import (
    Exchange,
    StepCall,
    add_load,
    angular_velocity,
    clear_loads,
    integrate,
    position,
    rotation,
)
from scenarios.multibody.watch import Ledger, Watch, energy_is_explained, joints_hold, moving_energy_j, turning_energy_j

# Not an end: the steps that are left need a stepper with contacts.
NEAR = -1
# Beyond the reach of Bullet's margins, and of one step
_NEAR_M = 0.02
_FINGER_1, _FINGER_2 = (1 + list(LINKS).index(name) for name in ("finger_1", "finger_2"))


class Readings(State):
    """Joint angles and rates, the end effector in the world, and the height of each link box's lowest corner."""

    q: Floats
    qd: Floats = np.zeros(JOINTS)
    end_effector_m: Floats = np.zeros(3)
    lowest_m: Floats = np.zeros(len(LINKS))


class Controller(Parameters):
    step_s: float
    stiffness_nm: Floats
    damping_nms: Floats


@kernel
def hold_command(
    steps: int,
    without_contacts: bool,
    command_rad: Floats,
    controller: Controller,
    readings: Readings,
    watch: Watch,
    ledger: Ledger,
    exchange: Exchange,
    call: StepCall,
) -> tuple[int, int]:
    """Returns the steps that are left, and a status, which may be NEAR."""
    free_m = 0.0
    for step in range(steps):
        if without_contacts:
            free_m -= controller.step_s * closing_mps(exchange)
            if free_m <= 0.0:
                free_m = clearance_m(exchange) - _NEAR_M
            if free_m <= 0.0:
                return steps - step, NEAR
        clear_loads(exchange)
        for joint in range(JOINTS):
            spring_nm = controller.stiffness_nm[joint] * (command_rad[joint] - readings.q[joint])
            torque_nm = clamp(spring_nm - controller.damping_nms[joint] * readings.qd[joint], TORQUE_LIMITS_NM[joint])
            axis = rotate(rotation(exchange, joint), vector(JOINT_AXES[joint]))
            add_load(exchange, joint + 1, ZERO, scale(torque_nm, axis))
            add_load(exchange, joint, ZERO, scale(-torque_nm, axis))
            ledger.budget_j += controller.step_s * max(torque_nm * readings.qd[joint], 0.0)
        if not integrate(call):
            return 0, RUNNING
        _read_joints(readings, exchange)

    store(readings.end_effector_m, scale(0.5, add(position(exchange, _FINGER_1), position(exchange, _FINGER_2))))
    for link in range(len(readings.lowest_m)):
        readings.lowest_m[link] = lowest_m(exchange, link)
    # Only here: a graze between two rows borrows energy and returns it, and any longer touch ends the episode.
    energy_j = moving_energy_j(watch, exchange)
    for body in range(len(watch.masses_kg)):
        energy_j += turning_energy_j(watch, exchange, body)
    if not energy_is_explained(watch, ledger, energy_j, 0.0):
        return 0, GAINED_ENERGY
    return 0, RUNNING if joints_hold(watch, ledger, exchange) else CAME_APART


@inline
def _read_joints(readings: Readings, exchange: Exchange) -> None:
    """At home all bodies are aligned and every axis is across x, so a joint's angle is that between their x axes."""
    for joint in range(JOINTS):
        axis = rotate(rotation(exchange, joint), vector(JOINT_AXES[joint]))
        parent, child = rotate(rotation(exchange, joint), X), rotate(rotation(exchange, joint + 1), X)
        angle_rad = math.atan2(dot(cross(parent, child), axis), dot(parent, child))
        readings.q[joint] = angle_rad + 2 * math.pi * np.rint((readings.q[joint] - angle_rad) / (2 * math.pi))
        readings.qd[joint] = dot(
            subtract(angular_velocity(exchange, joint + 1), angular_velocity(exchange, joint)), axis
        )
