"""From the throttle and the choice of direction to the torque on each wheel.

The crankshaft and the turbine are integrated here. The gearbox joins the turbine to the driveshaft by the torque that
gives it its geared speed at the end of the step. Part of that follows from the wheels' own gain of speed, so
`begin_drive` comes before their spin is solved, and `finish_drive` after.
"""

from typing import NamedTuple

from collect_base.jit import inline
from collect_base.vectors import ZERO, clamp, dot, rotate, scale, vector
from scenarios.multibody.exchange import Exchange, add_load, angular_velocity, rotation
from scenarios.vehicles.wheeled.layout import CHASSIS, CORNERS, DRIVESHAFT, REVERSE, SPINDLE, TURNING_BACK_MPS
from scenarios.vehicles.wheeled.powertrain.driveline import chronos_limited_slip_nm, limited_slip_nm
from scenarios.vehicles.wheeled.powertrain.engine import converter_torques_nm, engine_torque_nm
from scenarios.vehicles.wheeled.powertrain.gearbox import begin_shift, is_shifting, reductions, shift_by_speed
from scenarios.vehicles.wheeled.step.memory import VehicleParameters, VehicleState, VehicleWork
from scenarios.vehicles.wheeled.tires.contact import wheel_axis, wheel_spin_radps


class Drive(NamedTuple):
    """`input_nm` is what the gearbox would get if the wheels kept their speed. Reductions are as in `gearbox`."""

    throttle: float
    engine_radps: float
    engine_nm: float
    pump_nm: float
    turbine_nm: float
    input_nm: float
    speed_reduction: float
    torque_reduction: float


@inline
def begin_drive(
    vehicle: VehicleParameters,
    state: VehicleState,
    work: VehicleWork,
    exchange: Exchange,
    throttle: float,
    reverse: bool,
    time_s: float,
    step_s: float,
) -> Drive:
    """It may begin a shift. It sets the wheels' `other_nm`, and the power that the energy ledger counts on."""
    powertrain, gearbox, gears = vehicle.powertrain, vehicle.gearbox, state.gears
    for wheel in range(CORNERS):
        work.spin.wheels_radps[wheel] = wheel_spin_radps(exchange, wheel)
    housing_radps, driveshaft_radps = _shaft_speeds_radps(vehicle, work, exchange)

    if reverse == (gears.gear == REVERSE):
        shift_by_speed(gearbox, gears, driveshaft_radps, time_s)
    elif _may_turn_back(vehicle, work, reverse) and not is_shifting(gears, time_s):
        begin_shift(gearbox, gears, REVERSE if reverse else 0, driveshaft_radps, time_s)
    of_speed, of_torque = reductions(gearbox, gears, time_s, state.gearbox_input_nm * driveshaft_radps)
    if reverse != (of_speed < 0.0):
        throttle = 0.0

    if powertrain.has_converter:
        engine_radps, turbine_radps = state.crankshaft_radps - housing_radps, state.turbine_radps - housing_radps
        engine_nm = engine_torque_nm(powertrain, engine_radps, throttle, powertrain.pump_kgm2, step_s)
        pump_nm, turbine_nm = converter_torques_nm(
            powertrain, engine_radps, turbine_radps, engine_nm, vehicle.published, step_s
        )
        input_nm = turbine_nm + powertrain.turbine_kgm2 * (turbine_radps - of_speed * driveshaft_radps) / step_s
    else:
        engine_radps, turned_kgm2 = of_speed * driveshaft_radps, powertrain.driveshaft_kgm2 / (of_speed * of_torque)
        input_nm = pump_nm = turbine_nm = engine_nm = engine_torque_nm(
            powertrain, engine_radps, throttle, turned_kgm2, step_s
        )
        if not vehicle.published:  # a clutch slips where the wheels would turn it backwards, or past its limit
            engine_radps = min(max(engine_radps, 0.0), powertrain.rev_limit_radps)

    work.spin.geared_kgm2, work.supply_w = powertrain.turbine_kgm2 * of_speed * of_torque, engine_nm * engine_radps
    if vehicle.driveline.has_shafts:
        for wheel in range(CORNERS):
            work.spin.other_nm[wheel] = of_torque * input_nm * vehicle.driveline.torque_weights[wheel]
    elif vehicle.published:
        _split_as_chrono_does(vehicle, state, work, of_torque * input_nm)
    else:
        _split(vehicle, work, of_torque * input_nm, step_s)
    if not vehicle.driveline.has_shafts:
        _turn_wheels(vehicle, work, exchange)
    return Drive(throttle, engine_radps, engine_nm, pump_nm, turbine_nm, input_nm, of_speed, of_torque)


@inline
def finish_drive(
    vehicle: VehicleParameters, state: VehicleState, exchange: Exchange, drive: Drive, step_s: float
) -> float:
    """Returns the driveshaft's torque."""
    powertrain, input_nm = vehicle.powertrain, drive.input_nm
    if powertrain.has_converter:
        gain_radps = 0.0
        for wheel in range(CORNERS):
            gain_radps += vehicle.driveline.speed_weights[wheel] * state.spin.gain_radps[wheel]
        input_nm -= powertrain.turbine_kgm2 * drive.speed_reduction * gain_radps / step_s
        state.crankshaft_radps += step_s * (drive.engine_nm - drive.pump_nm) / powertrain.pump_kgm2
        state.turbine_radps += step_s * (drive.turbine_nm - input_nm) / powertrain.turbine_kgm2
    state.gearbox_input_nm, driveshaft_nm = input_nm, drive.torque_reduction * input_nm
    if not vehicle.driveline.has_shafts:
        return state.held_nm if vehicle.published else driveshaft_nm

    # The chassis holds the engine, the converter and the gearbox. Chrono's simple ones push against nothing.
    reaction_nm = drive.pump_nm - drive.turbine_nm
    if powertrain.has_block or vehicle.drive_reaction:
        reaction_nm -= drive.engine_nm
    if powertrain.has_converter or vehicle.drive_reaction:
        reaction_nm += input_nm - driveshaft_nm
    axis = rotate(rotation(exchange, CHASSIS), vector(vehicle.driveline.shaft_axis))
    add_load(exchange, CHASSIS, ZERO, scale(reaction_nm, axis))
    exchange.shaft_torques_nm[DRIVESHAFT] = driveshaft_nm
    return driveshaft_nm


@inline
def _shaft_speeds_radps(vehicle: VehicleParameters, work: VehicleWork, exchange: Exchange) -> tuple[float, float]:
    """The chassis's own about the driveshaft, and the driveshaft's against the chassis."""
    chassis_radps = angular_velocity(exchange, CHASSIS)
    if vehicle.driveline.has_shafts:
        housing_radps = dot(chassis_radps, rotate(rotation(exchange, CHASSIS), vector(vehicle.driveline.shaft_axis)))
        return housing_radps, exchange.shaft_speeds_radps[DRIVESHAFT] - housing_radps
    driveshaft_radps = 0.0
    for wheel in range(CORNERS):
        axle_radps = work.spin.wheels_radps[wheel] - dot(chassis_radps, wheel_axis(exchange, wheel))
        driveshaft_radps += vehicle.driveline.speed_weights[wheel] * axle_radps
    return 0.0, driveshaft_radps


@inline
def _may_turn_back(vehicle: VehicleParameters, work: VehicleWork, reverse: bool) -> bool:
    against_mps = 0.0
    for wheel in range(CORNERS):
        rim_mps = work.spin.wheels_radps[wheel] * vehicle.tires[wheel].radius_m
        against_mps = max(against_mps, rim_mps if reverse else -rim_mps)
    return against_mps < TURNING_BACK_MPS


@inline
def _turn_wheels(vehicle: VehicleParameters, work: VehicleWork, exchange: Exchange) -> None:
    """Where no shafts carry the torques."""
    for wheel in range(CORNERS):
        torque_nm = scale(work.spin.other_nm[wheel], wheel_axis(exchange, wheel))
        add_load(exchange, SPINDLE + wheel, ZERO, torque_nm)
        if vehicle.drive_reaction:
            add_load(exchange, CHASSIS, ZERO, scale(-1.0, torque_nm))


@inline
def _split(vehicle: VehicleParameters, work: VehicleWork, driveshaft_nm: float, step_s: float) -> None:
    for wheel in range(CORNERS):
        even_nm = driveshaft_nm * vehicle.driveline.torque_weights[wheel]
        work.spin.other_nm[wheel] = limited_slip_nm(vehicle.driveline, wheel, even_nm, work.spin.wheels_radps, step_s)


@inline
def _split_as_chrono_does(
    vehicle: VehicleParameters, state: VehicleState, work: VehicleWork, driveshaft_nm: float
) -> None:
    """It makes energy, and is kept for that, so the ledger takes its word for what it hands on."""
    driveline = vehicle.driveline
    # Under its least torque Chrono keeps the last one, however large. Here no more than the least is kept.
    is_ignored = abs(driveshaft_nm) < driveline.least_torque_nm
    state.held_nm = clamp(state.held_nm, driveline.least_torque_nm) if is_ignored else driveshaft_nm
    work.supply_w = 0.0
    for wheel in range(CORNERS):
        even_nm = state.held_nm * driveline.torque_weights[wheel]
        work.spin.other_nm[wheel] = chronos_limited_slip_nm(driveline, wheel, even_nm, work.spin.wheels_radps)
        work.supply_w += work.spin.other_nm[wheel] * work.spin.wheels_radps[wheel]
