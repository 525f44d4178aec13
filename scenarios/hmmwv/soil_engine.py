"""Drive the HMMWV, on rigid tires, over SPH soil."""

import copy
import dataclasses
import functools
import math

import numpy as np

from collect_base.jit import Record, with_fixed_types
from collect_base.types import Floats, Structured
from collect_base.units import GRAVITY_MPS2
from scenarios.health.endings import check_start
from scenarios.hmmwv.columns import RIGID_TIRE_RADIUS_M
from scenarios.hmmwv.core_engine import Car
from scenarios.hmmwv.layout import CORNERS
from scenarios.hmmwv.parameters import RIGID_TIRE_MESH, Build
from scenarios.hmmwv.soil_forces import read_wheels, take_step
from scenarios.multibody.assembly import Pose, ch_vector, frame, xyz
from scenarios.multibody.backends import Solver
from scenarios.multibody.installation import vehicle_data_file
from scenarios.vehicles.course import BLEW_UP
from scenarios.vehicles.scene import Drive, Run
from terrain.crm import RUT_MAP, Crm
from terrain.crm.bed import Bed
from terrain.crm.ruts import rut_map
from terrain.crm.solver import WHEEL_ROW
from terrain.crm.tire_markers import read_triangles, rounded, staircase

_SETTLING_S = 1.0
_WORLD = frame((0, 0, 0))


class _Coupling:
    """Stands in for the kernel that `Car.drive` calls."""

    def __init__(self, soil: Crm, bed: Bed) -> None:
        self._bed, self._wheels, self._floor_m = bed, np.zeros((CORNERS, WHEEL_ROW)), -soil.spacing_m / 2
        self._touching_m, self._sinkage_m, self._steps = soil.surface_m + RIGID_TIRE_RADIUS_M, 0.0, 0
        self._read_wheels, self._take_step = with_fixed_types(read_wheels), with_fixed_types(take_step)

    @property
    def mean_sinkage_m(self) -> float:
        return self._sinkage_m / max(self._steps, 1)

    def __call__(
        self,
        step: int,
        _: int,
        vehicle: Record,
        course: Record,
        exchange: Record,
        heights_m: Floats,
        commands: Floats,
        samples: Structured,
    ) -> tuple[int, int]:
        height_m = self._read_wheels(exchange, self._wheels, self._bed.step_s)
        if math.isnan(height_m):
            return step, BLEW_UP
        loads = self._bed.step(self._wheels)
        if self._bed.blown_up:
            return step, BLEW_UP
        self._sinkage_m += self._touching_m - height_m
        self._steps += 1
        return self._take_step(step, vehicle, course, exchange, heights_m, commands, samples, loads, self._floor_m)


def drive(soil: Crm, solver: Solver, build: Build, run: Run) -> Drive:
    poses, bed = _settled(soil, solver, build, run)
    car = Car(solver, build)
    car.model.place(poses, _WORLD)
    coupling = _Coupling(soil, bed)
    result = car.drive(run, coupling)
    bed.rest()
    notes = result.notes | {
        "weight_n": _weight_n(car),
        "last_position_m": xyz(car.model.chassis.TransformPointLocalToParent(ch_vector(car.vehicle.origin_m))),
        "crm_mean_sinkage_m": coupling.mean_sinkage_m,
        "crm_lost_particles": bed.lost_particles,
        "crm_particle_steps": bed.solver.particle_steps,
    }
    return result._replace(notes=notes, files={RUT_MAP: rut_map(soil, bed.tiles)} if soil.rut_map else {})


_last_settled: dict[tuple[object, ...], tuple[list[Pose], Bed]] = {}


def _settled(soil: Crm, solver: Solver, build: Build, run: Run) -> tuple[list[Pose], Bed]:
    """The vehicle standing in the soil, which is the same for all episodes with these settings."""
    key = soil, solver, build, run.step_s
    if key not in _last_settled:
        car, bed = Car(solver, build), Bed(soil, run.step_s, _tire_markers_m(soil.tire_markers, soil.spacing_m))
        # Its resting pose is that on a soft tire, so the rigid one would start inside the soil.
        sag_m = _weight_n(car) / CORNERS / car.vehicle.tire.stiffness_npm
        lifted = run.ground.heights_m + sag_m + RIGID_TIRE_RADIUS_M - car.vehicle.tire.radius_m
        steps = round(_SETTLING_S / run.step_s)
        braked = np.tile([0.0, 0.0, 1.0], (steps, 1))
        standing = Run(
            dataclasses.replace(run.ground, heights_m=lifted),
            braked,
            run.step_s,
            range(steps, steps),
            lambda _: run.progress(0.0),
        )
        car.spawn(standing)
        check_start(car.drive(standing, _Coupling(soil, bed)).end_reason, 0, "choose firmer soil, or a lighter payload")
        bed.rest()
        bed.solver.particle_steps = 0
        _last_settled.clear()
        _last_settled[key] = car.model.poses_in(_WORLD), bed
    return copy.deepcopy(_last_settled[key])


def _weight_n(car: Car) -> float:
    return GRAVITY_MPS2 * sum(body.GetMass() for body in car.model.bodies)


@functools.cache
def _tire_markers_m(layout: str, spacing_m: float) -> Floats:
    return (rounded if layout == "round" else staircase)(read_triangles(vehicle_data_file(RIGID_TIRE_MESH)), spacing_m)
