"""SPH soil under a running vehicle. At each step the soil moves under the wheels, and then they under its loads."""

import copy
import dataclasses
import functools
import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from collect_base.jit import kernel, with_fixed_types
from collect_base.types import Floats, Json, Places
from collect_base.vectors import X, Y, Z, rotate, scale, store, subtract, vector
from scenarios.health.statuses import BLEW_UP, MET_AN_EDGE
from scenarios.multibody.exchange import Exchange, acceleration, angular_velocity, position, rotation, velocity
from scenarios.multibody.installation import vehicle_data_file
from scenarios.vehicles.body import RigidTire, RigidWheels
from scenarios.vehicles.running.soil import SoilSupport
from terrain import Ground
from terrain.crm import Crm
from terrain.crm.bed import Bed
from terrain.crm.beds import new_bed
from terrain.crm.ruts import rut_map, ruts_of, sample_ruts
from terrain.crm.solver import CENTRE, SPEED, SPIN, WHEEL_ROW, Tread
from terrain.crm.tire_markers import read_triangles, ring, ring_like, staircase
from terrain.ruts import Ruts
from terrain.soil import RUT_MAP
from terrain.surface import surface

# No position, speed or acceleration comes near this, in SI units.
_BLOWN_UP = 1e7


@dataclasses.dataclass
class _State:
    """`loads` are the soil's over the step `tick`, which it takes before the vehicle does and whatever the command."""

    bed: Bed
    wheels: Floats
    loads: Floats | None = None
    tick: int | None = None
    summed_sinkage_m: float = 0.0
    steps: int = 0


class SphBed(SoilSupport):
    CAN_BE_PROBED = False

    def __init__(self, soil: Crm, ground: Ground, wheels: RigidWheels, step_s: float, bed: Bed | None = None) -> None:
        """Without a `bed`, the soil is untouched."""
        super().__init__(soil.for_bodies(), ground, step_s)
        # In the published sets the body passes through the soil.
        self._soil = self._soil._replace(sph_radius_m=wheels.tire.radius_m, bears_body=soil.method != "chrono")
        self._substeps = math.ceil(step_s / soil.largest_step_s)
        self._tread = _tread(wheels.tire, soil.tire_markers, soil.spacing_m)
        bed = bed or new_bed(soil, ground, step_s / self._substeps, self._tread)
        self.wheels, self.crm, self._step_s = wheels, soil, step_s
        self._state = _State(bed, np.zeros((len(wheels.bodies), WHEEL_ROW)))
        self._read_wheels = with_fixed_types(_read_wheels)

    def steps_at_once(self, step_s: float) -> int:
        return 1

    def prepare_step(self, tick: int, exchange: Exchange) -> int:
        state, wheels = self._state, self.wheels
        if state.tick != tick:
            sinkage_m = self._read_wheels(
                state.wheels, wheels.bodies.start, wheels.tire.radius_m, self._step_s, exchange, *self.ground.mesh
            )
            state.tick, state.loads = tick, None if math.isnan(sinkage_m) else self._step_soil()
            if state.loads is not None and not state.bed.blown_up:
                state.summed_sinkage_m, state.steps = state.summed_sinkage_m + sinkage_m, state.steps + 1
        if state.loads is None or state.bed.blown_up:
            return BLEW_UP
        self._soil.sph_loads[:] = state.loads
        return MET_AN_EDGE if state.bed.too_steep else super().prepare_step(tick, exchange)

    def _step_soil(self) -> Floats:
        bed, wheels = self._state.bed, self._state.wheels.copy()
        loads = bed.step(wheels)
        for _ in range(1, self._substeps):
            wheels[:, CENTRE] += bed.step_s * wheels[:, SPEED]
            loads = loads + bed.step(wheels)
        return loads / self._substeps

    def sample_heights(self, corner_m: complex, step_m: complex, grid_m: Floats) -> None:
        sample_ruts(self._state.bed, self._field, corner_m, step_m, grid_m)

    def ruts(self, place_m: complex, within_m: float) -> Ruts:
        return ruts_of(self._state.bed, self._field)

    def snapshot(self) -> object:
        return super().snapshot(), copy.deepcopy(self._state)

    def restore(self, saved: Any) -> None:
        super().restore(saved[0])
        self._state = copy.deepcopy(saved[1])

    def adopt(self, saved: Any) -> None:
        own = self._state.bed
        self.restore(saved)
        self._state.bed = new_bed(self.crm, self.ground, own.step_s, self._tread).filled_from(self._state.bed)

    def notes(self) -> Json:
        return {
            "crm_mean_sinkage_m": self._state.summed_sinkage_m / max(self._state.steps, 1),
            "crm_lost_particles": self.rested().lost_particles,
            "crm_particle_steps": self._state.bed.solver.particle_steps,
        }

    def files(self, path_m: Places) -> Mapping[str, bytes]:
        return {RUT_MAP: rut_map(self.rested(), self._field)} if self.crm.rut_map else {}

    def clear_counts(self) -> None:
        """What came before is no part of the episode."""
        self._state.summed_sinkage_m, self._state.steps, self._state.bed.solver.particle_steps = 0.0, 0, 0

    def rested(self) -> Bed:
        """A copy, because resting changes which soil moves next."""
        bed = copy.deepcopy(self._state.bed)
        bed.rest()
        return bed


@functools.cache
def _tread(tire: RigidTire, layout: str, spacing_m: float) -> Tread:
    if not tire.mesh:
        return Tread(tire.radius_m, tire.width_m)
    triangles_m = read_triangles(vehicle_data_file(tire.mesh))
    outer_m, inner_m, width_m = ring_like(triangles_m)
    markers_m = ring(outer_m, inner_m, width_m, spacing_m) if layout == "round" else staircase(triangles_m, spacing_m)
    return Tread(outer_m, width_m, markers_m=markers_m)


@kernel
def _read_wheels(
    wheels: Floats,
    first_body: int,
    radius_m: float,
    step_s: float,
    exchange: Exchange,
    heights_m: Floats,
    length_m: float,
    width_m: float,
) -> float:
    """Bring the soil solver's wheel rows up to date. Returns their mean sinkage, or NaN if they have blown up."""
    sinkage_m = radius_m
    for wheel in range(len(wheels)):
        body, row = first_body + wheel, wheels[wheel]
        attitude, spin_radps = rotation(exchange, body), angular_velocity(exchange, body)
        x, y, z = rotate(attitude, X), rotate(attitude, Y), rotate(attitude, Z)
        spin_up_radps2 = scale(1 / step_s, subtract(spin_radps, vector(row[SPIN])))
        store(row, (*position(exchange, body), x[0], y[0], z[0], x[1], y[1], z[1], x[2], y[2], z[2]))
        store(
            row[SPEED.start :], (*velocity(exchange, body), *spin_radps, *acceleration(exchange, body), *spin_up_radps2)
        )
        height_m, up = surface(heights_m, length_m, width_m, row[0], row[1])
        sinkage_m -= (row[2] - height_m) * up[2] / len(wheels)
    return sinkage_m if np.abs(wheels).sum() < _BLOWN_UP else np.nan
