"""Engine, torque converter and the gearbox's shift rule."""

import numpy as np

from collect_base.jit import inline
from collect_base.records import Parameters
from collect_base.types import Floats
from collect_base.vectors import look_up
from scenarios.multibody.exchange import Exchange
from scenarios.wheeled.layout import CRANKSHAFT, HOUSING, REVERSE, TURBINE
from scenarios.wheeled.parts import Parts
from scenarios.wheeled.sheet import padded
from scenarios.wheeled.wheel_spin import Driveline


class Powertrain(Parameters):
    """The first four are tables of (x, y) rows, and the last three are by gear."""

    torque_radps_nm: Floats
    losses_radps_nm: Floats
    capacity_factor: Floats
    torque_ratio: Floats
    power_w: float
    top_speed_radps: float
    has_block: bool
    has_converter: bool
    slip_inertia_kgm2: float
    top_gear: int
    shift_latency_s: float
    gear_ratios: Floats
    # Down and up
    shifts_radps: Floats
    # The least that the engine has to turn
    engine_inertia_kgm2: Floats


def new_powertrain(parts: Parts, driveline: Driveline) -> Powertrain:
    engine, transmission, converter = parts.engine, parts.transmission, parts.transmission.converter
    gains = np.linalg.solve(driveline.inertia_by_gear_kgm2, driveline.torque_weights_by_gear[..., None])[..., 0]
    wheels_kgm2 = 1 / (gains * driveline.speed_weights_by_gear).sum(axis=1)
    return Powertrain(
        torque_radps_nm=padded(engine.torque_radps_nm),
        losses_radps_nm=padded(engine.losses_radps_nm),
        capacity_factor=padded(converter.capacity_factor if converter else np.ones((1, 2))),
        torque_ratio=padded(converter.torque_ratio if converter else np.ones((1, 2))),
        power_w=engine.power_w,
        top_speed_radps=engine.top_speed_radps,
        has_block=engine.block_kgm2 > 0,
        has_converter=converter is not None,
        slip_inertia_kgm2=1 / (1 / converter.pump_kgm2 + 1 / converter.turbine_kgm2) if converter else 0.0,
        top_gear=len(transmission.forward_ratios) - 1,
        shift_latency_s=transmission.latency_s,
        gear_ratios=transmission.ratios,
        shifts_radps=np.resize(transmission.shifts_radps, (REVERSE + 1, 2)),
        engine_inertia_kgm2=np.full_like(wheels_kgm2, converter.pump_kgm2) if converter else wheels_kgm2,
    )


@inline
def next_gear(powertrain: Powertrain, gear: int, input_radps: float, since_shift_s: float) -> int:
    if gear != REVERSE and since_shift_s >= powertrain.shift_latency_s:
        if input_radps > powertrain.shifts_radps[gear, 1]:
            return min(gear + 1, powertrain.top_gear)
        if input_radps < powertrain.shifts_radps[gear, 0]:
            return max(gear - 1, 0)
    return gear


@inline
def engine_torque_nm(powertrain: Powertrain, engine_radps: float, throttle: float, gear: int, step_s: float) -> float:
    """Less its losses."""
    full_nm = look_up(powertrain.torque_radps_nm, engine_radps)
    if not powertrain.power_w:
        return throttle * full_nm + look_up(powertrain.losses_radps_nm, engine_radps)
    if full_nm * engine_radps > powertrain.power_w:
        full_nm = powertrain.power_w / engine_radps
    # Chrono cuts it off at its top speed. More than it takes to get there would only chatter.
    reaching_nm = powertrain.engine_inertia_kgm2[gear] * (powertrain.top_speed_radps - engine_radps) / step_s
    return min(throttle * full_nm, max(reaching_nm, 0.0))


@inline
def apply_converter(powertrain: Powertrain, exchange: Exchange, engine_nm: float, step_s: float) -> float:
    """Returns the torque on the turbine."""
    speeds_radps = exchange.shaft_speeds_radps
    engine_radps = speeds_radps[CRANKSHAFT] - speeds_radps[HOUSING]
    turbine_radps = speeds_radps[TURBINE] - speeds_radps[HOUSING]
    pump_nm = turbine_nm = 0.0
    if engine_radps > 0.0:
        ratio = turbine_radps / engine_radps
        # When the wheels drive the engine, the converter is a plain coupling with its curve mirrored about 1.
        pump_nm = (engine_radps / look_up(powertrain.capacity_factor, min(ratio, 2.0 - ratio))) ** 2
        # The torque jumps in sign at equal speeds. Where less would equalise them, more would only chatter.
        equalising_nm = engine_nm + powertrain.slip_inertia_kgm2 * (engine_radps - turbine_radps) / step_s
        pump_nm = min(max(equalising_nm, -pump_nm), pump_nm)
        turbine_nm = pump_nm * (look_up(powertrain.torque_ratio, ratio) if ratio <= 1.0 else 1.0)

    exchange.shaft_torques_nm[CRANKSHAFT] = engine_nm - pump_nm
    exchange.shaft_torques_nm[TURBINE] = turbine_nm
    exchange.shaft_torques_nm[HOUSING] = pump_nm - turbine_nm - (engine_nm if powertrain.has_block else 0.0)
    return turbine_nm
