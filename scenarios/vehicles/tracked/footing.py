"""The stages of the M113's step that differ with the footing."""

import math
from typing import Any

from collect_base.jit import implements, inline
from collect_base.vectors import vector
from scenarios.vehicles.contact.body import BodyContact, touch_body
from scenarios.vehicles.contact.wading import sink_body
from scenarios.vehicles.running.site import Site, mesh_of
from scenarios.vehicles.running.soil import BODY, Soil, sinkage_m, soil_stored_j, watch_floor
from scenarios.vehicles.running.support import RigidSurfaces, friction_at
from scenarios.vehicles.tracked.band_contact import press_bands
from scenarios.vehicles.tracked.band_in_soil import press_band
from scenarios.vehicles.tracked.columns import M113Row
from scenarios.vehicles.tracked.layout import HULL, SIDES, STATIONS
from scenarios.vehicles.tracked.memory import TrackedMachine
from terrain.nearest import Mesh
from terrain.scm.moving import begin_soil_step


def find_contacts(footing: Any, machine: TrackedMachine, site: Site, step: int, /) -> tuple[float, BodyContact]:
    """The energy in the bands and in the footing, and the hull's contact. It adds all loads but the grips' shear."""
    raise NotImplementedError


def record_footing(footing: Any, machine: TrackedMachine, site: Site, row: M113Row, /) -> None:
    """The `terrain_*` columns, and what it adds to the tracks' loads."""
    raise NotImplementedError


@implements(find_contacts, RigidSurfaces)
def _on_rigid_ground(
    footing: RigidSurfaces, machine: TrackedMachine, site: Site, step: int
) -> tuple[float, BodyContact]:
    return _rigid_contacts(footing, machine, mesh_of(site), site.clock.step_s)


@inline
def _rigid_contacts(
    footing: RigidSurfaces, machine: TrackedMachine, mesh: Mesh, step_s: float
) -> tuple[float, BodyContact]:
    vehicle, state, work, exchange, _ = machine
    band_j = press_bands(
        vehicle.band, state.sides, work.touch, work.pulleys, state.sprockets_radps, mesh, footing, exchange, step_s
    )
    return band_j, touch_body(vehicle.hull, state.scraping, work.body, mesh, footing, exchange, HULL, step_s)


@implements(find_contacts, Soil)
def _on_soil(footing: Soil, machine: TrackedMachine, site: Site, step: int) -> tuple[float, BodyContact]:
    vehicle, state, work, exchange, _ = machine
    stored_j, body = _rigid_contacts(footing.rigid, machine, footing.floor, site.clock.step_s)
    begin_soil_step(footing.bed, step)
    deepest_m = -math.inf
    for side in range(SIDES):
        band_mps = state.sprockets_radps[side] * vehicle.band.sprocket_radius_m
        press_band(footing.bed, side, vehicle.band, work.soil, work.touch, work.pulleys, band_mps, exchange)
        for station in range(STATIONS):
            deepest_m = max(deepest_m, _sinkage_m(footing, machine, site, side, 1 + station)[1])
    watch_floor(footing, site, state.journey, step, deepest_m)
    body = sink_body(footing.bed, BODY, vehicle.hull, state.wading, body, exchange, HULL, step)
    return stored_j + soil_stored_j(footing), body


@implements(record_footing, RigidSurfaces)
def _record_frictions(footing: RigidSurfaces, machine: TrackedMachine, site: Site, row: M113Row) -> None:
    row.terrain_friction_l1, row.terrain_friction_r1 = _frictions(footing, machine, 1)
    row.terrain_friction_l2, row.terrain_friction_r2 = _frictions(footing, machine, 2)
    row.terrain_friction_l3, row.terrain_friction_r3 = _frictions(footing, machine, 3)
    row.terrain_friction_l4, row.terrain_friction_r4 = _frictions(footing, machine, 4)
    row.terrain_friction_l5, row.terrain_friction_r5 = _frictions(footing, machine, 5)


@implements(record_footing, Soil)
def _record_soil(footing: Soil, machine: TrackedMachine, site: Site, row: M113Row) -> None:
    record_footing(footing.rigid, machine, site, row)
    row.contact_left.load_n += machine.work.soil.loads_n[0]
    row.contact_right.load_n += machine.work.soil.loads_n[1]
    row.terrain_sinkage_l1_m, row.terrain_sinkage_r1_m = _sinkages_m(footing, machine, site, 1)
    row.terrain_sinkage_l2_m, row.terrain_sinkage_r2_m = _sinkages_m(footing, machine, site, 2)
    row.terrain_sinkage_l3_m, row.terrain_sinkage_r3_m = _sinkages_m(footing, machine, site, 3)
    row.terrain_sinkage_l4_m, row.terrain_sinkage_r4_m = _sinkages_m(footing, machine, site, 4)
    row.terrain_sinkage_l5_m, row.terrain_sinkage_r5_m = _sinkages_m(footing, machine, site, 5)


@inline
def _frictions(footing: RigidSurfaces, machine: TrackedMachine, pulley: int) -> tuple[float, float]:
    left_m, right_m = (
        vector(machine.work.pulleys.centres_m[0, pulley]),
        vector(machine.work.pulleys.centres_m[1, pulley]),
    )
    return friction_at(footing.frictions, left_m), friction_at(footing.frictions, right_m)


@inline
def _sinkages_m(footing: Soil, machine: TrackedMachine, site: Site, pulley: int) -> tuple[float, float]:
    return _sinkage_m(footing, machine, site, 0, pulley)[0], _sinkage_m(footing, machine, site, 1, pulley)[0]


@inline
def _sinkage_m(footing: Soil, machine: TrackedMachine, site: Site, side: int, pulley: int) -> tuple[float, float]:
    pulleys, radius_m = machine.work.pulleys, machine.vehicle.band.tires[pulley].radius_m
    return sinkage_m(footing, site, vector(pulleys.centres_m[side, pulley]), vector(pulleys.left), radius_m)
