"""The engine and the torque converter. Their speeds are against the chassis."""

import math

import numpy as np

from collect_base.jit import inline
from collect_base.records import Parameters
from collect_base.types import Floats
from collect_base.vectors import look_up
from scenarios.vehicles.powertrain.engine_data import EngineData
from scenarios.vehicles.powertrain.gearbox_data import Converter
from scenarios.vehicles.sheet import padded


class Powertrain(Parameters):
    """The first four are tables of (x, y) rows. Without a converter, the engine and the gearbox have no inertia."""

    torque_radps_nm: Floats
    losses_radps_nm: Floats
    capacity_factor: Floats
    torque_ratio: Floats
    power_w: float
    rev_limit_radps: float
    # Whether it keeps Chrono's defects
    published: bool
    has_block: bool
    has_converter: bool
    pump_kgm2: float
    turbine_kgm2: float
    # What the driveshaft has to turn when the wheels are in the air
    driveshaft_kgm2: float


def new_powertrain(
    engine: EngineData, converter: Converter | None, published: bool, driveshaft_kgm2: float
) -> Powertrain:
    # Chrono limits only the engine that is given by its power.
    limited = math.isfinite(engine.power_w) or not published
    return Powertrain(
        torque_radps_nm=padded(engine.torque_radps_nm),
        losses_radps_nm=padded(engine.losses_radps_nm),
        capacity_factor=padded(converter.capacity_factor if converter else np.ones((1, 2))),
        torque_ratio=padded(converter.torque_ratio if converter else np.ones((1, 2))),
        power_w=engine.power_w,
        rev_limit_radps=engine.top_speed_radps if limited else math.inf,
        published=published,
        has_block=engine.block_kgm2 > 0,
        has_converter=converter is not None,
        pump_kgm2=converter.pump_kgm2 if converter else 0.0,
        turbine_kgm2=converter.turbine_kgm2 if converter else 0.0,
        driveshaft_kgm2=driveshaft_kgm2,
    )


@inline
def engine_torque_nm(
    powertrain: Powertrain, engine_radps: float, throttle: float, turned_kgm2: float, step_s: float
) -> float:
    """Less its losses. `turned_kgm2` is the least inertia that it has to turn.

    More than takes it to its rev limit within the step, or to the speed at which it stops pulling, would only chatter.
    """
    radps_per_nm, mapped_nm = step_s / turned_kgm2, _mapped_torque_nm(powertrain, engine_radps, throttle)
    reaching_nm = (powertrain.rev_limit_radps - engine_radps) / radps_per_nm
    if reaching_nm < 0.0:  # the limiter has cut the fuel
        return max(min(mapped_nm, 0.0), reaching_nm)
    torque_nm = min(mapped_nm, reaching_nm)
    next_radps = min(engine_radps + radps_per_nm * torque_nm, powertrain.rev_limit_radps)
    next_nm = _mapped_torque_nm(powertrain, next_radps, throttle)
    return torque_nm * mapped_nm / (mapped_nm - next_nm) if mapped_nm * next_nm < 0.0 else torque_nm


@inline
def _mapped_torque_nm(powertrain: Powertrain, engine_radps: float, throttle: float) -> float:
    full_nm = look_up(powertrain.torque_radps_nm, engine_radps) if engine_radps <= powertrain.rev_limit_radps else 0.0
    if full_nm * engine_radps > powertrain.power_w:
        full_nm = powertrain.power_w / engine_radps
    return throttle * full_nm + look_up(powertrain.losses_radps_nm, engine_radps)


@inline
def converter_torques_nm(
    powertrain: Powertrain, engine_radps: float, turbine_radps: float, engine_nm: float, step_s: float
) -> tuple[float, float]:
    """The torque that the pump takes from the engine, and that which the turbine gets."""
    # When the wheels drive the engine, the converter is a plain coupling. Chrono's then still goes by the engine's
    # speed, so a slow engine is never turned, and cannot brake a vehicle that runs away downhill.
    overruns = turbine_radps > engine_radps
    driving_radps = turbine_radps if overruns and not powertrain.published else engine_radps
    if driving_radps <= 0.0:
        return 0.0, 0.0
    ratio = 1.0 - abs(engine_radps - turbine_radps) / driving_radps
    most_nm = (driving_radps / look_up(powertrain.capacity_factor, ratio)) ** 2
    # The torque jumps in sign at equal speeds. Where less would equalise them, more would only chatter.
    slip_kgm2 = powertrain.pump_kgm2 * powertrain.turbine_kgm2 / (powertrain.pump_kgm2 + powertrain.turbine_kgm2)
    pump_nm = min(max(engine_nm + slip_kgm2 * (engine_radps - turbine_radps) / step_s, -most_nm), most_nm)
    if overruns:
        return pump_nm, pump_nm
    multiplied = look_up(powertrain.torque_ratio, ratio)
    return pump_nm, pump_nm * (multiplied if multiplied * ratio <= 1.0 else 1.0 / ratio)
