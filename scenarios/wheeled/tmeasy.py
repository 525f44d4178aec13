"""Rill's TMeasy force law, and the elastic tread that replaces it at low speed, where slip has no meaning.

The tread is a spring k and a damper c, in series with a slider. With the tread's deflection z and the sliding speed v,

    F = -(k z + c dz/dt),    v - dz/dt = -F |rim speed| / slope,

until F reaches the tire's peak, where the slider gives way. So a rolling tire has TMeasy's slope and sheds its
deflection, a standing one holds without creeping, and damper and slider can only take energy out.
"""

import math
from typing import NamedTuple

from collect_base.jit import inline
from collect_base.records import Parameters
from collect_base.types import Floats
from collect_base.vectors import planar_norm, smoothstep

_LEAST_ROLLING_MPS = 0.01
# A curve's values are extended linearly beyond the two loads that give them, but not below this share.
_LEAST_SHARE = 0.1
BLEND_START_MPS = 1.0
_BLEND_END_MPS = 3.0


class Curve(NamedTuple):
    """Force against slip: its slope at zero, its peak, and where full sliding begins."""

    slope_n: float
    peak_n: float
    sliding_n: float
    peak_slip: float
    sliding_slip: float


class Tread(Parameters):
    """The last three are as in a `Pattern`."""

    nominal_load_n: float
    largest_load_n: float
    test_friction: float
    stiffness_npm: float
    damping_nspm: float
    longitudinal: Floats
    lateral: Floats
    trail: Floats


class Grip(NamedTuple):
    """The force law of one tire for one step. `rolling` is the slip model's share; the elastic tread has the rest."""

    longitudinal: Curve
    lateral: Curve
    load: float
    rolling: float
    stiffness_npm: float
    damping_nspm: float


@inline
def grip_of(tread: Tread, normal_n: float, friction: float, speed_mps: float) -> Grip:
    """`speed_mps` is the wheel's over the ground, in any direction."""
    load_n, scale = min(normal_n, tread.largest_load_n), friction / tread.test_friction
    share = (speed_mps - BLEND_START_MPS) / (_BLEND_END_MPS - BLEND_START_MPS)
    rolling = share - math.sin(2 * math.pi * share) / (2 * math.pi) if 0 < share < 1 else min(max(share, 0.0), 1.0)
    load = load_n / tread.nominal_load_n
    longitudinal = _curve_at(tread.longitudinal, load_n, load, scale)
    lateral = _curve_at(tread.lateral, load_n, load, scale)
    return Grip(longitudinal, lateral, load, rolling, tread.stiffness_npm, tread.damping_nspm)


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
        curve = _combined(grip.longitudinal, grip.lateral, along, across)
        secant_nspm = grip.rolling * _force_per_slip_n(curve, speed_mps / transport_mps) / transport_mps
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
def trail_per_length(tread: Tread, grip: Grip, lateral_mps: float, rim_mps: float) -> float:
    """How far behind the middle of the contact patch the lateral force acts."""
    slip = abs(lateral_mps) / (abs(rim_mps) + _LEAST_ROLLING_MPS)
    initial, reversal = _by_load(tread.trail, 0, grip.load), _by_load(tread.trail, 1, grip.load)
    end = max(_by_load(tread.trail, 2, grip.load), reversal)
    if slip >= end:
        return 0.0
    weight, share = reversal / end, slip / reversal
    if share <= 1.0:
        return initial * (1.0 - (1.0 - weight) * share - weight * smoothstep(share))
    return initial * (1.0 - weight) * (1.0 - share) * ((end - slip) / (end - reversal)) ** 2


@inline
def _tread_force(
    grip: Grip, sliding_mps: tuple[float, float], rim_mps: float, shear_m: tuple[float, float], step_s: float
) -> tuple[float, float, float]:
    """As `shear_force`, by backward Euler."""
    impedance_nspm = grip.damping_nspm + step_s * grip.stiffness_npm
    kept_x = 1.0 / (1.0 + impedance_nspm * abs(rim_mps) / grip.longitudinal.slope_n)
    kept_y = 1.0 / (1.0 + impedance_nspm * abs(rim_mps) / grip.lateral.slope_n)
    x_n = -kept_x * (grip.stiffness_npm * shear_m[0] + impedance_nspm * sliding_mps[0])
    y_n = -kept_y * (grip.stiffness_npm * shear_m[1] + impedance_nspm * sliding_mps[1])
    held = 1.0 / max(planar_norm(x_n / grip.longitudinal.peak_n, y_n / grip.lateral.peak_n), 1.0)
    return held * x_n, held * y_n, held * kept_x * impedance_nspm


@inline
def _by_load(rows: Floats, column: int, load: float) -> float:
    return rows[0, column] + (rows[1, column] - rows[0, column]) * (load - 1.0)


@inline
def _positive_by_load(rows: Floats, column: int, load: float) -> float:
    return max(_by_load(rows, column, load), _LEAST_SHARE * rows[0, column])


@inline
def _curve_at(curves: Floats, load_n: float, load: float, scale: float) -> Curve:
    """Friction scales forces and slips alike, which leaves the initial slope."""
    return Curve(
        load_n * _positive_by_load(curves, 0, load),
        scale * load_n * _positive_by_load(curves, 1, load),
        scale * load_n * _positive_by_load(curves, 2, load),
        scale * _positive_by_load(curves, 3, load),
        scale * _positive_by_load(curves, 4, load),
    )


@inline
def _combined(x: Curve, y: Curve, along: float, across: float) -> Curve:
    return Curve(
        planar_norm(x.slope_n * along, y.slope_n * across),
        planar_norm(x.peak_n * along, y.peak_n * across),
        planar_norm(x.sliding_n * along, y.sliding_n * across),
        planar_norm(x.peak_slip * along, y.peak_slip * across),
        planar_norm(x.sliding_slip * along, y.sliding_slip * across),
    )


@inline
def _force_per_slip_n(curve: Curve, slip: float) -> float:
    if slip >= curve.sliding_slip:
        return curve.sliding_n / slip
    chord_n = curve.peak_n / curve.peak_slip
    slope_n = max(curve.slope_n, 2.0 * chord_n)
    if slip < curve.peak_slip:
        share = slip / curve.peak_slip
        return slope_n / (1.0 + share * (share + slope_n / chord_n - 2.0))

    # Past the peak: two parabolas, of which the first keeps the peak's curvature, or a cubic where they do not fit.
    past, span, drop_n = slip - curve.peak_slip, curve.sliding_slip - curve.peak_slip, curve.peak_n - curve.sliding_n
    curvature_n = chord_n * chord_n / (slope_n * curve.peak_slip)
    joint = drop_n / (curvature_n * span)
    if joint > span:
        return (curve.peak_n - drop_n * smoothstep(past / span)) / slip
    if past <= joint:
        return (curve.peak_n - curvature_n * past * past) / slip
    return (curve.sliding_n + curvature_n * joint / (span - joint) * (span - past) ** 2) / slip
