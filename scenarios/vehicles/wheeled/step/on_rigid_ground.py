"""Pneumatic tires and a body, on rigid ground and its obstacles."""

from typing import NamedTuple

from collect_base.jit import implements, inline
from collect_base.vectors import dot, store, vector
from scenarios.health.statuses import GAINED_ENERGY, RUNNING, WAS_PIERCED
from scenarios.multibody.exchange import angular_velocity, position, rotation, velocity
from scenarios.vehicles.contact.body import BodyContact, touch_body
from scenarios.vehicles.contact.envelope import Wheel
from scenarios.vehicles.contact.wheel import Plane, find_pressure, plane_under
from scenarios.vehicles.running.recording import record_body
from scenarios.vehicles.running.site import Site, mesh_of
from scenarios.vehicles.running.stages import body_holds
from scenarios.vehicles.running.support import RigidSurfaces
from scenarios.vehicles.wheeled.columns import WheeledRow
from scenarios.vehicles.wheeled.layout import CHASSIS, CORNERS, SPINDLE
from scenarios.vehicles.wheeled.step.checks import accounts_for_energy, steering_strain_n
from scenarios.vehicles.wheeled.step.footing import contact_status, find_contacts, record_tires, solve_wheels
from scenarios.vehicles.wheeled.step.memory import WheeledMachine
from scenarios.vehicles.wheeled.step.recording import record_frictions, record_spindle
from scenarios.vehicles.wheeled.step.wheels import set_friction
from scenarios.vehicles.wheeled.tires.contact import (
    Contact,
    record_contact,
    rolling_resistance_nm,
    tire_energy_j,
    tire_load,
    tread_contact,
    wheel_axis,
)
from scenarios.vehicles.wheeled.tires.wheel_spin import solve_spin
from terrain.nearest import Mesh


class Contacts(NamedTuple):
    tires: tuple[Contact, ...]
    body: BodyContact


@implements(find_contacts, RigidSurfaces)
def _find_contacts(footing: RigidSurfaces, machine: WheeledMachine, site: Site, step: int) -> Contacts:
    return rigid_contacts(footing, machine, mesh_of(site), site.clock.step_s)


@inline
def rigid_contacts(footing: RigidSurfaces, machine: WheeledMachine, mesh: Mesh, step_s: float) -> Contacts:
    """Each plane is a long chain of roots and divisions. Back to back, the processor works on several at once."""
    vehicle, state, work, exchange, _ = machine
    planes = (
        plane_under(vehicle.tires[0], mesh, _wheel(machine, 0)),
        plane_under(vehicle.tires[1], mesh, _wheel(machine, 1)),
        plane_under(vehicle.tires[2], mesh, _wheel(machine, 2)),
        plane_under(vehicle.tires[3], mesh, _wheel(machine, 3)),
    )
    tires = (
        _contact(footing, machine, mesh, step_s, planes[0], 0),
        _contact(footing, machine, mesh, step_s, planes[1], 1),
        _contact(footing, machine, mesh, step_s, planes[2], 2),
        _contact(footing, machine, mesh, step_s, planes[3], 3),
    )
    body = touch_body(vehicle.hull, state.scraping, work.body, mesh, footing, exchange, CHASSIS, step_s)
    return Contacts(tires, body)


@inline
def _wheel(machine: WheeledMachine, wheel: int) -> Wheel:
    return position(machine.exchange, SPINDLE + wheel), wheel_axis(machine.exchange, wheel)


@inline
def _contact(
    footing: RigidSurfaces, machine: WheeledMachine, mesh: Mesh, step_s: float, plane: Plane, wheel: int
) -> Contact:
    vehicle, state, work, exchange, _ = machine
    tire, motion = (
        vehicle.tires[wheel],
        (velocity(exchange, SPINDLE + wheel), angular_velocity(exchange, SPINDLE + wheel)),
    )
    pressure = find_pressure(
        tire,
        work.tires,
        state.sidewalls[wheel],
        wheel,
        _wheel(machine, wheel),
        plane,
        motion,
        mesh,
        footing,
        step_s,
    )
    return tread_contact(tire, pressure, plane, footing.frictions, exchange, wheel, step_s)


@implements(contact_status, RigidSurfaces)
def _contact_status(
    footing: RigidSurfaces, contacts: Contacts, machine: WheeledMachine, site: Site, step: int, stored_j: float
) -> int:
    (vehicle, state, _, exchange, _), strain_n = machine, 0.0
    if not body_holds(site, state, exchange, vector(vehicle.origin_m), step, contacts.body):
        return WAS_PIERCED
    for wheel in range(CORNERS):
        contact = contacts.tires[wheel]
        stored_j += tire_energy_j(vehicle.tires[wheel], contact, state.spin.shear_m[wheel])
        strain_n += steering_strain_n(contact.pressure.force_n, contact.pressure.moment_nm)
    explained = accounts_for_energy(machine, stored_j + contacts.body.stored_j, strain_n, site.clock.step_s)
    return RUNNING if explained else GAINED_ENERGY


@implements(solve_wheels, RigidSurfaces)
def _solve_wheels(footing: RigidSurfaces, contacts: Contacts, machine: WheeledMachine, step_s: float) -> None:
    vehicle, state, work, _, _ = machine
    shear_n = state.spin.shear_n
    for wheel in range(CORNERS):
        tire, contact = vehicle.tires[wheel], contacts.tires[wheel]
        work.spin.other_nm[wheel] += dot(tire_load(tire, contact, 0.0, shear_n[wheel, 1], 0.0)[1], contact.axis)
        set_friction(machine, wheel, rolling_resistance_nm(tire, contact, shear_n[wheel, 0]))
    solve_spin(vehicle.driveline, state.spin, work.spin, contacts.tires, step_s)
    for wheel in range(CORNERS):
        resisting_nm = (1.0 - work.spin.brake_share[wheel]) * state.spin.friction_nm[wheel]
        force_n, moment_nm = tire_load(
            vehicle.tires[wheel], contacts.tires[wheel], shear_n[wheel, 0], shear_n[wheel, 1], resisting_nm
        )
        store(work.wheel_loads[wheel], (*force_n, *moment_nm))


@implements(record_tires, RigidSurfaces)
def _record_tires(
    footing: RigidSurfaces, contacts: Contacts, machine: WheeledMachine, site: Site, row: WheeledRow
) -> None:
    (vehicle, _, _, exchange, _), (tires, body) = machine, contacts
    for wheel, tire in enumerate((row.tire_fl, row.tire_fr, row.tire_rl, row.tire_rr)):
        record_spindle(tire, machine, wheel, vehicle.tires[wheel].radius_m)
        record_contact(tire, tires[wheel])
    record_frictions(row, tires[0].friction, tires[1].friction, tires[2].friction, tires[3].friction)
    for wheel, touch in enumerate((row.contact_fl, row.contact_fr, row.contact_rl, row.contact_rr)):
        touch.class_id, touch.rim_load_n = tires[wheel].pressure.touch_class, tires[wheel].pressure.rim_n
    record_body(row.contact_body, body, rotation(exchange, CHASSIS), vector(vehicle.origin_m))
