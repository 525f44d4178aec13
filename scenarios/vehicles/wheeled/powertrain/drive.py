"""From the throttle to the torque on each wheel."""

from collect_base.jit import inline
from collect_base.vectors import ZERO, clamp, dot, rotate, scale, vector
from scenarios.multibody.exchange import Exchange, add_load, angular_velocity, rotation
from scenarios.vehicles.powertrain.power import Demand, Power, begin_power, finish_power, geared_kgm2
from scenarios.vehicles.wheeled.layout import CHASSIS, CORNERS, DRIVESHAFT, SPINDLE
from scenarios.vehicles.wheeled.powertrain.driveline import chronos_limited_slip_nm, limited_slip_nm
from scenarios.vehicles.wheeled.step.memory import VehicleParameters, VehicleState, VehicleWork
from scenarios.vehicles.wheeled.tires.contact import wheel_axis, wheel_spin_radps


@inline
def begin_drive(
    vehicle: VehicleParameters, state: VehicleState, work: VehicleWork, exchange: Exchange, time_s: float, step_s: float
) -> Power:
    """Before the wheels' spin is solved. It sets their `other_nm`, and the power that the energy ledger counts on."""
    for wheel in range(CORNERS):
        work.spin.wheels_radps[wheel] = wheel_spin_radps(exchange, wheel)
    housing_radps, driveshaft_radps = _shaft_speeds_radps(vehicle, work, exchange)
    demand = Demand(state.applied.throttle, state.applied.reverse, _against_mps(vehicle, work, state.applied.reverse))
    power = begin_power(
        vehicle.powertrain, vehicle.gearbox, state, demand, housing_radps, driveshaft_radps, time_s, step_s
    )

    work.spin.geared_kgm2, work.supply_w = geared_kgm2(vehicle.powertrain, power), power.engine_nm * power.engine_radps
    driveshaft_nm = power.torque_reduction * power.input_nm
    if vehicle.driveline.has_shafts:
        for wheel in range(CORNERS):
            work.spin.other_nm[wheel] = driveshaft_nm * vehicle.driveline.torque_weights[wheel]
    elif vehicle.published:
        _split_as_chrono_does(vehicle, state, work, driveshaft_nm)
    else:
        _split(vehicle, work, driveshaft_nm, step_s)
    if not vehicle.driveline.has_shafts:
        _turn_wheels(vehicle, work, exchange)
    return power


@inline
def finish_drive(
    vehicle: VehicleParameters, state: VehicleState, exchange: Exchange, power: Power, step_s: float
) -> float:
    """Returns the driveshaft's torque."""
    powertrain, gain_radps = vehicle.powertrain, 0.0
    for wheel in range(CORNERS):
        gain_radps += vehicle.driveline.speed_weights[wheel] * state.spin.gain_radps[wheel]
    driveshaft_nm = finish_power(powertrain, state, power, gain_radps, step_s)
    if not vehicle.driveline.has_shafts:
        return state.held_nm if vehicle.published else driveshaft_nm

    # The chassis holds the engine, the converter and the gearbox. Chrono's simple ones push against nothing.
    reaction_nm = power.pump_nm - power.turbine_nm
    if powertrain.has_block or vehicle.drive_reaction:
        reaction_nm -= power.engine_nm
    if powertrain.has_converter or vehicle.drive_reaction:
        reaction_nm += state.gearbox_input_nm - driveshaft_nm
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
def _against_mps(vehicle: VehicleParameters, work: VehicleWork, reverse: bool) -> float:
    against_mps = 0.0
    for wheel in range(CORNERS):
        rim_mps = work.spin.wheels_radps[wheel] * vehicle.tires[wheel].radius_m
        against_mps = max(against_mps, rim_mps if reverse else -rim_mps)
    return against_mps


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
