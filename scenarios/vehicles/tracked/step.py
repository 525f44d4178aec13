"""The kernel that drives the M113: it sets the loads and has the stepper integrate them, step after step."""

from collect_base.jit import inline, kernel
from collect_base.records import Parameters, Scratch, State
from collect_base.types import Floats, Structured
from collect_base.vectors import Vector, vector
from scenarios.health.statuses import GAINED_ENERGY, MET_AN_EDGE, RUNNING
from scenarios.multibody.exchange import Exchange, clear_loads, integrate, point_state
from scenarios.multibody.watch import (
    Ledger,
    Watch,
    energy_is_explained,
    moving_energy_j,
    new_watch,
    turning_energy_j,
)
from scenarios.vehicles.running.beginning import begin_step
from scenarios.vehicles.running.checks import Margins
from scenarios.vehicles.running.core_world import Machine
from scenarios.vehicles.running.journey import Journey
from scenarios.vehicles.running.recording import chassis_of, record_chassis, record_travel
from scenarios.vehicles.running.site import Site, is_inspected, is_recorded
from scenarios.vehicles.running.support import Frictions, RigidSurfaces
from scenarios.vehicles.tracked.columns import M113Row
from scenarios.vehicles.tracked.drive import Brakes, Drive, DriveWork, apply_drive, engine_speed_radps, new_drive
from scenarios.vehicles.tracked.ground_contact import (
    Contacts,
    Pads,
    Track,
    apply_ground_contact,
    band_fits,
    new_track,
    pad_energy_j,
)
from scenarios.vehicles.tracked.model import DRIVESHAFT, FIRST_ARM, HULL, SIDES, Model
from scenarios.vehicles.tracked.parameters import GEAR_RATIO, Losses
from scenarios.vehicles.tracked.running_gear import Band, BandWork, RunningGear, apply_running_gear, new_running_gear


class VehicleParameters(Parameters):
    """`origin_m` is the chassis reference frame's, seen from the centre of mass."""

    origin_m: Floats
    design_z_m: Floats
    running_gear: RunningGear
    track: Track
    drive: Drive
    watch: Watch


class VehicleState(State):
    band: Band
    pads: Pads = Pads()
    brakes: Brakes = Brakes()
    ledger: Ledger = Ledger()
    margins: Margins = Margins()
    journey: Journey = Journey()


class VehicleWork(Scratch):
    band: BandWork = BandWork()
    contacts: Contacts = Contacts()
    drive: DriveWork = DriveWork()


type TrackedMachine = Machine[VehicleParameters, VehicleState, VehicleWork]


def new_vehicle(model: Model, losses: Losses, step_s: float) -> VehicleParameters:
    return VehicleParameters(
        origin_m=model.origin_m,
        design_z_m=model.wheel_centres_m[:, 2],
        running_gear=new_running_gear(model),
        track=new_track(model, losses),
        drive=new_drive(model, losses, step_s),
        watch=new_watch(model.bodies, model.ties),
    )


@kernel
def take_steps(
    first: int,
    commands: Floats,
    only_look: bool,
    rows: Structured,
    machine: TrackedMachine,
    site: Site,
    surfaces: RigidSurfaces,
) -> tuple[int, int, int]:
    """As `CoreWorld` describes."""
    taken = 0
    for step in range(first, first + len(commands)):
        given, origin_m = (*vector(commands[step - first]), 0.0), vector(machine.vehicle.origin_m)
        chosen, status = begin_step(site, machine.state, machine.vehicle.watch, machine.exchange, origin_m, step, given)
        command = chosen[:3]
        if status == RUNNING:
            stored_j = _apply_forces(machine, site, surfaces.frictions, command)
            status = _contact_status(machine, site, step, stored_j)
        if status == RUNNING and (only_look or is_recorded(site.clock, step)):
            _record(rows[taken], command, machine.vehicle, machine.exchange)
            _record_frictions(rows[taken], machine.work.contacts.frictions)
            taken += 1
        if status != RUNNING or only_look or not integrate(machine.call):
            return step, taken, status
    return first + len(commands), taken, RUNNING


@inline
def _apply_forces(machine: TrackedMachine, site: Site, frictions: Frictions, command: Vector) -> float:
    """Returns the energy in its springs and pads."""
    vehicle, state, work, exchange, _ = machine
    clear_loads(exchange)
    stored_j = apply_running_gear(vehicle.running_gear, state.band, work.band, exchange, site.clock.step_s)
    apply_ground_contact(vehicle.track, state.pads, work.contacts, site, frictions, exchange)
    apply_drive(vehicle.drive, state.brakes, work.drive, exchange, work.contacts.thrust_n, command)
    return stored_j + pad_energy_j(work.contacts)


@inline
def _contact_status(machine: TrackedMachine, site: Site, step: int, stored_j: float) -> int:
    vehicle, state, work, exchange, _ = machine
    explained = _accounts_for_energy(vehicle, state.ledger, exchange, stored_j, site.clock.step_s)
    inspected = not explained or is_inspected(site.clock, step)
    if inspected and not band_fits(vehicle.track, state.margins, work.contacts, site, exchange):
        return MET_AN_EDGE
    return RUNNING if explained else GAINED_ENERGY


@inline
def _accounts_for_energy(
    vehicle: VehicleParameters, ledger: Ledger, exchange: Exchange, stored_j: float, step_s: float
) -> bool:
    speeds_radps = exchange.shaft_speeds_radps
    energy_j = stored_j + moving_energy_j(vehicle.watch, exchange) + turning_energy_j(vehicle.watch, exchange, HULL)
    for side in range(SIDES):
        for other in range(SIDES):
            energy_j += vehicle.drive.inertia_kgm2[side, other] * speeds_radps[side] * speeds_radps[other] / 2
    supply_w = exchange.shaft_torques_nm[DRIVESHAFT] * speeds_radps[DRIVESHAFT]
    return energy_is_explained(vehicle.watch, ledger, energy_j, supply_w * step_s)


@inline
def _record(row: M113Row, command: Vector, vehicle: VehicleParameters, exchange: Exchange) -> None:
    chassis = chassis_of(exchange, HULL, vector(vehicle.origin_m))
    record_chassis(row, command, chassis)
    row.applied_steering, row.applied_throttle, row.applied_braking = command
    row.left_sprocket_speed_radps = exchange.shaft_speeds_radps[0]
    row.right_sprocket_speed_radps = exchange.shaft_speeds_radps[1]
    row.gear, row.engine_speed_radps = 1, engine_speed_radps(exchange)
    row.driveshaft_torque_nm = exchange.shaft_torques_nm[DRIVESHAFT]
    row.engine_torque_nm = GEAR_RATIO * row.driveshaft_torque_nm
    left = row.suspension_l1, row.suspension_l2, row.suspension_l3, row.suspension_l4, row.suspension_l5
    right = row.suspension_r1, row.suspension_r2, row.suspension_r3, row.suspension_r4, row.suspension_r5
    for wheel, travel in enumerate(left + right):
        centre_m, centre_mps = point_state(exchange, FIRST_ARM + wheel, vector(vehicle.track.wheel_centres_m[wheel]))
        record_travel(travel, chassis, centre_m, centre_mps, vehicle.design_z_m[wheel])


@inline
def _record_frictions(row: M113Row, under: Floats) -> None:
    row.terrain_friction_l1, row.terrain_friction_r1 = under[0], under[5]
    row.terrain_friction_l2, row.terrain_friction_r2 = under[1], under[6]
    row.terrain_friction_l3, row.terrain_friction_r3 = under[2], under[7]
    row.terrain_friction_l4, row.terrain_friction_r4 = under[3], under[8]
    row.terrain_friction_l5, row.terrain_friction_r5 = under[4], under[9]
