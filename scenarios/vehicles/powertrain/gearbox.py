"""An automatic gearbox: when it shifts, and what it does to speed and torque meanwhile.

A *reduction* is the input's speed over the output's. During a shift the clutches slip, so speed and torque each have
their own. Both glide from the old gear's to the new one's. Slipping only ever wastes power, so the torque's leads or
lags the speed's, whichever gives the wheels less: a real gearbox's torque phase, before or after its inertia phase.
"""

import numpy as np

from collect_base.jit import inline
from collect_base.records import Parameters, State
from collect_base.types import Floats, Integers
from collect_base.vectors import smoothstep
from scenarios.vehicles.powertrain.engine_data import EngineData
from scenarios.vehicles.powertrain.gearbox_data import REVERSE, TransmissionData

# Of a shift's time
_TORQUE_PHASE = 0.2
# The clutches slip for as long as it takes to keep the turbine's push on the vehicle below this share of its weight.
_MOST_JOLT = 0.25
# The share of the rev limit that no shift waits for, or leads beyond
_REDLINE = 0.98
# The steepest slope of `_synchronised`
_PEAK_RATE = 20 / 4 * (3 / 4) ** 3


class Gearbox(Parameters):
    """`shift_time_s` is the least that a shift takes, and 0 makes it instant. The last three are by gear."""

    shift_time_s: float
    latency_s: float
    # How long a shift takes for each rad/s that the turbine changes by, in a gear whose reduction is 1
    slipping_s_per_radps: float
    reductions: Floats
    # Down and up: the input's speed at which it shifts, and into which gear
    shifts_radps: Floats
    next_gears: Integers


class Gears(State):
    """They count from 0. The last shift was from `former` to `gear`."""

    gear: int = 0
    former: int = 0
    shift_began_s: float = 0.0
    shift_time_s: float = 0.0


def new_gearbox(
    engine: EngineData,
    transmission: TransmissionData,
    published: bool,
    shift_time_s: float,
    driveshaft_rad_per_m: float,
    weight_n: float,
) -> Gearbox:
    turbine_kgm2 = transmission.converter.turbine_kgm2 if transmission.converter and shift_time_s else 0.0
    shifts_radps, next_gears = _shift_map(engine, transmission, published)
    return Gearbox(
        shift_time_s=shift_time_s,
        latency_s=transmission.latency_s,
        slipping_s_per_radps=_PEAK_RATE * turbine_kgm2 * driveshaft_rad_per_m / (_MOST_JOLT * weight_n),
        reductions=1 / transmission.ratios,
        shifts_radps=shifts_radps,
        next_gears=next_gears,
    )


def _shift_map(engine: EngineData, transmission: TransmissionData, published: bool) -> tuple[Floats, Integers]:
    """A gear that there is no way out of has itself as the next."""
    ratios, limit_radps = transmission.forward_ratios, _REDLINE * engine.top_speed_radps
    shifts_radps, next_gears = np.zeros((REVERSE + 1, 2)), np.arange(REVERSE + 1).repeat(2).reshape(-1, 2)
    for gear, (down_radps, up_radps) in enumerate(transmission.shifts_radps):
        # Chrono takes the neighbours, even where a file has them out of order, and whatever the engine can stand.
        lower = max((each for each in range(gear) if published or ratios[each] < ratios[gear]), default=gear)
        higher = (each for each in range(gear + 1, len(ratios)) if published or ratios[each] > ratios[gear])
        if not published:
            down_radps = min(down_radps, limit_radps * ratios[lower] / ratios[gear])
            up_radps = min(up_radps, limit_radps)
        shifts_radps[gear], next_gears[gear] = (down_radps, up_radps), (lower, min(higher, default=gear))
    return shifts_radps, next_gears


@inline
def shift_by_speed(gearbox: Gearbox, gears: Gears, output_radps: float, time_s: float) -> None:
    if time_s - gears.shift_began_s >= max(gearbox.latency_s, gears.shift_time_s):
        gear, input_radps = gears.gear, gearbox.reductions[gears.gear] * output_radps
        if input_radps > gearbox.shifts_radps[gears.gear, 1]:
            gear = gearbox.next_gears[gears.gear, 1]
        elif input_radps < gearbox.shifts_radps[gears.gear, 0]:
            gear = gearbox.next_gears[gears.gear, 0]
        if gear != gears.gear:
            begin_shift(gearbox, gears, gear, output_radps, time_s)


@inline
def begin_shift(gearbox: Gearbox, gears: Gears, gear: int, output_radps: float, time_s: float) -> None:
    old, new = gearbox.reductions[gears.gear], gearbox.reductions[gear]
    slipping_s = gearbox.slipping_s_per_radps * abs(new * (new - old) * output_radps)
    gears.former, gears.gear = gears.gear, gear
    gears.shift_began_s, gears.shift_time_s = time_s, max(gearbox.shift_time_s, slipping_s)


@inline
def is_shifting(gears: Gears, time_s: float) -> bool:
    return time_s - gears.shift_began_s < gears.shift_time_s


@inline
def reductions(gearbox: Gearbox, gears: Gears, time_s: float, flow: float) -> tuple[float, float]:
    """Of the speed and of the torque. `flow` has the sign of the input's torque times the output's speed."""
    old, new = gearbox.reductions[gears.former], gearbox.reductions[gears.gear]
    if not is_shifting(gears, time_s):
        return new, new
    progress = (time_s - gears.shift_began_s) / gears.shift_time_s
    of_speed = old + (new - old) * _synchronised(progress)
    if old * new < 0.0:  # through neutral, at a crawl
        return of_speed, of_speed
    start = 0.0 if flow * (new - old) < 0.0 else 1.0 - _TORQUE_PHASE
    return of_speed, old + (new - old) * smoothstep((progress - start) / _TORQUE_PHASE)


@inline
def _synchronised(progress: float) -> float:
    """The share of the speed's change so far. The clutch bites quickly, and eases off as the speeds meet."""
    return 1.0 - (1.0 - progress) ** 4 * (1.0 + 4.0 * progress)
