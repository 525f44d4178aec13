"""Tires and a body in soil. What is rigid under it or stands in it, they touch as on rigid ground."""

import math

from collect_base.jit import implements, inline, subroutine
from collect_base.vectors import add, along, dot, norm, store, vector
from scenarios.multibody.exchange import angular_velocity, position, velocity
from scenarios.vehicles.contact.wading import sink_body
from scenarios.vehicles.contact.wheel import plane_under
from scenarios.vehicles.running.site import Site, mesh_of
from scenarios.vehicles.running.soil import BODY, Soil, sinkage_m, soil_stored_j, watch_floor
from scenarios.vehicles.wheeled.columns import TireRow, WheeledRow
from scenarios.vehicles.wheeled.layout import CHASSIS, CORNERS, SPINDLE
from scenarios.vehicles.wheeled.step.footing import contact_status, find_contacts, record_tires, solve_wheels
from scenarios.vehicles.wheeled.step.memory import WheeledMachine
from scenarios.vehicles.wheeled.step.on_rigid_ground import Contacts, rigid_contacts
from scenarios.vehicles.wheeled.step.recording import record_spindle
from scenarios.vehicles.wheeled.step.wheels import wheel_load
from scenarios.vehicles.wheeled.tires.contact import Contact, record_contact, tread_contact, wheel_axis
from terrain.obstacles.solids import GROUND
from terrain.scm.moving import begin_soil_step
from terrain.scm.wheel import press_wheel

# Below this spin, the rolling resistance of a tire's own flexing fades.
_FLEXING_RADPS = 0.5


@implements(find_contacts, Soil)
def _find_contacts(footing: Soil, machine: WheeledMachine, site: Site, step: int) -> Contacts:
    vehicle, state, work, exchange, _ = machine
    tires, body = rigid_contacts(footing.rigid, machine, footing.floor, site.clock.step_s)
    begin_soil_step(footing.bed, step)
    deepest_m = -math.inf
    for wheel in range(CORNERS):
        sunk, radius_m = work.soil[wheel], footing.sph_radius_m or vehicle.tires[wheel].radius_m
        if footing.sph_radius_m:
            store(sunk.force_n, vector(footing.sph_loads[wheel]))
            store(sunk.moment_nm, vector(footing.sph_loads[wheel, 3:]))
        else:
            _press(footing, machine, wheel)
        square_m, upright_m = sinkage_m(
            footing, site, position(exchange, SPINDLE + wheel), wheel_axis(exchange, wheel), radius_m
        )
        sunk.sinkage_m, deepest_m = square_m, max(deepest_m, upright_m)
    watch_floor(footing, site, state.journey, step, deepest_m)
    if footing.bears_body:
        body = sink_body(footing.bed, BODY, vehicle.hull, state.wading, body, exchange, CHASSIS, step)
    return Contacts(tires, body)


@inline
def _press(footing: Soil, machine: WheeledMachine, wheel: int) -> None:
    vehicle, _, work, exchange, _ = machine
    tire, sunk, body, axis = vehicle.tires[wheel], work.soil[wheel], SPINDLE + wheel, wheel_axis(exchange, wheel)
    cylinder, spin_radps = tire.rigid if footing.rigid_tires else tire.flattening, angular_velocity(exchange, body)
    load = press_wheel(
        footing.bed, wheel, cylinder, position(exchange, body), axis, velocity(exchange, body), spin_radps
    )
    flexing_nm = 0.0 if footing.rigid_tires else tire.rolling_resistance * load.load_n * tire.radius_m
    store(sunk.force_n, load.force_n)
    store(sunk.moment_nm, along(load.moment_nm, -flexing_nm * math.tanh(dot(spin_radps, axis) / _FLEXING_RADPS), axis))
    sunk.deflection_m = load.deflection_m


@implements(contact_status, Soil)
def _contact_status(
    footing: Soil, contacts: Contacts, machine: WheeledMachine, site: Site, step: int, stored_j: float
) -> int:
    return contact_status(footing.rigid, contacts, machine, site, step, stored_j + soil_stored_j(footing))


@implements(solve_wheels, Soil)
def _solve_wheels(footing: Soil, contacts: Contacts, machine: WheeledMachine, step_s: float) -> None:
    work = machine.work
    for wheel in range(CORNERS):
        work.spin.other_nm[wheel] += dot(vector(work.soil[wheel].moment_nm), contacts.tires[wheel].axis)
    solve_wheels(footing.rigid, contacts, machine, step_s)
    for wheel in range(CORNERS):
        (force_n, moment_nm), sunk = wheel_load(work, wheel), work.soil[wheel]
        store(work.wheel_loads[wheel], (*add(force_n, vector(sunk.force_n)), *add(moment_nm, vector(sunk.moment_nm))))


@implements(record_tires, Soil)
def _record_tires(footing: Soil, contacts: Contacts, machine: WheeledMachine, site: Site, row: WheeledRow) -> None:
    record_tires(footing.rigid, contacts, machine, site, row)
    row.terrain_sinkage_fl_m = _record_tire(footing, contacts.tires[0], machine, site, 0, row.tire_fl)
    row.terrain_sinkage_fr_m = _record_tire(footing, contacts.tires[1], machine, site, 1, row.tire_fr)
    row.terrain_sinkage_rl_m = _record_tire(footing, contacts.tires[2], machine, site, 2, row.tire_rl)
    row.terrain_sinkage_rr_m = _record_tire(footing, contacts.tires[3], machine, site, 3, row.tire_rr)
    for wheel, touch in enumerate((row.contact_fl, row.contact_fr, row.contact_rl, row.contact_rr)):
        if norm(vector(machine.work.soil[wheel].force_n)) > 0.0:
            touch.class_id = max(touch.class_id, GROUND)


@subroutine
def _record_tire(footing: Soil, rigid: Contact, machine: WheeledMachine, site: Site, wheel: int, row: TireRow) -> float:
    """What differs from rigid ground. Returns its sinkage."""
    vehicle, exchange, sunk = machine.vehicle, machine.exchange, machine.work.soil[wheel]
    if footing.sph_radius_m:  # as in the published data, the slips are those of a level wheel
        lateral_mps = record_spindle(row, machine, wheel, footing.sph_radius_m)
        row.longitudinal_slip = row.slip_ratio
        row.slip_angle_rad = math.atan2(lateral_mps, max(abs(row.wheel_vx_mps), 1e-6))
        row.camber_angle_rad, row.deflection_m = 0.0, rigid.deflection_m if rigid.normal_n else 0.0
    elif rigid.normal_n == 0.0:  # its frame is then the surface's, and not the floor's
        tire, frictions = vehicle.tires[wheel], footing.rigid.frictions
        plane = plane_under(tire, mesh_of(site), (position(exchange, SPINDLE + wheel), rigid.axis))
        record_contact(row, tread_contact(tire, rigid.pressure, plane, frictions, exchange, wheel, site.clock.step_s))
    row.deflection_m = max(row.deflection_m, sunk.deflection_m)
    return max(sunk.sinkage_m - row.deflection_m, 0.0)
