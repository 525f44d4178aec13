"""`engine=core`: drive our own M113, whose tracks are continuous bands."""

import functools

import numpy as np

from collect_base.jit import with_fixed_types
from scenarios.m113.columns import SAMPLE
from scenarios.m113.forces import new_vehicle, take_steps
from scenarios.m113.model import HULL, Model
from scenarios.m113.parameters import BODY, Losses, load_parts
from scenarios.multibody.assembly import Pose
from scenarios.multibody.backends import Solver
from scenarios.multibody.masses import Payload
from scenarios.multibody.watch import watch_notes
from scenarios.vehicles.course import chassis_state, course_notes, new_course
from scenarios.vehicles.drive_loop import drive_to_the_end
from scenarios.vehicles.scene import Drive, Run
from scenarios.vehicles.spawn import check_settled, footprint_frame, settling_run, spawn_frame

_SETTLING_S = 30.0


def drive(solver: Solver, losses: Losses, payload: Payload, run: Run) -> Drive:
    model = Model(load_parts(), payload)
    model.place(_resting_poses(solver, payload), spawn_frame(run.ground, model.wheel_centres_m[:, :2]))
    return _drive(model, solver, losses, run)


def _drive(model: Model, solver: Solver, losses: Losses, run: Run) -> Drive:
    course = new_course(run.ground, run.step_s, run.recorded, BODY)
    stepper, samples = model.stepper(run.step_s, solver), np.zeros(len(run.recorded), SAMPLE)
    vehicle = new_vehicle(model, losses, run.step_s)

    def steps(first: int, stop: int) -> tuple[int, int]:
        reached = take_steps(
            first, stop, vehicle, course, stepper.exchange, run.ground.heights_m, run.commands, samples
        )
        stepper.raise_failure()
        return reached

    chassis = functools.partial(with_fixed_types(chassis_state), stepper.exchange, HULL, tuple(vehicle.origin_m))
    return Drive(samples, *drive_to_the_end(run, steps, chassis), course_notes(course) | watch_notes(vehicle.watch))


@functools.lru_cache(maxsize=4)
def _resting_poses(solver: Solver, payload: Payload) -> list[Pose]:
    model = Model(load_parts(), payload)
    ground_m = model.wheel_centres_m[0, 2] - model.parts.contact_radius_m
    check_settled(_drive(model, solver, Losses(True, 0.0, 0.0), settling_run(ground_m, _SETTLING_S)), model.hull)
    return model.poses_in(footprint_frame(model.hull, model.origin_m, ground_m))
