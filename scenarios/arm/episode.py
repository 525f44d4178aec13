"""Run the arm from its settled start until it touches something, leaves its joint range, or the steps run out."""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from collect_base.jit import Record
from collect_base.types import Floats, Json
from drivers.arm_geometry import GROUND_MARGIN_M, JOINT_LIMITS_RAD
from scenarios.arm.control import hold_command, new_readings
from scenarios.arm.model import Model
from scenarios.arm.parameters import ADJACENT, CONTROL_STEP_S, LIMIT_TOLERANCE_RAD, LINKS, SETTLING_S, TOUCH_N
from scenarios.health.endings import check_start
from scenarios.multibody.assembly import contact_curvature
from scenarios.multibody.backends import Solver
from scenarios.multibody.watch import new_watch, watch_notes
from scenarios.scene import Progress
from scenarios.vehicles.course import END_REASONS, RUNNING


class Collision(NamedTuple):
    kind: str
    links: list[str]


class Motion(NamedTuple):
    """`states` has the readings after settling and after each control step; `contact_forces_n` lacks the first."""

    states: Record
    contact_forces_n: list[float]
    collision: Collision | None
    end_reason: str
    notes: Json


@contact_curvature()
def move_arm(commands_rad: Floats, gains: Floats, step_s: float, solver: Solver, progress: Progress) -> Motion:
    model, readings = Model(commands_rad[0]), new_readings(commands_rad[0])
    stepper, watch = model.stepper(step_s, solver), new_watch(model.bodies, model.ties)
    states = np.zeros(len(commands_rad), readings.dtype)
    largest_forces_n: list[float] = []
    collision, status = None, RUNNING
    for number, command_rad in enumerate(commands_rad):
        progress(number * CONTROL_STEP_S)
        steps = round((CONTROL_STEP_S if number else SETTLING_S) / step_s)
        status = hold_command(steps, step_s, command_rad, gains, readings, watch, stepper.exchange)
        stepper.raise_failure()
        if status != RUNNING:
            check_start(END_REASONS[status], max(number - 1, 0), "change start_q, or the gains")
            break
        states[number], forces_n = readings, model.contact_forces_n()
        largest_forces_n.append(max(forces_n.values(), default=0.0))
        if collision := find_collision(forces_n, readings.lowest_m, readings.q):
            if not number:
                raise ValueError(f"the arm settles into a collision: {collision}")
            break
    end_reason = collision.kind if collision else END_REASONS[status]
    return Motion(states[: len(largest_forces_n)], largest_forces_n[1:], collision, end_reason, watch_notes(watch))


def find_collision(forces_n: dict[str, float], lowest_m: Floats, q: Floats) -> Collision | None:
    """The published rules, of which the first that holds names the cause."""
    touching = [name for name, force_n in forces_n.items() if force_n > TOUCH_N]
    if pair := next((pair for pair in combinations(touching, 2) if pair not in ADJACENT), None):
        return Collision("self", sorted(pair))
    if grounded := [
        name for name, height_m in zip(LINKS, lowest_m.tolist(), strict=True) if height_m <= GROUND_MARGIN_M
    ]:
        return Collision("ground", sorted(grounded))
    if touching:
        return Collision("track", [max(touching, key=forces_n.__getitem__)])
    if len(beyond := np.flatnonzero(np.abs(q) > JOINT_LIMITS_RAD + LIMIT_TOLERANCE_RAD)):
        return Collision("joint_limit", [f"q_{joint}_{'hi' if q[joint] > 0 else 'lo'}" for joint in beyond])
    return None
