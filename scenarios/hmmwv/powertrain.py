"""Engine, torque converter and the gearbox's shift rule."""

import numpy as np

from collect_base.jit import inline
from collect_base.records import Parameters
from collect_base.types import Floats
from collect_base.units import RADPS_PER_RPM
from collect_base.vectors import look_up
from scenarios.hmmwv.layout import CRANKSHAFT, HOUSING, TURBINE
from scenarios.hmmwv.parameters import Parts
from scenarios.multibody.exchange import Exchange


class Powertrain(Parameters):
    """The first four are tables of (x, y) rows."""

    torque_radps_nm: Floats
    losses_radps_nm: Floats
    capacity_factor: Floats
    torque_ratio: Floats
    slip_inertia_kgm2: float
    gear_ratios: Floats
    upshift_radps: float
    downshift_radps: float
    shift_latency_s: float


def new_powertrain(parts: Parts) -> Powertrain:
    transmission = parts.transmission
    gearbox, converter = transmission["Gear Box"], transmission["Torque Converter"]
    return Powertrain(
        torque_radps_nm=np.array(parts.engine["Torque Map"]) * (RADPS_PER_RPM, 1),
        losses_radps_nm=np.array(parts.engine["Losses Map"]) * (RADPS_PER_RPM, 1),
        capacity_factor=np.array(converter["Capacity Factor Map"]),
        torque_ratio=np.array(converter["Torque Ratio Map"]),
        slip_inertia_kgm2=1 / (1 / transmission["Motorshaft Inertia"] + 1 / transmission["Input Shaft Inertia"]),
        gear_ratios=np.array(gearbox["Forward Gear Ratios"]),
        upshift_radps=gearbox["Upshift RPM"] * RADPS_PER_RPM,
        downshift_radps=gearbox["Downshift RPM"] * RADPS_PER_RPM,
        shift_latency_s=gearbox["Shift Latency"],
    )


@inline
def next_gear(powertrain: Powertrain, exchange: Exchange, gear: int, since_shift_s: float) -> int:
    if since_shift_s >= powertrain.shift_latency_s:
        turbine_radps = exchange.shaft_speeds_radps[TURBINE]
        if turbine_radps > powertrain.upshift_radps:
            return min(gear + 1, len(powertrain.gear_ratios) - 1)
        if turbine_radps < powertrain.downshift_radps:
            return max(gear - 1, 0)
    return gear


@inline
def apply_powertrain(powertrain: Powertrain, exchange: Exchange, throttle: float, step_s: float) -> float:
    """Returns the engine's torque, less its losses."""
    speeds_radps = exchange.shaft_speeds_radps
    engine_radps = speeds_radps[CRANKSHAFT] - speeds_radps[HOUSING]
    turbine_radps = speeds_radps[TURBINE] - speeds_radps[HOUSING]
    engine_nm = throttle * look_up(powertrain.torque_radps_nm, engine_radps)
    engine_nm += look_up(powertrain.losses_radps_nm, engine_radps)

    pump_nm = turbine_nm = 0.0
    if engine_radps > 0.0:
        ratio = turbine_radps / engine_radps
        # When the wheels drive the engine, the converter is a plain coupling with its curve mirrored about 1.
        pump_nm = (engine_radps / look_up(powertrain.capacity_factor, min(ratio, 2.0 - ratio))) ** 2
        # The torque jumps in sign at equal speeds. Where less would equalise them, more would only chatter.
        equalising_nm = engine_nm + powertrain.slip_inertia_kgm2 * (engine_radps - turbine_radps) / step_s
        pump_nm = min(max(equalising_nm, -pump_nm), pump_nm)
        turbine_nm = pump_nm * look_up(powertrain.torque_ratio, ratio)

    exchange.shaft_torques_nm[CRANKSHAFT] = engine_nm - pump_nm
    exchange.shaft_torques_nm[TURBINE] = turbine_nm
    exchange.shaft_torques_nm[HOUSING] = pump_nm - turbine_nm - engine_nm
    return engine_nm
