"""From the throttle and the choice of direction to the torque on each wheel."""

from typing import NamedTuple

from collect_base.jit import inline
from collect_base.vectors import ZERO, clamp, scale
from scenarios.multibody.exchange import Exchange, add_load
from scenarios.wheeled.layout import CORNERS, CRANKSHAFT, HOUSING, REVERSE, SPINDLE, TURBINE, TURNING_BACK_MPS
from scenarios.wheeled.powertrain import apply_converter, engine_torque_nm, next_gear
from scenarios.wheeled.tire import wheel_axis, wheel_spin_radps
from scenarios.wheeled.vehicle import Vehicle, VehicleState, VehicleWork


class Drive(NamedTuple):
    """`input_nm` acts on the gearbox's input."""

    engine_radps: float
    engine_nm: float
    input_nm: float


@inline
def apply_drive(
    vehicle: Vehicle,
    state: VehicleState,
    work: VehicleWork,
    exchange: Exchange,
    throttle: float,
    reverse: bool,
    time_s: float,
    step_s: float,
) -> Drive:
    """It may change the gear. It sets the wheels' `other_nm`, and the power that the energy ledger counts on."""
    powertrain, speeds_radps, last_gear = vehicle.powertrain, exchange.shaft_speeds_radps, state.gear
    for wheel in range(CORNERS):
        work.wheels_radps[wheel] = wheel_spin_radps(exchange, wheel)
    if reverse == (last_gear == REVERSE):
        input_radps = speeds_radps[TURBINE] if powertrain.has_converter else _input_radps(vehicle, work, last_gear)
        state.gear = next_gear(powertrain, last_gear, input_radps, time_s - state.shift_time_s)
    elif _may_turn_back(vehicle, work, reverse):
        state.gear = REVERSE if reverse else 0
    else:
        throttle = 0.0
    if state.gear != last_gear:
        state.shift_time_s = time_s

    ratio = powertrain.gear_ratios[state.gear]
    if powertrain.has_converter:
        engine_radps = speeds_radps[CRANKSHAFT] - speeds_radps[HOUSING]
        engine_nm = engine_torque_nm(powertrain, engine_radps, throttle, state.gear, step_s)
        # The turbine gives up angular momentum as it jumps to a new gear's speed.
        momentum_nms = vehicle.driveline.turbine_inertia_kgm2 * speeds_radps[TURBINE]
        input_nm = apply_converter(powertrain, exchange, engine_nm, step_s)
        input_nm += momentum_nms * (1.0 - powertrain.gear_ratios[last_gear] / ratio) / step_s
    else:
        engine_radps = _input_radps(vehicle, work, state.gear)
        input_nm = engine_nm = engine_torque_nm(powertrain, engine_radps, throttle, state.gear, step_s)
        exchange.shaft_torques_nm[HOUSING] = -engine_nm if powertrain.has_block else 0.0
        exchange.shaft_torques_nm[TURBINE] = engine_nm / ratio if vehicle.driveline.has_shafts else 0.0

    if not vehicle.driveline.has_shafts:
        # Under its least torque Chrono keeps the last one, however large. Here no more than the least is kept.
        if abs(input_nm / ratio) < vehicle.driveline.least_torque_nm:
            input_nm = ratio * clamp(state.held_nm, vehicle.driveline.least_torque_nm)
        state.held_nm = input_nm / ratio
    for wheel in range(CORNERS):
        work.spin.other_nm[wheel] = input_nm * vehicle.driveline.torque_weights_by_gear[state.gear, wheel]
    work.supply_w = exchange.shaft_torques_nm[TURBINE] * speeds_radps[TURBINE]
    if not vehicle.driveline.has_shafts:
        _apply_split_torques(vehicle, work, exchange)
    return Drive(engine_radps, engine_nm, input_nm)


@inline
def driveshaft_nm(vehicle: Vehicle, state: VehicleState, drive: Drive, step_s: float) -> float:
    """The turbine keeps what it needs to gain speed with the wheels."""
    gain_radps = 0.0
    for wheel in range(CORNERS):
        gain_radps += vehicle.driveline.speed_weights_by_gear[state.gear, wheel] * state.spin.gain_radps[wheel]
    kept_nm = vehicle.driveline.turbine_inertia_kgm2 * gain_radps / step_s
    return (drive.input_nm - kept_nm) / vehicle.powertrain.gear_ratios[state.gear]


@inline
def _input_radps(vehicle: Vehicle, work: VehicleWork, gear: int) -> float:
    input_radps = 0.0
    for wheel in range(CORNERS):
        input_radps += vehicle.driveline.speed_weights_by_gear[gear, wheel] * work.wheels_radps[wheel]
    return input_radps


@inline
def _may_turn_back(vehicle: Vehicle, work: VehicleWork, reverse: bool) -> bool:
    against_mps = 0.0
    for wheel in range(CORNERS):
        rim_mps = work.wheels_radps[wheel] * vehicle.tires[wheel].radius_m
        against_mps = max(against_mps, rim_mps if reverse else -rim_mps)
    return against_mps < TURNING_BACK_MPS


@inline
def _apply_split_torques(vehicle: Vehicle, work: VehicleWork, exchange: Exchange) -> None:
    """Chrono's limited-slip rule: the bias sets in between 0.25 and 0.5 rad/s of difference."""
    for wheel in range(CORNERS):
        own_radps, other_radps = work.wheels_radps[wheel], work.wheels_radps[wheel ^ 1]
        onset = min(max(4 * abs(own_radps - other_radps) - 1, 0.0), 1.0)
        bias = 1 + onset * (vehicle.driveline.biases[wheel // 2] - 1)
        if abs(own_radps) != abs(other_radps):
            work.spin.other_nm[wheel] *= 2 * (bias if abs(own_radps) < abs(other_radps) else 1.0) / (1 + bias)
        add_load(exchange, SPINDLE + wheel, ZERO, scale(work.spin.other_nm[wheel], wheel_axis(exchange, wheel)))
        work.supply_w += work.spin.other_nm[wheel] * own_radps
