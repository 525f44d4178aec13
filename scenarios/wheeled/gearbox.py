"""An automatic gearbox: when it shifts, and what it does to speed and torque meanwhile.

A *reduction* is the input's speed over the output's. During a shift the clutches slip, so speed and torque each have
their own. Both glide from the old gear's to the new one's. Slipping only ever wastes power, so the torque's leads or
lags the speed's, whichever gives the wheels less: a real gearbox's torque phase, before or after its inertia phase.
"""

import numpy as np

from collect_base.jit import inline
from collect_base.records import Parameters, State
from collect_base.types import Floats
from collect_base.vectors import smoothstep
from scenarios.wheeled.layout import REVERSE
from scenarios.wheeled.parts import Parts

# Of a shift's time
_TORQUE_PHASE = 0.2
# The clutches slip for as long as it takes to keep the turbine's push on the vehicle below this share of its weight.
_MOST_JOLT = 0.2
# The steepest slope of `_synchronised`
_PEAK_RATE = 20 / 4 * (3 / 4) ** 3


class Gearbox(Parameters):
    """`shift_time_s` is the least that a shift takes, and 0 makes it instant. The last two are by gear."""

    top_gear: int
    shift_time_s: float
    latency_s: float
    # How long a shift takes for each rad/s that the turbine changes by, in a gear whose reduction is 1
    slipping_s_per_radps: float
    reductions: Floats
    # Down and up
    shifts_radps: Floats


class Gears(State):
    """They count from 0. The last shift was from `former` to `gear`."""

    gear: int = 0
    former: int = 0
    shift_began_s: float = 0.0
    shift_time_s: float = 0.0


def new_gearbox(parts: Parts, shift_time_s: float, weight_n: float) -> Gearbox:
    transmission = parts.transmission
    turbine_kgm2 = transmission.converter.turbine_kgm2 if transmission.converter and shift_time_s else 0.0
    return Gearbox(
        top_gear=len(transmission.forward_ratios) - 1,
        shift_time_s=shift_time_s,
        latency_s=transmission.latency_s,
        slipping_s_per_radps=_PEAK_RATE * turbine_kgm2 * parts.driveshaft_rad_per_m / (_MOST_JOLT * weight_n),
        reductions=1 / transmission.ratios,
        shifts_radps=np.resize(transmission.shifts_radps, (REVERSE + 1, 2)),
    )


@inline
def shift_by_speed(gearbox: Gearbox, gears: Gears, output_radps: float, time_s: float) -> None:
    if gears.gear != REVERSE and time_s - gears.shift_began_s >= max(gearbox.latency_s, gears.shift_time_s):
        input_radps = gearbox.reductions[gears.gear] * output_radps
        if input_radps > gearbox.shifts_radps[gears.gear, 1] and gears.gear < gearbox.top_gear:
            begin_shift(gearbox, gears, gears.gear + 1, output_radps, time_s)
        elif input_radps < gearbox.shifts_radps[gears.gear, 0] and gears.gear > 0:
            begin_shift(gearbox, gears, gears.gear - 1, output_radps, time_s)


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
