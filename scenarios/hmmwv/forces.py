"""The kernel that drives the HMMWV: it sets the loads and has Chrono integrate them, step after step."""

from collect_base.jit import inline, kernel
from collect_base.types import Floats, Structured
from collect_base.vectors import ZERO, Vector, clamp, dot, scale, store, subtract, vector
from scenarios.health.statuses import GAINED_ENERGY, RUNNING
from scenarios.hmmwv.checks import accounts_for_energy, idler_gap_m, pose_status, tires_status
from scenarios.hmmwv.columns import HmmwvRow
from scenarios.hmmwv.layout import CHASSIS, CORNERS, CRANKSHAFT, HOUSING, SPINDLE, STEERING, TURBINE, UPRIGHT
from scenarios.hmmwv.powertrain import apply_powertrain, next_gear
from scenarios.hmmwv.recording import record_corner, record_wheel
from scenarios.hmmwv.suspension import apply_suspension
from scenarios.hmmwv.tire import (
    Contact,
    find_contacts,
    record_contact,
    tire_load,
    wheel_axis,
    wheel_spin_radps,
)
from scenarios.hmmwv.vehicle import Vehicle, VehicleState, VehicleWork
from scenarios.hmmwv.wheel_spin import solve_brakes_only, solve_spin
from scenarios.multibody.exchange import (
    Exchange,
    StepCall,
    add_load,
    advance,
    angular_velocity,
    clear_loads,
    move_motor,
    position,
    velocity,
)
from scenarios.vehicles.course import Course, is_recorded
from scenarios.vehicles.recording import chassis_of, record_chassis

# Not an end: the caller must put Chrono's gearbox in the state's gear and take the step itself.
SHIFTED = -1
# Lock to lock within one entry of the published driver table. Any faster and one step would tear the linkage.
_FASTEST_STEERING_PER_S = 200.0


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
    """As `CoreWorld` describes. The status may be SHIFTED."""
    taken = 0
    for step in range(first, first + len(commands)):
        command, recording = vector(commands[step - first]), only_look or is_recorded(course, step)
        status = _set_loads(
            step, command, recording, rows[taken], vehicle, state, work, course, heights_m, frictions, exchange
        )
        taken += recording and status in (RUNNING, SHIFTED)
        if status != RUNNING or only_look or not advance(call):
            return step, taken, status
    return first + len(commands), taken, RUNNING


@inline
def _set_loads(
    step: int,
    command: Vector,
    recording: bool,
    row: HmmwvRow,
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
    engine_nm = apply_powertrain(vehicle.powertrain, exchange, throttle, step_s)
    drive_nm = exchange.shaft_torques_nm[TURBINE] + _shift_gear(vehicle, state, exchange, step * step_s) / step_s
    for wheel in range(CORNERS):
        work.spin.other_nm[wheel] = drive_nm * vehicle.driveline.turbine_weights_by_gear[state.gear, wheel]

    if vehicle.on_soil:
        if not accounts_for_energy(vehicle, state, exchange, last_gear, springs_j, step_s):
            return GAINED_ENERGY
        _solve_wheels_on_soil(vehicle, state, work, exchange, braking, step_s)
        _record_frictions(row, frictions[0, 0], frictions[0, 0], frictions[0, 0], frictions[0, 0])
    else:
        contacts = find_contacts(vehicle.tire, course, heights_m, frictions, exchange)
        status = tires_status(step, vehicle, state, course, heights_m, exchange, contacts, last_gear, springs_j)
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
        brake_nm = scale(state.spin.brake_nm[wheel], wheel_axis(exchange, wheel))
        add_load(exchange, SPINDLE + wheel, force_n, moment_nm)
        add_load(exchange, SPINDLE + wheel, ZERO, brake_nm)
        add_load(exchange, UPRIGHT + wheel, ZERO, scale(-1.0, brake_nm))
    if recording:
        _record(row, command, engine_nm, vehicle, state, work, exchange)
        row.driveshaft_torque_nm = _driveshaft_nm(vehicle, state, drive_nm, step_s)
    return RUNNING if state.gear == last_gear else SHIFTED


@inline
def _steer(vehicle: Vehicle, state: VehicleState, exchange: Exchange, steering: float, step_s: float) -> None:
    last_rad = state.steering * vehicle.steering_lock_rad
    state.steering += clamp(steering - state.steering, _FASTEST_STEERING_PER_S * step_s)
    move_motor(exchange, STEERING, last_rad, state.steering * vehicle.steering_lock_rad, step_s)


@inline
def _shift_gear(vehicle: Vehicle, state: VehicleState, exchange: Exchange, time_s: float) -> float:
    """Returns the angular momentum that the turbine gives up as it jumps to the new gear's speed."""
    ratios, last_gear = vehicle.powertrain.gear_ratios, state.gear
    state.gear = next_gear(vehicle.powertrain, exchange, last_gear, time_s - state.shift_time_s)
    if state.gear != last_gear:
        state.shift_time_s = time_s
    momentum_nms = vehicle.driveline.turbine_inertia_kgm2 * exchange.shaft_speeds_radps[TURBINE]
    return momentum_nms * (1.0 - ratios[last_gear] / ratios[state.gear])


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
        contact = contacts[wheel]
        work.spin.other_nm[wheel] += dot(tire_load(vehicle.tire, contact, 0.0, shear_n[wheel, 1])[1], contact.axis)
        upright_radps = dot(angular_velocity(exchange, UPRIGHT + wheel), contact.axis)
        work.spin.relative_radps[wheel] = contact.spin_radps - upright_radps
    solve_spin(vehicle.driveline, state.spin, work.spin, contacts, state.gear, braking, step_s)
    for wheel in range(CORNERS):
        force_n, moment_nm = tire_load(vehicle.tire, contacts[wheel], shear_n[wheel, 0], shear_n[wheel, 1])
        store(work.wheel_loads[wheel], (*force_n, *moment_nm))


@inline
def _solve_wheels_on_soil(
    vehicle: Vehicle, state: VehicleState, work: VehicleWork, exchange: Exchange, braking: float, step_s: float
) -> None:
    for wheel in range(CORNERS):
        axis = wheel_axis(exchange, wheel)
        turn_radps = subtract(angular_velocity(exchange, SPINDLE + wheel), angular_velocity(exchange, UPRIGHT + wheel))
        work.spin.other_nm[wheel] += dot(_wheel_load(work, wheel)[1], axis)
        work.spin.relative_radps[wheel] = dot(turn_radps, axis)
    solve_brakes_only(vehicle.driveline, state.spin, work.spin, state.gear, braking, step_s)


@inline
def _record(
    row: HmmwvRow,
    command: Vector,
    engine_nm: float,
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
        record_wheel(tires[wheel], axis, centre_mps, wheel_spin_radps(exchange, wheel), load, vehicle.on_soil)
        record_corner(corners[wheel], chassis, axis, centre_m, centre_mps, vehicle.suspension.design_z_m[wheel])
    row.gear, row.engine_torque_nm = state.gear + 1, engine_nm
    row.engine_speed_radps = exchange.shaft_speeds_radps[CRANKSHAFT] - exchange.shaft_speeds_radps[HOUSING]
    state.largest_idler_gap_m = max(state.largest_idler_gap_m, idler_gap_m(vehicle, exchange))


@inline
def _record_frictions(row: HmmwvRow, fl: float, fr: float, rl: float, rr: float) -> None:
    row.terrain_friction_fl, row.terrain_friction_fr, row.terrain_friction_rl, row.terrain_friction_rr = fl, fr, rl, rr


@inline
def _driveshaft_nm(vehicle: Vehicle, state: VehicleState, drive_nm: float, step_s: float) -> float:
    """The turbine keeps what it needs to gain speed with the wheels."""
    gain_radps = 0.0
    for wheel in range(CORNERS):
        gain_radps += vehicle.driveline.turbine_weights_by_gear[state.gear, wheel] * state.spin.gain_radps[wheel]
    kept_nm = vehicle.driveline.turbine_inertia_kgm2 * gain_radps / step_s
    return (drive_nm - kept_nm) / vehicle.powertrain.gear_ratios[state.gear]


@inline
def _wheel_load(work: VehicleWork, wheel: int) -> tuple[Vector, Vector]:
    return vector(work.wheel_loads[wheel, :3]), vector(work.wheel_loads[wheel, 3:])
