"""Rill's TMeasy force law, and the Dahl bristle that replaces it at low speed."""

import math
from typing import NamedTuple

from collect_base.jit import inline
from collect_base.records import Parameters
from collect_base.types import Floats
from collect_base.vectors import planar_norm

_LEAST_ROLLING_MPS = 0.01
_BRISTLE_STIFFNESS_NPM = 1e5
_BRISTLE_DAMPING_NSPM = 5e3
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
    longitudinal: Floats
    lateral: Floats
    trail: Floats


class Grip(NamedTuple):
    """The force law of one tire for one step. `rolling` is the slip model's share; the bristle has the rest."""

    longitudinal: Curve
    lateral: Curve
    load: float
    bristle_limit_n: float
    rolling: float


@inline
def grip_of(tread: Tread, normal_n: float, friction: float, forward_mps: float) -> Grip:
    load_n, scale = min(normal_n, tread.largest_load_n), friction / tread.test_friction
    share = (forward_mps - BLEND_START_MPS) / (_BLEND_END_MPS - BLEND_START_MPS)
    rolling = share - math.sin(2 * math.pi * share) / (2 * math.pi) if 0 < share < 1 else min(max(share, 0.0), 1.0)
    load = load_n / tread.nominal_load_n
    longitudinal = _curve_at(tread.longitudinal, load_n, load, scale)
    return Grip(longitudinal, _curve_at(tread.lateral, load_n, load, scale), load, load_n * scale, rolling)


@inline
def shear_force(
    grip: Grip, sliding_mps: tuple[float, float], rim_mps: float, bristle_m: tuple[float, float], step_s: float
) -> tuple[float, float, float]:
    """Longitudinal and lateral force at the end of a step, and a bound on their change with the sliding speed."""
    x_n = y_n = slope_nspm = 0.0
    if grip.rolling < 1.0:
        x_n = _bristle_force_n(grip, bristle_m[0], sliding_mps[0], step_s)
        y_n = _bristle_force_n(grip, bristle_m[1], sliding_mps[1], step_s)
        share = (1.0 - grip.rolling) * grip.bristle_limit_n / max(planar_norm(x_n, y_n), grip.bristle_limit_n)
        x_n, y_n = share * x_n, share * y_n
        slope_nspm = share * (_BRISTLE_DAMPING_NSPM + step_s * _BRISTLE_STIFFNESS_NPM)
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
def bent_bristle_m(grip: Grip, bristle_m: float, sliding_mps: float, step_s: float) -> float:
    """Dahl's law over one step, by backward Euler."""
    relaxation = step_s * _BRISTLE_STIFFNESS_NPM * abs(sliding_mps) / grip.bristle_limit_n
    return (bristle_m + step_s * sliding_mps) / (1.0 + relaxation)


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
        return initial * (1.0 - (1.0 - weight) * share - weight * _smoothstep(share))
    return initial * (1.0 - weight) * (1.0 - share) * ((end - slip) / (end - reversal)) ** 2


@inline
def _bristle_force_n(grip: Grip, bristle_m: float, sliding_mps: float, step_s: float) -> float:
    bent_m = bent_bristle_m(grip, bristle_m, sliding_mps, step_s)
    return -_BRISTLE_STIFFNESS_NPM * bent_m - _BRISTLE_DAMPING_NSPM * (bent_m - bristle_m) / step_s


@inline
def _by_load(rows: Floats, column: int, load: float) -> float:
    return rows[0, column] + (rows[1, column] - rows[0, column]) * (load - 1.0)


@inline
def _smoothstep(share: float) -> float:
    return share * share * (3.0 - 2.0 * share)


@inline
def _curve_at(curves: Floats, load_n: float, load: float, scale: float) -> Curve:
    """Friction scales forces and slips alike, which leaves the initial slope."""
    return Curve(
        load_n * _by_load(curves, 0, load),
        scale * load_n * _by_load(curves, 1, load),
        scale * load_n * _by_load(curves, 2, load),
        scale * _by_load(curves, 3, load),
        scale * _by_load(curves, 4, load),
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
        return (curve.peak_n - drop_n * _smoothstep(past / span)) / slip
    if past <= joint:
        return (curve.peak_n - curvature_n * past * past) / slip
    return (curve.sliding_n + curvature_n * joint / (span - joint) * (span - past) ** 2) / slip
