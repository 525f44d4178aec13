"""The kernel that holds one joint command for a number of steps, under the PD law."""

import math

import numpy as np

from collect_base.jit import inline, kernel
from collect_base.records import Parameters, State
from collect_base.types import Floats
from collect_base.vectors import ZERO, X, Y, Z, add, clamp, cross, dot, rotate, scale, store, subtract, vector
from drivers.arm_geometry import JOINT_AXES, JOINTS, LINK_BOXES
from scenarios.arm.parameters import LINKS, TORQUE_LIMITS_NM
from scenarios.health.statuses import CAME_APART, GAINED_ENERGY, RUNNING
from scenarios.multibody.exchange import (
    Exchange,
    StepCall,
    add_load,
    advance,
    angular_velocity,
    clear_loads,
    point_state,
    position,
    rotation,
)
from scenarios.multibody.watch import Ledger, Watch, energy_is_explained, joints_hold, moving_energy_j, turning_energy_j

_BOX_OFFSETS_M = np.array([np.subtract(LINK_BOXES[name].centre_m, link.centre_m) for name, link in LINKS.items()])
_BOX_HALVES_M = np.array([LINK_BOXES[name].size_m for name in LINKS]) / 2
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
    command_rad: Floats,
    controller: Controller,
    readings: Readings,
    watch: Watch,
    ledger: Ledger,
    exchange: Exchange,
    call: StepCall,
) -> int:
    """Returns a status."""
    supplied_j = 0.0
    for _ in range(steps):
        clear_loads(exchange)
        for joint in range(JOINTS):
            spring_nm = controller.stiffness_nm[joint] * (command_rad[joint] - readings.q[joint])
            torque_nm = clamp(spring_nm - controller.damping_nms[joint] * readings.qd[joint], TORQUE_LIMITS_NM[joint])
            axis = rotate(rotation(exchange, joint), vector(JOINT_AXES[joint]))
            add_load(exchange, joint + 1, ZERO, scale(torque_nm, axis))
            add_load(exchange, joint, ZERO, scale(-torque_nm, axis))
            supplied_j += controller.step_s * max(torque_nm * readings.qd[joint], 0.0)
        if not advance(call):
            return RUNNING
        _read_joints(readings, exchange)

    store(readings.end_effector_m, scale(0.5, add(position(exchange, _FINGER_1), position(exchange, _FINGER_2))))
    for link in range(len(_BOX_HALVES_M)):
        lowest_m = point_state(exchange, 1 + link, vector(_BOX_OFFSETS_M[link]))[0][2]
        for k, edge in enumerate((X, Y, Z)):
            lowest_m -= _BOX_HALVES_M[link, k] * abs(rotate(rotation(exchange, 1 + link), edge)[2])
        readings.lowest_m[link] = lowest_m
    # Only here: a graze between two rows borrows energy and returns it, and any longer touch ends the episode.
    ledger.budget_j += supplied_j
    energy_j = moving_energy_j(watch, exchange)
    for body in range(len(watch.masses_kg)):
        energy_j += turning_energy_j(watch, exchange, body)
    if not energy_is_explained(watch, ledger, energy_j, 0.0):
        return GAINED_ENERGY
    return RUNNING if joints_hold(watch, ledger, exchange) else CAME_APART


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
