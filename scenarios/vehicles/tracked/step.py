"""The M113's step, stage by stage."""

from typing import Any

from collect_base.jit import inline, kernel
from collect_base.types import Floats, Structured
from collect_base.vectors import store, vector
from scenarios.health.statuses import GAINED_ENERGY, RUNNING, WAS_PIERCED
from scenarios.multibody.exchange import clear_loads, integrate
from scenarios.multibody.watch import (
    energy_is_explained,
    moving_energy_j,
    turning_energy_j,
)
from scenarios.vehicles.contact.body import BodyContact
from scenarios.vehicles.running.actuators import Command, actuate
from scenarios.vehicles.running.drag import apply_drag
from scenarios.vehicles.running.recording import chassis_of, record_body, record_chassis, record_controls, record_travel
from scenarios.vehicles.running.site import Site, is_recorded
from scenarios.vehicles.running.stages import begin_step, body_holds
from scenarios.vehicles.tracked.columns import M113Row
from scenarios.vehicles.tracked.drive import (
    Driven,
    drive_energy_j,
    turn_sprockets,
)
from scenarios.vehicles.tracked.footing import find_contacts, record_footing
from scenarios.vehicles.tracked.layout import HULL, PLACES, STATIONS
from scenarios.vehicles.tracked.memory import TrackedMachine
from scenarios.vehicles.tracked.running_gear import apply_running_gear
from scenarios.vehicles.tracked.shear import shear_bands


@kernel
def take_steps(
    first: int,
    commands: Floats,
    only_look: bool,
    rows: Structured,
    machine: TrackedMachine,
    site: Site,
    footing: Any,
) -> tuple[int, int, int]:
    """As `CoreWorld` describes."""
    vehicle, state, work, exchange, call = machine
    step_s, taken = site.clock.step_s, 0
    for step in range(first, first + len(commands)):
        given = commands[step - first]
        command, status = begin_step(site, state, vehicle.watch, exchange, vector(vehicle.origin_m), step, given)
        if status != RUNNING:
            return step, taken, status

        # Actuators
        actuate(vehicle.actuators, state.applied, command, step, step_s)

        # Springs, which also place the pulleys, and contact
        clear_loads(exchange)
        stored_j = apply_running_gear(vehicle.running_gear, state.band, work.pulleys, exchange, step_s)
        band_j, body = find_contacts(footing, machine, site, step)

        # Forces
        stored_j += band_j + body.stored_j + drive_energy_j(vehicle.drive, state)
        apply_drag(vehicle.drag_area_m2, exchange, HULL)
        shear_bands(vehicle.pads, state.shear, work.touch, work.pulleys, state.sprockets_radps, exchange, step_s)
        thrust_n = work.touch.thrust_n
        driven = turn_sprockets(vehicle.drive, state, work.drive, state.applied, thrust_n, step * step_s, step_s)

        # Checks
        status = _status(machine, site, step, body, stored_j, driven.power.engine_nm * driven.power.engine_radps)
        if status != RUNNING:
            return step, taken, status

        # Recording
        if only_look or is_recorded(site.clock, step):
            _record(rows[taken], machine, command, driven, body)
            record_footing(footing, machine, site, rows[taken])
            taken += 1

        # Integration
        if only_look or not integrate(call):
            return step, taken, RUNNING
        store(state.sprockets_radps, driven.sprockets_radps)
    return first + len(commands), taken, RUNNING


@inline
def _status(machine: TrackedMachine, site: Site, step: int, body: BodyContact, stored_j: float, engine_w: float) -> int:
    vehicle, state, work, exchange, _ = machine
    if work.touch.pierced or not body_holds(site, state, exchange, vector(vehicle.origin_m), step, body):
        return WAS_PIERCED
    energy_j = stored_j + moving_energy_j(vehicle.watch, exchange) + turning_energy_j(vehicle.watch, exchange, HULL)
    explained = energy_is_explained(vehicle.watch, state.ledger, energy_j, engine_w * site.clock.step_s)
    return RUNNING if explained else GAINED_ENERGY


@inline
def _record(row: M113Row, machine: TrackedMachine, command: Command, driven: Driven, body: BodyContact) -> None:
    vehicle, state, work, exchange, _ = machine
    chassis = chassis_of(exchange, HULL, vector(vehicle.origin_m))
    record_chassis(row, command[:3], chassis)
    record_controls(row, command, state.applied, state.gears, driven.power, driven.driveshaft_nm)
    row.engine_speed_radps = abs(row.engine_speed_radps)  # as Chrono's simple engine has it, when it rolls back
    row.left_sprocket_speed_radps, row.right_sprocket_speed_radps = state.sprockets_radps[0], state.sprockets_radps[1]
    left = row.suspension_l1, row.suspension_l2, row.suspension_l3, row.suspension_l4, row.suspension_l5
    right = row.suspension_r1, row.suspension_r2, row.suspension_r3, row.suspension_r4, row.suspension_r5
    for wheel, travel in enumerate(left + right):
        side, pulley = wheel // STATIONS, 1 + wheel % STATIONS
        centre_m, centre_mps = (
            vector(work.pulleys.centres_m[side, pulley]),
            vector(work.pulleys.centres_mps[side, pulley]),
        )
        record_travel(travel, chassis, centre_m, centre_mps, vehicle.design_z_m[wheel])
    for side, track in enumerate((row.contact_left, row.contact_right)):
        track.class_id, track.thrust_n, track.load_n = work.touch.classes[side], work.touch.thrust_n[side], 0.0
        for place in range(PLACES):
            track.load_n += work.touch.grips[side * PLACES + place].load_n
    record_body(row.contact_body, body, chassis[1], vector(vehicle.origin_m))
