"""`engine=core`: drive our own assembly of the HMMWV."""

import functools

import numpy as np

from drivers.profiles import Floats
from scenarios.base import Progress
from scenarios.chassis_columns import Samples
from scenarios.course import END_REASONS, RUNNING, new_course
from scenarios.engines import Core
from scenarios.hmmwv.columns import SAMPLE, Drive
from scenarios.hmmwv.forces import SHIFTED, new_vehicle, take_steps
from scenarios.hmmwv.model import Model
from scenarios.hmmwv.parameters import load_parts
from scenarios.jit import Record
from scenarios.multibody import Pose
from scenarios.spawn import footprint_frame, spawn_frame
from terrain import Ground

_SETTLING_STEP_S = 0.005
_SETTLING_STEPS = 600
_STEPS_PER_REPORT = 1000


def drive(engine: Core, ground: Ground, commands: Floats, step_s: float, recorded: range, progress: Progress) -> Drive:
    model = Model(load_parts(), engine.exact_joints)
    vehicle = new_vehicle(model)
    course = new_course(ground, step_s, recorded)
    wheels_m = np.array([corner.points_m["spindle"][:2] for corner in model.parts.corners])
    model.place(_resting_poses(engine), spawn_frame(course, ground.heights_m, wheels_m))
    samples = np.zeros(len(recorded), SAMPLE)
    last_step, status = _run(model, vehicle, engine, course, ground.heights_m, commands, samples, progress)
    return Drive(samples, last_step, END_REASONS[status], {"steering_idler_gap_m": float(vehicle.largest_idler_gap_m)})


def _run(
    model: Model,
    vehicle: Record,
    engine: Core,
    course: Record,
    heights_m: Floats,
    commands: Floats,
    samples: Samples,
    progress: Progress,
) -> tuple[int, int]:
    """Returns the last step begun, and the status there."""
    step_s = float(course.step_s)
    stepper = model.stepper(step_s, engine.chosen_solver)
    step = 0
    while step < len(commands):
        progress(step * step_s)
        stop = min(step + _STEPS_PER_REPORT, len(commands))
        step, status = take_steps(step, stop, vehicle, course, stepper.exchange, heights_m, commands, samples)
        stepper.raise_failure()
        if status == SHIFTED:
            model.select_gear(vehicle.gear)
            stepper.step()
            step += 1
        elif status != RUNNING:
            return step, status
    return len(commands) - 1, RUNNING


@functools.cache
def _resting_poses(engine: Core) -> list[Pose]:
    """Where the bodies come to rest on level ground, found on ice so that the tires keep no sideways preload."""
    model = Model(load_parts(), engine.exact_joints)
    vehicle = new_vehicle(model)
    wheel_bottom_m = model.parts.corners[0].points_m["spindle"][2] - vehicle.tire.radius_m
    ice = Ground(np.full((2, 2), wheel_bottom_m), length_m=1.0, width_m=1.0, friction=1e-3)
    course = new_course(ice, _SETTLING_STEP_S, range(_SETTLING_STEPS, _SETTLING_STEPS))
    braked = np.tile([0.0, 0.0, 1.0], (_SETTLING_STEPS, 1))
    _run(model, vehicle, engine, course, ice.heights_m, braked, np.zeros(0, SAMPLE), lambda _: None)
    return model.poses_in(footprint_frame(model.chassis, vehicle.origin_m, wheel_bottom_m))
