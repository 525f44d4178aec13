"""Pneumatic tires on rigid ground."""

from collect_base.jit import implements
from collect_base.vectors import add, dot, store
from scenarios.health.endings import LARGEST_MISFIT_M
from scenarios.health.statuses import GAINED_ENERGY, MET_AN_EDGE, RUNNING
from scenarios.multibody.exchange import position
from scenarios.vehicles.running.checks import fits, wheel_misfit_m
from scenarios.vehicles.running.site import Site, is_inspected
from scenarios.vehicles.running.support import Frictions
from scenarios.vehicles.wheeled.columns import WheeledRow
from scenarios.vehicles.wheeled.layout import CORNERS, SPINDLE
from scenarios.vehicles.wheeled.step.checks import accounts_for_energy
from scenarios.vehicles.wheeled.step.footing import contact_status, find_contacts, record_tires, solve_wheels
from scenarios.vehicles.wheeled.step.memory import WheeledMachine
from scenarios.vehicles.wheeled.step.recording import record_frictions, record_spindle
from scenarios.vehicles.wheeled.step.wheels import set_friction
from scenarios.vehicles.wheeled.tires.contact import (
    Contact,
    find_tire_contacts,
    record_contact,
    rolling_resistance_nm,
    tire_energy_j,
    tire_load,
)
from scenarios.vehicles.wheeled.tires.wheel_spin import solve_spin

type Contacts = tuple[Contact, ...]


@implements(find_contacts, Frictions)
def _find_contacts(footing: Frictions, machine: WheeledMachine, site: Site) -> Contacts:
    return find_tire_contacts(machine.vehicle.tires, site, footing, machine.exchange)


@implements(contact_status, Frictions)
def _contact_status(
    footing: Frictions, contacts: Contacts, machine: WheeledMachine, site: Site, step: int, stored_j: float
) -> int:
    vehicle, state, _, exchange, _ = machine
    for wheel in range(CORNERS):
        contact = contacts[wheel]
        stored_j += tire_energy_j(vehicle.tires[wheel], contact, state.spin.shear_m[wheel])
        # A tire that is suddenly this much deeper in the ground was in it before, and did not feel it.
        if contact.deflection_m - state.deflections_m[wheel] > LARGEST_MISFIT_M:
            return MET_AN_EDGE
        state.deflections_m[wheel] = contact.deflection_m
    explained = accounts_for_energy(machine, stored_j, site.clock.step_s)
    if not explained or is_inspected(site.clock, step):  # where the ground is the cause, that is the more useful reason
        for wheel in range(CORNERS):
            contact, radius_m = contacts[wheel], vehicle.tires[wheel].radius_m
            centre_m = position(exchange, SPINDLE + wheel)
            felt_m = add(centre_m, contact.arm_m)
            if not fits(state.margins, wheel_misfit_m(site, centre_m, contact.axis, radius_m, felt_m, contact.up)):
                return MET_AN_EDGE
    return RUNNING if explained else GAINED_ENERGY


@implements(solve_wheels, Frictions)
def _solve_wheels(footing: Frictions, contacts: Contacts, machine: WheeledMachine, step_s: float) -> None:
    vehicle, state, work, _, _ = machine
    shear_n = state.spin.shear_n
    for wheel in range(CORNERS):
        tire, contact = vehicle.tires[wheel], contacts[wheel]
        work.spin.other_nm[wheel] += dot(tire_load(tire, contact, 0.0, shear_n[wheel, 1], 0.0)[1], contact.axis)
        set_friction(machine, wheel, rolling_resistance_nm(tire, contact, shear_n[wheel, 0]))
    solve_spin(vehicle.driveline, state.spin, work.spin, contacts, step_s)
    for wheel in range(CORNERS):
        resisting_nm = (1.0 - work.spin.brake_share[wheel]) * state.spin.friction_nm[wheel]
        force_n, moment_nm = tire_load(
            vehicle.tires[wheel], contacts[wheel], shear_n[wheel, 0], shear_n[wheel, 1], resisting_nm
        )
        store(work.wheel_loads[wheel], (*force_n, *moment_nm))


@implements(record_tires, Frictions)
def _record_tires(footing: Frictions, contacts: Contacts, machine: WheeledMachine, row: WheeledRow) -> None:
    for wheel, tire in enumerate((row.tire_fl, row.tire_fr, row.tire_rl, row.tire_rr)):
        record_spindle(tire, machine, wheel, machine.vehicle.tires[wheel].radius_m)
        record_contact(tire, contacts[wheel])
    record_frictions(row, contacts[0].friction, contacts[1].friction, contacts[2].friction, contacts[3].friction)
