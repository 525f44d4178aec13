"""A tire's shear force: its slip law, and the elastic tread that replaces that at low speed, where slip has no meaning.

The tread is a spring k and a damper c, in series with a slider. With the tread's deflection z and the sliding speed v,

    F = -(k z + c dz/dt),    v - dz/dt = -F |rim speed| / slope,

until F reaches the tire's peak, where the slider gives way. So a rolling tire has the law's slope and sheds its
deflection, a standing one holds without creeping, and damper and slider can only take energy out.
"""

import math
from typing import Any, NamedTuple

from collect_base.elementary import sine_of_turn
from collect_base.jit import inline
from collect_base.records import Parameters
from collect_base.vectors import planar_norm
from scenarios.vehicles.wheeled.tires.law import Curves, curves_at, force_per_slip_n, trail_per_length

_LEAST_ROLLING_MPS = 0.01
BLEND_START_MPS = 1.0
_BLEND_END_MPS = 3.0


class Tread(Parameters):
    """`law` is a tire model's record."""

    law: Any
    stiffness_npm: float
    damping_nspm: float


class Grip(NamedTuple):
    """The force law of one tire for one step. `rolling` is the slip law's share; the elastic tread has the rest."""

    curves: Curves
    rolling: float
    stiffness_npm: float
    damping_nspm: float


@inline
def grip_of(tread: Tread, normal_n: float, friction: float, speed_mps: float) -> Grip:
    """`speed_mps` is the wheel's over the ground, in any direction."""
    share = (speed_mps - BLEND_START_MPS) / (_BLEND_END_MPS - BLEND_START_MPS)
    rolling = share - sine_of_turn(share) / math.tau if 0 < share < 1 else min(max(share, 0.0), 1.0)
    return Grip(curves_at(tread.law, normal_n, friction), rolling, tread.stiffness_npm, tread.damping_nspm)


@inline
def shear_force(
    grip: Grip, sliding_mps: tuple[float, float], rim_mps: float, shear_m: tuple[float, float], step_s: float
) -> tuple[float, float, float]:
    """Longitudinal and lateral force at the end of a step, and a bound on their change with the sliding speed."""
    x_n = y_n = slope_nspm = 0.0
    if grip.rolling < 1.0:
        x_n, y_n, slope_nspm = _tread_force(grip, sliding_mps, rim_mps, shear_m, step_s)
        x_n, y_n, slope_nspm = (1.0 - grip.rolling) * x_n, (1.0 - grip.rolling) * y_n, (1.0 - grip.rolling) * slope_nspm
    if grip.rolling > 0.0:
        speed_mps = planar_norm(sliding_mps[0], sliding_mps[1])
        transport_mps = abs(rim_mps) + _LEAST_ROLLING_MPS
        along, across = (sliding_mps[0] / speed_mps, sliding_mps[1] / speed_mps) if speed_mps > 0 else (1.0, 0.0)
        per_slip_n = force_per_slip_n(grip.curves, speed_mps / transport_mps, along, across)
        secant_nspm = grip.rolling * per_slip_n / transport_mps
        x_n -= secant_nspm * sliding_mps[0]
        y_n -= secant_nspm * sliding_mps[1]
        slope_nspm += secant_nspm
    return x_n, y_n, slope_nspm


@inline
def next_shear_m(
    grip: Grip, sliding_mps: tuple[float, float], rim_mps: float, shear_m: tuple[float, float], step_s: float
) -> tuple[float, float]:
    """The tread's deflection at the end of the step."""
    x_n, y_n, _ = _tread_force(grip, sliding_mps, rim_mps, shear_m, step_s)
    lag_s = grip.damping_nspm / grip.stiffness_npm
    return (
        (lag_s * shear_m[0] - step_s * x_n / grip.stiffness_npm) / (lag_s + step_s),
        (lag_s * shear_m[1] - step_s * y_n / grip.stiffness_npm) / (lag_s + step_s),
    )


@inline
def trail_share(tread: Tread, grip: Grip, lateral_mps: float, rim_mps: float) -> float:
    return trail_per_length(tread.law, grip.curves, abs(lateral_mps) / (abs(rim_mps) + _LEAST_ROLLING_MPS))


@inline
def _tread_force(
    grip: Grip, sliding_mps: tuple[float, float], rim_mps: float, shear_m: tuple[float, float], step_s: float
) -> tuple[float, float, float]:
    """As `shear_force`, by backward Euler."""
    along, across = grip.curves.longitudinal, grip.curves.lateral
    impedance_nspm = grip.damping_nspm + step_s * grip.stiffness_npm
    kept_x = 1.0 / (1.0 + impedance_nspm * abs(rim_mps) / along.slope_n)
    kept_y = 1.0 / (1.0 + impedance_nspm * abs(rim_mps) / across.slope_n)
    x_n = -kept_x * (grip.stiffness_npm * shear_m[0] + impedance_nspm * sliding_mps[0])
    y_n = -kept_y * (grip.stiffness_npm * shear_m[1] + impedance_nspm * sliding_mps[1])
    held = 1.0 / max(planar_norm(x_n / along.peak_n, y_n / across.peak_n), 1.0)
    return held * x_n, held * y_n, held * kept_x * impedance_nspm
