"""From the throttle and the choice of direction to the torque on the driveshaft.

The crankshaft and the turbine are integrated here. The gearbox joins the turbine to the driveshaft by the torque that
gives it its geared speed at the end of the step. Part of that follows from the driveshaft's own gain of speed, so
`begin_power` comes before that is solved, and `finish_power` after.
"""

from typing import NamedTuple

import numpy as np

from collect_base.jit import inline
from collect_base.records import State
from scenarios.vehicles.powertrain.engine import Powertrain, converter_torques_nm, engine_torque_nm
from scenarios.vehicles.powertrain.gearbox import Gearbox, Gears, begin_shift, is_shifting, reductions, shift_by_speed
from scenarios.vehicles.powertrain.gearbox_data import REVERSE, TURNING_BACK_MPS


class PowerState(State):
    gears: Gears = Gears()
    crankshaft_radps: float = 0.0
    turbine_radps: float = 0.0
    gearbox_input_nm: float = 0.0


class Demand(NamedTuple):
    """`against_mps` is against the wanted direction: the speed of the fastest wheel, or the tracks' mean."""

    throttle: float
    reverse: bool
    against_mps: float


class Power(NamedTuple):
    """`input_nm` is what the gearbox would get if the driveshaft kept its speed. Reductions are as in `gearbox`."""

    throttle: float
    engine_radps: float
    engine_nm: float
    pump_nm: float
    turbine_nm: float
    input_nm: float
    speed_reduction: float
    torque_reduction: float


def cruise(state: PowerState, gearbox: Gearbox, forward_gears: int, driveshaft_radps: float, time_s: float) -> None:
    """Where two gears would both hold, it takes the one that is further from shifting to the other."""
    input_radps = gearbox.reductions[:forward_gears] * driveshaft_radps
    down_radps, up_radps = gearbox.shifts_radps[:forward_gears].T
    gear = int(np.sum(input_radps[:-1] * input_radps[1:] > up_radps[:-1] * down_radps[1:]))
    state.gears = Gears(gear=gear, shift_began_s=time_s)
    state.crankshaft_radps = state.turbine_radps = input_radps[gear]


@inline
def begin_power(
    powertrain: Powertrain,
    gearbox: Gearbox,
    state: PowerState,
    demand: Demand,
    housing_radps: float,
    driveshaft_radps: float,
    time_s: float,
    step_s: float,
) -> Power:
    """It may begin a shift. The housing turns with the chassis, and the driveshaft's speed is against it."""
    gears, (throttle, reverse, against_mps) = state.gears, demand
    if reverse == (gears.gear == REVERSE):
        shift_by_speed(gearbox, gears, driveshaft_radps, time_s)
    elif against_mps < TURNING_BACK_MPS and not is_shifting(gears, time_s):
        begin_shift(gearbox, gears, REVERSE if reverse else 0, driveshaft_radps, time_s)
    of_speed, of_torque = reductions(gearbox, gears, time_s, state.gearbox_input_nm * driveshaft_radps)
    if reverse != (of_speed < 0.0):
        throttle = 0.0

    if powertrain.has_converter:
        engine_radps, turbine_radps = state.crankshaft_radps - housing_radps, state.turbine_radps - housing_radps
        engine_nm = engine_torque_nm(powertrain, engine_radps, throttle, powertrain.pump_kgm2, step_s)
        pump_nm, turbine_nm = converter_torques_nm(powertrain, engine_radps, turbine_radps, engine_nm, step_s)
        input_nm = turbine_nm + powertrain.turbine_kgm2 * (turbine_radps - of_speed * driveshaft_radps) / step_s
    else:
        engine_radps, turned_kgm2 = of_speed * driveshaft_radps, powertrain.driveshaft_kgm2 / (of_speed * of_torque)
        input_nm = pump_nm = turbine_nm = engine_nm = engine_torque_nm(
            powertrain, engine_radps, throttle, turned_kgm2, step_s
        )
        if not powertrain.published:  # a clutch slips where the wheels would turn it backwards, or past its limit
            engine_radps = min(max(engine_radps, 0.0), powertrain.rev_limit_radps)
    return Power(throttle, engine_radps, engine_nm, pump_nm, turbine_nm, input_nm, of_speed, of_torque)


@inline
def geared_kgm2(powertrain: Powertrain, power: Power) -> float:
    """The turbine's inertia, as the driveshaft feels it."""
    return powertrain.turbine_kgm2 * power.speed_reduction * power.torque_reduction


@inline
def finish_power(powertrain: Powertrain, state: PowerState, power: Power, gain_radps: float, step_s: float) -> float:
    """For the driveshaft's gain of speed over the step. Returns its torque."""
    input_nm = power.input_nm
    if powertrain.has_converter:
        input_nm -= powertrain.turbine_kgm2 * power.speed_reduction * gain_radps / step_s
        state.crankshaft_radps += step_s * (power.engine_nm - power.pump_nm) / powertrain.pump_kgm2
        state.turbine_radps += step_s * (power.turbine_nm - input_nm) / powertrain.turbine_kgm2
    state.gearbox_input_nm = input_nm
    return power.torque_reduction * input_nm


@inline
def spinning_energy_j(powertrain: Powertrain, state: PowerState) -> float:
    return (powertrain.pump_kgm2 * state.crankshaft_radps**2 + powertrain.turbine_kgm2 * state.turbine_radps**2) / 2
