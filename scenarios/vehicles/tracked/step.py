"""The M113's step, stage by stage."""

from collect_base.jit import inline, kernel
from collect_base.records import Parameters, Scratch
from collect_base.types import Floats, Structured
from collect_base.vectors import store, vector
from scenarios.health.statuses import GAINED_ENERGY, RUNNING, WAS_PIERCED
from scenarios.multibody.exchange import clear_loads, integrate
from scenarios.multibody.watch import (
    Ledger,
    Watch,
    energy_is_explained,
    moving_energy_j,
    new_watch,
    turning_energy_j,
)
from scenarios.vehicles.contact.body import BodyContact, BodyWork, Scraping, touch_body
from scenarios.vehicles.contact.hull import Hull
from scenarios.vehicles.running.actuators import Actuators, Applied, Command, actuate, new_actuators
from scenarios.vehicles.running.checks import Margins
from scenarios.vehicles.running.core_world import Machine
from scenarios.vehicles.running.drag import apply_drag
from scenarios.vehicles.running.journey import Journey
from scenarios.vehicles.running.recording import chassis_of, record_body, record_chassis, record_controls, record_travel
from scenarios.vehicles.running.site import Site, is_recorded, mesh_of
from scenarios.vehicles.running.stages import begin_step, body_holds
from scenarios.vehicles.running.support import Frictions, RigidSurfaces, friction_at
from scenarios.vehicles.tracked.band_contact import BandShape, BandSides, BandTouch, new_band_shape, press_bands
from scenarios.vehicles.tracked.columns import M113Row
from scenarios.vehicles.tracked.drive import (
    Drive,
    Driven,
    DriveState,
    DriveWork,
    drive_energy_j,
    new_drive,
    turn_sprockets,
)
from scenarios.vehicles.tracked.layout import HULL, PLACES, STATIONS
from scenarios.vehicles.tracked.model import Model
from scenarios.vehicles.tracked.parameters import Build
from scenarios.vehicles.tracked.running_gear import Band, Pulleys, RunningGear, apply_running_gear, new_running_gear
from scenarios.vehicles.tracked.shear import Pads, Shear, new_pads, shear_bands


class VehicleParameters(Parameters):
    """`origin_m` is the chassis reference frame's, seen from the centre of mass."""

    origin_m: Floats
    design_z_m: Floats
    drag_area_m2: float
    actuators: Actuators
    running_gear: RunningGear
    band: BandShape
    pads: Pads
    drive: Drive
    hull: Hull = Hull()
    watch: Watch


class VehicleState(DriveState):
    band: Band
    applied: Applied = Applied()
    sides: BandSides = BandSides()
    shear: Shear = Shear()
    scraping: Scraping = Scraping()
    ledger: Ledger = Ledger()
    margins: Margins = Margins()
    journey: Journey = Journey()


class VehicleWork(Scratch):
    pulleys: Pulleys = Pulleys()
    touch: BandTouch = BandTouch()
    body: BodyWork = BodyWork()
    drive: DriveWork = DriveWork()


type TrackedMachine = Machine[VehicleParameters, VehicleState, VehicleWork]


def new_vehicle(model: Model, build: Build, step_s: float) -> VehicleParameters:
    return VehicleParameters(
        origin_m=model.origin_m,
        design_z_m=model.wheel_centres_m[:, 2],
        drag_area_m2=build.variant.drag_area_m2,
        actuators=new_actuators(build.actuation, step_s),
        running_gear=new_running_gear(model, build.variant),
        band=new_band_shape(model.parts, build.variant.tension_n, step_s),
        pads=new_pads(model.parts, build, step_s),
        drive=new_drive(model.parts, build, model.weight_n),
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
        band_j, body = _find_contacts(machine, site, surfaces)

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
            _record_frictions(rows[taken], surfaces.frictions, work.pulleys.centres_m)
            taken += 1

        # Integration
        if only_look or not integrate(call):
            return step, taken, RUNNING
        store(state.sprockets_radps, driven.sprockets_radps)
    return first + len(commands), taken, RUNNING


@inline
def _find_contacts(machine: TrackedMachine, site: Site, surfaces: RigidSurfaces) -> tuple[float, BodyContact]:
    """The energy in the bands, and the hull's contact."""
    (vehicle, state, work, exchange, _), mesh, step_s = machine, mesh_of(site), site.clock.step_s
    band_j = press_bands(
        vehicle.band, state.sides, work.touch, work.pulleys, state.sprockets_radps, mesh, surfaces, exchange, step_s
    )
    return band_j, touch_body(vehicle.hull, state.scraping, work.body, mesh, surfaces, exchange, HULL, step_s)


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


@inline
def _record_frictions(row: M113Row, frictions: Frictions, centres_m: Floats) -> None:
    row.terrain_friction_l1, row.terrain_friction_r1 = _under(frictions, centres_m, 1)
    row.terrain_friction_l2, row.terrain_friction_r2 = _under(frictions, centres_m, 2)
    row.terrain_friction_l3, row.terrain_friction_r3 = _under(frictions, centres_m, 3)
    row.terrain_friction_l4, row.terrain_friction_r4 = _under(frictions, centres_m, 4)
    row.terrain_friction_l5, row.terrain_friction_r5 = _under(frictions, centres_m, 5)


@inline
def _under(frictions: Frictions, centres_m: Floats, pulley: int) -> tuple[float, float]:
    return friction_at(frictions, vector(centres_m[0, pulley])), friction_at(frictions, vector(centres_m[1, pulley]))
