"""The kernel that drives a wheeled vehicle: it sets the loads and has the stepper integrate them, step after step."""

from collect_base.jit import inline, kernel
from collect_base.types import Floats, Structured
from collect_base.units import AIR_KGPM3
from collect_base.vectors import ZERO, Vector, Y, dot, norm, rotate, scale, store, vector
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
from scenarios.vehicles.actuators import Command, actuate
from scenarios.vehicles.course import Course, is_recorded
from scenarios.vehicles.recording import chassis_of, record_chassis
from scenarios.wheeled.antiroll import apply_bars
from scenarios.wheeled.checks import accounts_for_energy, idler_gap_m, pose_status, tires_status
from scenarios.wheeled.columns import WheeledRow
from scenarios.wheeled.drive import Drive, begin_drive, finish_drive
from scenarios.wheeled.layout import CHASSIS, CORNERS, REVERSE, SPINDLE, STEERING
from scenarios.wheeled.recording import record_corner, record_wheel
from scenarios.wheeled.suspension import apply_suspension
from scenarios.wheeled.tire import (
    Contact,
    find_contacts,
    record_contact,
    rolling_resistance_nm,
    tire_load,
    wheel_axis,
)
from scenarios.wheeled.vehicle import Vehicle, VehicleState, VehicleWork
from scenarios.wheeled.wheel_spin import solve_friction_only, solve_spin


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
    """As `CoreWorld` describes. A command may have a fourth value, for reverse."""
    taken = 0
    for step in range(first, first + len(commands)):
        given, recording = commands[step - first], only_look or is_recorded(course, step)
        command = given[0], given[1], given[2], given[3] if len(given) > 3 else 0.0
        status = _set_loads(
            step, command, recording, rows[taken], vehicle, state, work, course, heights_m, frictions, exchange
        )
        taken += recording and status == RUNNING
        if status != RUNNING or only_look or not advance(call):
            return step, taken, status
    return first + len(commands), taken, RUNNING


@inline
def _set_loads(
    step: int,
    command: Command,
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
    applied, step_s, lock = state.applied, course.step_s, vehicle.steering.lock
    last_steering = applied.steering
    actuate(vehicle.actuators, applied, command, step, step_s)
    move_motor(exchange, STEERING, last_steering * lock, applied.steering * lock, step_s)

    clear_loads(exchange)
    _apply_drag(vehicle, exchange)
    springs_j = apply_suspension(vehicle.suspension, exchange)
    springs_j += apply_bars(vehicle.bars, state.bar_damping_nm, exchange, step_s)
    drive = begin_drive(vehicle, state, work, exchange, applied.throttle, applied.reverse, step * step_s, step_s)

    if vehicle.on_soil:
        if not accounts_for_energy(vehicle, state, work, exchange, springs_j, step_s):
            return GAINED_ENERGY
        _solve_wheels_on_soil(vehicle, state, work, exchange, step_s)
        _record_frictions(row, frictions[0, 0], frictions[0, 0], frictions[0, 0], frictions[0, 0])
    else:
        contacts = find_contacts(vehicle.tires, course, heights_m, frictions, exchange)
        status = tires_status(step, vehicle, state, work, course, heights_m, exchange, contacts, springs_j)
        if status != RUNNING:
            return status
        _solve_tires(vehicle, state, work, exchange, contacts, step_s)
        if recording:
            for wheel, tire in enumerate((row.tire_fl, row.tire_fr, row.tire_rl, row.tire_rr)):
                record_contact(tire, contacts[wheel])
            _record_frictions(
                row, contacts[0].friction, contacts[1].friction, contacts[2].friction, contacts[3].friction
            )

    driveshaft_nm = finish_drive(vehicle, state, exchange, drive, step_s)
    _apply_wheel_loads(vehicle, state, work, exchange)
    if recording:
        _record(row, command, drive, vehicle, state, work, exchange)
        row.driveshaft_torque_nm = driveshaft_nm
    return RUNNING


@inline
def _apply_drag(vehicle: Vehicle, exchange: Exchange) -> None:
    """Of still air, at the chassis's centre of mass."""
    velocity_mps = velocity(exchange, CHASSIS)
    add_load(exchange, CHASSIS, scale(-AIR_KGPM3 * vehicle.drag_area_m2 * norm(velocity_mps) / 2, velocity_mps), ZERO)


@inline
def _brake_axis(vehicle: Vehicle, exchange: Exchange, wheel: int) -> Vector:
    """Of the half of the brake that does not turn."""
    return rotate(rotation(exchange, CHASSIS if vehicle.brakes_inboard[wheel] else SPINDLE + wheel), Y)


@inline
def _set_friction(
    vehicle: Vehicle, state: VehicleState, work: VehicleWork, exchange: Exchange, wheel: int, rolling_nm: float
) -> None:
    """The brake rubs on the body that holds it, and the rolling resistance on the ground."""
    brake_nm = state.applied.braking * vehicle.driveline.brake_capacity_nm[wheel]
    share = held_radps = 0.0
    if brake_nm > 0.0:
        share = brake_nm / (brake_nm + rolling_nm)
        held_radps = dot(angular_velocity(exchange, vehicle.brake_bodies[wheel]), _brake_axis(vehicle, exchange, wheel))
    work.spin.friction_limit_nm[wheel], work.spin.brake_share[wheel] = brake_nm + rolling_nm, share
    work.spin.rubbing_radps[wheel] = work.wheels_radps[wheel] - share * held_radps


@inline
def _solve_tires(
    vehicle: Vehicle,
    state: VehicleState,
    work: VehicleWork,
    exchange: Exchange,
    contacts: tuple[Contact, ...],
    step_s: float,
) -> None:
    shear_n = state.spin.shear_n
    for wheel in range(CORNERS):
        tire, contact = vehicle.tires[wheel], contacts[wheel]
        work.spin.other_nm[wheel] += dot(tire_load(tire, contact, 0.0, shear_n[wheel, 1], 0.0)[1], contact.axis)
        _set_friction(vehicle, state, work, exchange, wheel, rolling_resistance_nm(tire, contact, shear_n[wheel, 0]))
    solve_spin(vehicle.driveline, state.spin, work.spin, contacts, step_s)
    for wheel in range(CORNERS):
        resisting_nm = (1.0 - work.spin.brake_share[wheel]) * state.spin.friction_nm[wheel]
        force_n, moment_nm = tire_load(
            vehicle.tires[wheel], contacts[wheel], shear_n[wheel, 0], shear_n[wheel, 1], resisting_nm
        )
        store(work.wheel_loads[wheel], (*force_n, *moment_nm))


@inline
def _solve_wheels_on_soil(
    vehicle: Vehicle, state: VehicleState, work: VehicleWork, exchange: Exchange, step_s: float
) -> None:
    for wheel in range(CORNERS):
        work.spin.other_nm[wheel] += dot(_wheel_load(work, wheel)[1], wheel_axis(exchange, wheel))
        _set_friction(vehicle, state, work, exchange, wheel, 0.0)
    solve_friction_only(vehicle.driveline, state.spin, work.spin, step_s)


@inline
def _apply_wheel_loads(vehicle: Vehicle, state: VehicleState, work: VehicleWork, exchange: Exchange) -> None:
    for wheel in range(CORNERS):
        force_n, moment_nm = _wheel_load(work, wheel)
        add_load(exchange, SPINDLE + wheel, force_n, moment_nm)
        brake_nm = work.spin.brake_share[wheel] * state.spin.friction_nm[wheel]
        if brake_nm != 0.0:
            add_load(exchange, SPINDLE + wheel, ZERO, scale(brake_nm, wheel_axis(exchange, wheel)))
            reaction_nm = scale(-brake_nm, _brake_axis(vehicle, exchange, wheel))
            add_load(exchange, vehicle.brake_bodies[wheel], ZERO, reaction_nm)


@inline
def _record(
    row: WheeledRow,
    command: Command,
    drive: Drive,
    vehicle: Vehicle,
    state: VehicleState,
    work: VehicleWork,
    exchange: Exchange,
) -> None:
    chassis = chassis_of(exchange, CHASSIS, vector(vehicle.origin_m))
    record_chassis(row, command[:3], chassis)
    row.driver_reverse, row.applied_throttle = command[3] >= 0.5, drive.throttle
    row.applied_steering, row.applied_braking = state.applied.steering, state.applied.braking
    tires = row.tire_fl, row.tire_fr, row.tire_rl, row.tire_rr
    corners = row.suspension_fl, row.suspension_fr, row.suspension_rl, row.suspension_rr
    for wheel in range(CORNERS):
        axis, load = wheel_axis(exchange, wheel), _wheel_load(work, wheel)
        centre_m, centre_mps = position(exchange, SPINDLE + wheel), velocity(exchange, SPINDLE + wheel)
        radius_m = vehicle.rigid_radius_m if vehicle.on_soil else vehicle.tires[wheel].radius_m
        record_wheel(tires[wheel], axis, centre_mps, work.wheels_radps[wheel], radius_m, load, vehicle.on_soil)
        record_corner(corners[wheel], chassis, axis, centre_m, centre_mps, vehicle.suspension.design_z_m[wheel])
    row.gear = -1 if state.gears.gear == REVERSE else state.gears.gear + 1
    row.engine_speed_radps, row.engine_torque_nm = drive.engine_radps, drive.engine_nm
    state.largest_idler_gap_m = max(state.largest_idler_gap_m, idler_gap_m(vehicle.steering, exchange))


@inline
def _record_frictions(row: WheeledRow, fl: float, fr: float, rl: float, rr: float) -> None:
    row.terrain_friction_fl, row.terrain_friction_fr, row.terrain_friction_rl, row.terrain_friction_rr = fl, fr, rl, rr


@inline
def _wheel_load(work: VehicleWork, wheel: int) -> tuple[Vector, Vector]:
    return vector(work.wheel_loads[wheel, :3]), vector(work.wheel_loads[wheel, 3:])
