"""`engine=core`: drive our own assembly of the HMMWV."""

import functools

import numpy as np

from scenarios.course import END_REASONS, RUNNING, STEPS_PER_REPORT, new_course
from scenarios.driving import Drive, Run
from scenarios.engines import Solver
from scenarios.hmmwv.columns import SAMPLE
from scenarios.hmmwv.forces import SHIFTED, new_vehicle, take_steps
from scenarios.hmmwv.model import Model
from scenarios.hmmwv.parameters import ROLLOVER_DEG, load_parts
from scenarios.jit import Record
from scenarios.multibody import Pose
from scenarios.spawn import footprint_frame, settling_run, spawn_frame

_SETTLING_S = 3.0


def drive(solver: Solver, exact_joints: bool, run: Run) -> Drive:
    model = Model(load_parts(), exact_joints)
    vehicle = new_vehicle(model)
    wheels_m = np.array([corner.points_m["spindle"][:2] for corner in model.parts.corners])
    model.place(_resting_poses(solver, exact_joints), spawn_frame(run.ground, wheels_m))
    return _drive(model, vehicle, solver, run)


def _drive(model: Model, vehicle: Record, solver: Solver, run: Run) -> Drive:
    course = new_course(run.ground, run.step_s, run.recorded, ROLLOVER_DEG)
    stepper, samples = model.stepper(run.step_s, solver), np.zeros(len(run.recorded), SAMPLE)
    memory = vehicle, course, stepper.exchange, run.ground.heights_m, run.commands, samples
    step, status, steps = 0, RUNNING, len(run.commands)
    while step < steps and status == RUNNING:
        run.progress(step * run.step_s)
        step, status = take_steps(step, min(step + STEPS_PER_REPORT, steps), *memory)
        stepper.raise_failure()
        if status == SHIFTED:
            model.select_gear(vehicle.gear)
            stepper.step()
            step, status = step + 1, RUNNING
    notes = {"steering_idler_gap_m": float(vehicle.largest_idler_gap_m)}
    return Drive(samples, min(step, steps - 1), END_REASONS[status], notes)


@functools.cache
def _resting_poses(solver: Solver, exact_joints: bool) -> list[Pose]:
    model = Model(load_parts(), exact_joints)
    vehicle = new_vehicle(model)
    ground_m = model.parts.corners[0].points_m["spindle"][2] - vehicle.tire.radius_m
    _drive(model, vehicle, solver, settling_run(ground_m, _SETTLING_S))
    return model.poses_in(footprint_frame(model.chassis, vehicle.origin_m, ground_m))
