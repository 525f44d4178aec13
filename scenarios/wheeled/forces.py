"""The kernel that drives a wheeled vehicle: it sets the loads and has Chrono integrate them, step after step."""

from collect_base.jit import inline, kernel
from collect_base.types import Floats, Structured
from collect_base.vectors import ZERO, Vector, Y, clamp, dot, rotate, scale, store, vector
from scenarios.health.statuses import GAINED_ENERGY, RUNNING
from scenarios.multibody.exchange import (
    Exchange,
    StepCall,
    add_load,
    advance,
    angular_velocity,
    clear_loads,
    move_motor,
    position,
    rotation,
    velocity,
)
from scenarios.vehicles.course import Course, is_recorded
from scenarios.vehicles.recording import chassis_of, record_chassis
from scenarios.wheeled.antiroll import apply_bars
from scenarios.wheeled.checks import accounts_for_energy, idler_gap_m, pose_status, tires_status
from scenarios.wheeled.columns import WheeledRow
from scenarios.wheeled.drive import Drive, apply_drive, driveshaft_nm
from scenarios.wheeled.layout import CHASSIS, CORNERS, REVERSE, SPINDLE, STEERING
from scenarios.wheeled.recording import record_corner, record_wheel
from scenarios.wheeled.suspension import apply_suspension
from scenarios.wheeled.tire import (
    Contact,
    find_contacts,
    record_contact,
    tire_load,
    wheel_axis,
)
from scenarios.wheeled.vehicle import Vehicle, VehicleState, VehicleWork
from scenarios.wheeled.wheel_spin import solve_brakes_only, solve_spin

# Not an end: the caller must put Chrono's gearbox in the state's gear and take the step itself.
SHIFTED = -1


@kernel
def take_steps(
    first: int,
    commands: Floats,
    only_look: bool,
    rows: Structured,
    vehicle: Vehicle,
    state: VehicleState,
    work: VehicleWork,
    course: Course,
    heights_m: Floats,
    frictions: Floats,
    exchange: Exchange,
    call: StepCall,
) -> tuple[int, int, int]:
    """As `CoreWorld` describes. The status may be SHIFTED. A command may have a fourth value, for reverse."""
    taken = 0
    for step in range(first, first + len(commands)):
        command, recording = vector(commands[step - first]), only_look or is_recorded(course, step)
        reverse = commands.shape[1] > 3 and commands[step - first, 3] >= 0.5
        status = _set_loads(
            step, command, reverse, recording, rows[taken], vehicle, state, work, course, heights_m, frictions, exchange
        )
        taken += recording and status in (RUNNING, SHIFTED)
        if status != RUNNING or only_look or not advance(call):
            return step, taken, status
    return first + len(commands), taken, RUNNING


@inline
def _set_loads(
    step: int,
    command: Vector,
    reverse: bool,
    recording: bool,
    row: WheeledRow,
    vehicle: Vehicle,
    state: VehicleState,
    work: VehicleWork,
    course: Course,
    heights_m: Floats,
    frictions: Floats,
    exchange: Exchange,
) -> int:
    status = pose_status(step, vehicle, state, course, heights_m, exchange)
    if status != RUNNING:
        return status
    (steering, throttle, braking), step_s, last_gear = command, course.step_s, state.gear
    _steer(vehicle, state, exchange, steering, step_s)
    clear_loads(exchange)
    springs_j = apply_suspension(vehicle.suspension, exchange)
    springs_j += apply_bars(vehicle.bars, state.bar_damping_nm, exchange, step_s)
    drive = apply_drive(vehicle, state, work, exchange, throttle, reverse, step * step_s, step_s)

    if vehicle.on_soil:
        if not accounts_for_energy(vehicle, state, work, exchange, last_gear, springs_j, step_s):
            return GAINED_ENERGY
        _solve_wheels_on_soil(vehicle, state, work, exchange, braking, step_s)
        _record_frictions(row, frictions[0, 0], frictions[0, 0], frictions[0, 0], frictions[0, 0])
    else:
        contacts = find_contacts(vehicle.tires, course, heights_m, frictions, exchange)
        status = tires_status(step, vehicle, state, work, course, heights_m, exchange, contacts, last_gear, springs_j)
        if status != RUNNING:
            return status
        _solve_tires(vehicle, state, work, exchange, contacts, braking, step_s)
        if recording:
            for wheel, tire in enumerate((row.tire_fl, row.tire_fr, row.tire_rl, row.tire_rr)):
                record_contact(tire, contacts[wheel])
            _record_frictions(
                row, contacts[0].friction, contacts[1].friction, contacts[2].friction, contacts[3].friction
            )

    for wheel in range(CORNERS):
        force_n, moment_nm = _wheel_load(work, wheel)
        add_load(exchange, SPINDLE + wheel, force_n, moment_nm)
        add_load(exchange, SPINDLE + wheel, ZERO, scale(state.spin.brake_nm[wheel], wheel_axis(exchange, wheel)))
        reaction_nm = scale(-state.spin.brake_nm[wheel], _brake_axis(vehicle, exchange, wheel))
        add_load(exchange, vehicle.brake_bodies[wheel], ZERO, reaction_nm)
    if recording:
        _record(row, command, drive, vehicle, state, work, exchange)
        row.driver_reverse, row.driveshaft_torque_nm = reverse, driveshaft_nm(vehicle, state, drive, step_s)
    return SHIFTED if state.gear != last_gear and vehicle.powertrain.has_converter else RUNNING


@inline
def _steer(vehicle: Vehicle, state: VehicleState, exchange: Exchange, steering: float, step_s: float) -> None:
    last = state.steering * vehicle.steering.lock
    state.steering += clamp(steering - state.steering, vehicle.steering.fastest_per_s * step_s)
    move_motor(exchange, STEERING, last, state.steering * vehicle.steering.lock, step_s)


@inline
def _brake_axis(vehicle: Vehicle, exchange: Exchange, wheel: int) -> Vector:
    """Of the half of the brake that does not turn."""
    return rotate(rotation(exchange, CHASSIS if vehicle.brakes_inboard[wheel] else SPINDLE + wheel), Y)


@inline
def _braked_radps(vehicle: Vehicle, work: VehicleWork, exchange: Exchange, wheel: int) -> float:
    held_radps = angular_velocity(exchange, vehicle.brake_bodies[wheel])
    return work.wheels_radps[wheel] - dot(held_radps, _brake_axis(vehicle, exchange, wheel))


@inline
def _solve_tires(
    vehicle: Vehicle,
    state: VehicleState,
    work: VehicleWork,
    exchange: Exchange,
    contacts: tuple[Contact, ...],
    braking: float,
    step_s: float,
) -> None:
    shear_n = state.spin.shear_n
    for wheel in range(CORNERS):
        tire, contact = vehicle.tires[wheel], contacts[wheel]
        work.spin.other_nm[wheel] += dot(tire_load(tire, contact, 0.0, shear_n[wheel, 1])[1], contact.axis)
        work.spin.relative_radps[wheel] = _braked_radps(vehicle, work, exchange, wheel)
    solve_spin(vehicle.driveline, state.spin, work.spin, contacts, state.gear, braking, step_s)
    for wheel in range(CORNERS):
        force_n, moment_nm = tire_load(vehicle.tires[wheel], contacts[wheel], shear_n[wheel, 0], shear_n[wheel, 1])
        store(work.wheel_loads[wheel], (*force_n, *moment_nm))


@inline
def _solve_wheels_on_soil(
    vehicle: Vehicle, state: VehicleState, work: VehicleWork, exchange: Exchange, braking: float, step_s: float
) -> None:
    for wheel in range(CORNERS):
        work.spin.other_nm[wheel] += dot(_wheel_load(work, wheel)[1], wheel_axis(exchange, wheel))
        work.spin.relative_radps[wheel] = _braked_radps(vehicle, work, exchange, wheel)
    solve_brakes_only(vehicle.driveline, state.spin, work.spin, state.gear, braking, step_s)


@inline
def _record(
    row: WheeledRow,
    command: Vector,
    drive: Drive,
    vehicle: Vehicle,
    state: VehicleState,
    work: VehicleWork,
    exchange: Exchange,
) -> None:
    chassis = chassis_of(exchange, CHASSIS, vector(vehicle.origin_m))
    record_chassis(row, command, chassis)
    tires = row.tire_fl, row.tire_fr, row.tire_rl, row.tire_rr
    corners = row.suspension_fl, row.suspension_fr, row.suspension_rl, row.suspension_rr
    for wheel in range(CORNERS):
        axis, load = wheel_axis(exchange, wheel), _wheel_load(work, wheel)
        centre_m, centre_mps = position(exchange, SPINDLE + wheel), velocity(exchange, SPINDLE + wheel)
        radius_m = vehicle.rigid_radius_m if vehicle.on_soil else vehicle.tires[wheel].radius_m
        record_wheel(tires[wheel], axis, centre_mps, work.wheels_radps[wheel], radius_m, load, vehicle.on_soil)
        record_corner(corners[wheel], chassis, axis, centre_m, centre_mps, vehicle.suspension.design_z_m[wheel])
    row.gear = -1 if state.gear == REVERSE else state.gear + 1
    row.engine_speed_radps, row.engine_torque_nm = drive.engine_radps, drive.engine_nm
    state.largest_idler_gap_m = max(state.largest_idler_gap_m, idler_gap_m(vehicle.steering, exchange))


@inline
def _record_frictions(row: WheeledRow, fl: float, fr: float, rl: float, rr: float) -> None:
    row.terrain_friction_fl, row.terrain_friction_fr, row.terrain_friction_rl, row.terrain_friction_rr = fl, fr, rl, rr


@inline
def _wheel_load(work: VehicleWork, wheel: int) -> tuple[Vector, Vector]:
    return vector(work.wheel_loads[wheel, :3]), vector(work.wheel_loads[wheel, 3:])
