"""`engine=core`: drive our own assembly of the HMMWV."""

import functools
from collections.abc import Callable

import numpy as np

from collect_base.jit import with_fixed_types
from scenarios.hmmwv.columns import SAMPLE
from scenarios.hmmwv.forces import SHIFTED, new_vehicle, take_steps
from scenarios.hmmwv.layout import CHASSIS
from scenarios.hmmwv.model import Model
from scenarios.hmmwv.parameters import BODY, Build, load_parts
from scenarios.multibody.assembly import Pose
from scenarios.multibody.backends import Solver
from scenarios.multibody.watch import watch_notes
from scenarios.vehicles.course import RUNNING, chassis_state, course_notes, new_course
from scenarios.vehicles.drive_loop import drive_to_the_end
from scenarios.vehicles.scene import Drive, Run
from scenarios.vehicles.spawn import check_settled, footprint_frame, settling_run, spawn_frame

_SETTLING_S = 3.0


class Car:
    """One episode's vehicle. `vehicle` is its kernels' record."""

    def __init__(self, solver: Solver, build: Build) -> None:
        self._solver = solver
        self.model = Model(load_parts(), build)
        self.vehicle = new_vehicle(self.model)

    def spawn(self, run: Run) -> None:
        wheels_m = np.array([corner.points_m["spindle"][:2] for corner in self.model.parts.corners])
        self.model.place(_resting_poses(self._solver, self.model.build), spawn_frame(run.ground, wheels_m))

    def drive(self, run: Run, kernel: Callable[..., tuple[int, int]] = take_steps) -> Drive:
        """`kernel` has the signature of `take_steps`."""
        course = new_course(run.ground, run.step_s, run.recorded, BODY)
        stepper, samples = self.model.stepper(run.step_s, self._solver), np.zeros(len(run.recorded), SAMPLE)

        def steps(first: int, stop: int) -> tuple[int, int]:
            memory = self.vehicle, course, stepper.exchange, run.ground.heights_m, run.commands, samples
            step, status = kernel(first, stop, *memory)
            stepper.raise_failure()
            if status != SHIFTED:
                return step, status
            self.model.select_gear(self.vehicle.gear)
            stepper.step()
            return step + 1, RUNNING

        chassis = functools.partial(
            with_fixed_types(chassis_state), stepper.exchange, CHASSIS, tuple(self.vehicle.origin_m)
        )
        end = drive_to_the_end(run, steps, chassis)
        notes = {"steering_idler_gap_m": float(self.vehicle.largest_idler_gap_m)}
        return Drive(samples, *end, notes | course_notes(course) | watch_notes(self.vehicle.watch))


def drive(solver: Solver, build: Build, run: Run) -> Drive:
    car = Car(solver, build)
    car.spawn(run)
    return car.drive(run)


@functools.lru_cache(maxsize=4)
def _resting_poses(solver: Solver, build: Build) -> list[Pose]:
    car = Car(solver, build)
    ground_m = car.model.parts.corners[0].points_m["spindle"][2] - car.vehicle.tire.radius_m
    check_settled(car.drive(settling_run(ground_m, _SETTLING_S)), car.model.chassis)
    return car.model.poses_in(footprint_frame(car.model.chassis, car.vehicle.origin_m, ground_m))
