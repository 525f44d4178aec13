"""A vehicle on rigid tires, over SPH soil. Each step, the soil moves under the wheels and they under its loads."""

import copy
import dataclasses
import functools
import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from collect_base.jit import kernel, with_fixed_types
from collect_base.records import plain
from collect_base.types import Floats, Json, Structured
from collect_base.vectors import X, Y, Z, rotate, scale, store, subtract, vector
from drivers.start import Start
from scenarios.health.endings import check_start
from scenarios.health.statuses import BLEW_UP, MET_AN_EDGE
from scenarios.multibody.assembly import Pose, ch_vector, frame, xyz
from scenarios.multibody.backends import Solver
from scenarios.multibody.exchange import Exchange, acceleration, angular_velocity, position, rotation, velocity
from scenarios.multibody.installation import vehicle_data_file
from scenarios.rollout import roll_out
from scenarios.scene import Progress
from scenarios.vehicles.core_world import Snapshot
from scenarios.vehicles.spawn import BRAKED, unrecorded
from scenarios.vehicles.world import Setup
from scenarios.wheeled.layout import CORNERS, SPINDLE
from scenarios.wheeled.parts import Build, Parts, RigidTire
from scenarios.wheeled.world import WheeledWorld
from terrain.crm import RUT_MAP, Crm
from terrain.crm.bed import Bed
from terrain.crm.beds import new_bed
from terrain.crm.ruts import rut_map, sample_ruts
from terrain.crm.solver import SPEED, SPIN, WHEEL_ROW
from terrain.crm.tire_markers import read_triangles, ring, rounded, staircase
from terrain.surface import surface

_SETTLING_S = 1.0
_LEAST_LAYERS = 3
# The published vehicle starts in its design pose, this far above the surface, with its tires in the top layer.
_PUBLISHED_DROP_M = 0.42
_WORLD = frame((0, 0, 0))
# No position, speed or acceleration comes near this, in SI units.
_BLOWN_UP = 1e7


@dataclasses.dataclass
class _Soil:
    """`loads` are the soil's over the step `tick`, which it takes before the vehicle does and whatever the command."""

    bed: Bed
    wheels: Floats = dataclasses.field(default_factory=lambda: np.zeros((CORNERS, WHEEL_ROW)))
    loads: Floats | None = None
    tick: int | None = None
    summed_sinkage_m: float = 0.0
    steps: int = 0


class SoilSnapshot(NamedTuple):
    vehicle: Snapshot
    soil: _Soil


class SoilWorld(WheeledWorld):
    def __init__(self, setup: Setup, solver: Solver, parts: Parts, build: Build, settings: Crm, bed: Bed) -> None:
        super().__init__(setup, solver, parts, build, soil_depth_m=settings.surface_m + settings.spacing_m / 2)
        self._settings, self._soil, self._read_wheels = settings, _Soil(bed), with_fixed_types(_read_wheels)
        self._around_wheels, self._wheel_loads = (
            (parts.rigid_tire.radius_m, plain(self.stepper.exchange), *setup.ground.mesh),
            self.work.wheel_loads,
        )

    def set_into_soil(self, solver: Solver, start: Start | None, progress: Progress) -> None:
        # Its resting pose is that on a soft tire, so the rigid one would start inside the soil.
        lift_m = float((self.sags_m + self.vehicle.rigid_radius_m - self.radii_m).max())
        self.set_down(solver, start, _SETTLING_S, progress, lift_m)
        self._soil.summed_sinkage_m, self._soil.steps, self._soil.bed.solver.particle_steps = 0.0, 0, 0

    def notes(self) -> Json:
        return super().notes() | {
            "crm_mean_sinkage_m": self._soil.summed_sinkage_m / max(self._soil.steps, 1),
            "crm_lost_particles": self._rested().lost_particles,
            "crm_particle_steps": self._soil.bed.solver.particle_steps,
        }

    def position_m(self) -> tuple[float, float, float]:
        self.stepper.write()
        return xyz(self.model.chassis.TransformPointLocalToParent(ch_vector(self.origin_m)))

    def files(self) -> Mapping[str, bytes]:
        return {RUT_MAP: rut_map(self._rested())} if self._settings.rut_map else {}

    def snapshot(self) -> SoilSnapshot:
        return SoilSnapshot(super().snapshot(), copy.deepcopy(self._soil))

    def restore(self, saved: Any) -> bool:
        self._soil = copy.deepcopy(saved.soil)
        return super().restore(saved.vehicle)

    def _rested(self) -> Bed:
        """A copy, because resting changes which soil moves next."""
        bed = copy.deepcopy(self._soil.bed)
        bed.rest()
        return bed

    def _take_steps(self, commands: Floats, only_look: bool, rows: Structured) -> tuple[int, int, int]:
        soil = self._soil
        if soil.tick != self.tick:
            sinkage_m = self._read_wheels(soil.wheels, self.tick_s, *self._around_wheels)
            soil.tick, soil.loads = self.tick, None if math.isnan(sinkage_m) else soil.bed.step(soil.wheels)
            if soil.loads is not None and not soil.bed.blown_up:
                soil.summed_sinkage_m, soil.steps = soil.summed_sinkage_m + sinkage_m, soil.steps + 1
        if soil.loads is None or soil.bed.blown_up:
            return self.tick, 0, BLEW_UP
        if soil.bed.too_steep:
            return self.tick, 0, MET_AN_EDGE
        self._wheel_loads[:] = soil.loads
        return super()._take_steps(commands[:1], only_look, rows)

    def _sample_ground(self, corner_m: complex, step_m: complex, grid_m: Floats) -> None:
        sample_ruts(self._soil.bed, corner_m, step_m, grid_m)


def start_world(
    setup: Setup, solver: Solver, parts: Parts, build: Build, settings: Crm, start: Start | None, progress: Progress
) -> SoilWorld:
    if start:
        world = SoilWorld(setup, solver, parts, build, settings, _new_bed(settings, setup, parts))
        world.set_into_soil(solver, start, progress)
        return world
    if settings.method == "chrono":
        world = SoilWorld(setup, solver, parts, build, settings, _new_bed(settings, setup, parts))
        world.place(world.model.poses_in(_WORLD), frame((0, 0, settings.surface_m + _PUBLISHED_DROP_M)))
        return world
    settled = _settled if settings.under else _settled_once
    poses, bed = settled(setup, solver, parts, build.for_settling, settings, progress)
    world = SoilWorld(setup, solver, parts, build, settings, bed)
    world.rest_in(poses)
    return world


def _settled(
    setup: Setup, solver: Solver, parts: Parts, build: Build, settings: Crm, progress: Progress
) -> tuple[list[Pose], Bed]:
    """The vehicle standing in the soil at the origin."""
    bed = _new_bed(settings, setup, parts)
    world = SoilWorld(unrecorded(setup.ground, setup.step_s), solver, parts, build, settings, bed)
    world.set_into_soil(solver, None, progress)
    roll_out(world, BRAKED, round(_SETTLING_S / setup.step_s), lambda _: progress(0.0))
    if world.end:
        check_start(world.end.reason, 0, "choose firmer soil, more even ground or a lighter payload")
    bed.rest()
    bed.solver.particle_steps = 0
    world.stepper.write()
    return world.model.poses_in(_WORLD), bed


_last_settled: dict[tuple[object, ...], tuple[list[Pose], Bed]] = {}


def _settled_once(
    setup: Setup, solver: Solver, parts: Parts, build: Build, settings: Crm, progress: Progress
) -> tuple[list[Pose], Bed]:
    """On a level floor it is the same for all episodes."""
    key = settings, solver, parts, build, setup.step_s
    if key not in _last_settled:
        _last_settled.clear()
        _last_settled[key] = _settled(setup, solver, parts, build, settings, progress)
    return copy.deepcopy(_last_settled[key])


def _new_bed(settings: Crm, setup: Setup, parts: Parts) -> Bed:
    markers_m = _tire_markers_m(parts.rigid_tire, settings.tire_markers, settings.spacing_m)
    return new_bed(settings, setup.ground, setup.step_s, markers_m)


@functools.cache
def _tire_markers_m(tire: RigidTire, layout: str, spacing_m: float) -> Floats:
    if tire.mesh:
        return (rounded if layout == "round" else staircase)(read_triangles(vehicle_data_file(tire.mesh)), spacing_m)
    # Soil would get through a low tire of one layer.
    inner_m = max(min(tire.rim_radius_m, tire.radius_m - _LEAST_LAYERS * spacing_m), spacing_m / 4)
    return ring(tire.radius_m, inner_m, tire.width_m, spacing_m)


@kernel
def _read_wheels(
    wheels: Floats,
    step_s: float,
    radius_m: float,
    exchange: Exchange,
    heights_m: Floats,
    length_m: float,
    width_m: float,
) -> float:
    """Bring the soil solver's wheel rows up to date. Returns their mean sinkage, or NaN if they have blown up."""
    sinkage_m = radius_m
    for wheel in range(CORNERS):
        body, row = SPINDLE + wheel, wheels[wheel]
        attitude, spin_radps = rotation(exchange, body), angular_velocity(exchange, body)
        x, y, z = rotate(attitude, X), rotate(attitude, Y), rotate(attitude, Z)
        spin_up_radps2 = scale(1 / step_s, subtract(spin_radps, vector(row[SPIN])))
        store(row, (*position(exchange, body), x[0], y[0], z[0], x[1], y[1], z[1], x[2], y[2], z[2]))
        store(
            row[SPEED.start :], (*velocity(exchange, body), *spin_radps, *acceleration(exchange, body), *spin_up_radps2)
        )
        height_m, up = surface(heights_m, length_m, width_m, row[0], row[1])
        sinkage_m -= (row[2] - height_m) * up[2] / CORNERS
    return sinkage_m if np.abs(wheels).sum() < _BLOWN_UP else np.nan
