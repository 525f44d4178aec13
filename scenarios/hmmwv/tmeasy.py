"""Rill's TMeasy force law with Chrono's truck tire values, and the Dahl bristle that replaces it at low speed."""

import math
from typing import NamedTuple

from collect_base.jit import inline
from collect_base.vectors import planar_norm
from scenarios.hmmwv.parameters import TIRE_RATED_LOAD_N

NOMINAL_LOAD_N = TIRE_RATED_LOAD_N / 2
_LARGEST_LOAD_N = 3.5 * NOMINAL_LOAD_N
_TEST_FRICTION = 0.8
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


# At the nominal load and at twice that. Forces are per unit of load.
_LONGITUDINAL = Curve(17.7764, 0.89965, 0.46183, 0.10811, 0.66667), Curve(14.5301, 0.77751, 0.42349, 0.12389, 0.66667)
_LATERAL = Curve(7.4013, 0.75876, 0.68276, 0.33167, 1.0296), Curve(6.8505, 0.72628, 0.65319, 0.33216, 1.0296)
_TRAIL_PER_LENGTH = 0.178, 0.19
_TRAIL_REVERSAL_SLIP = 0.36484, 0.36538
_TRAIL_END_SLIP = 1.0296


class Grip(NamedTuple):
    """The force law of one tire for one step. `rolling` is the slip model's share; the bristle has the rest."""

    longitudinal: Curve
    lateral: Curve
    load: float
    bristle_limit_n: float
    rolling: float


@inline
def grip_of(normal_n: float, friction: float, forward_mps: float) -> Grip:
    load_n, scale = min(normal_n, _LARGEST_LOAD_N), friction / _TEST_FRICTION
    share = (forward_mps - BLEND_START_MPS) / (_BLEND_END_MPS - BLEND_START_MPS)
    rolling = share - math.sin(2 * math.pi * share) / (2 * math.pi) if 0 < share < 1 else min(max(share, 0.0), 1.0)
    longitudinal, lateral = _curve_at(_LONGITUDINAL, load_n, scale), _curve_at(_LATERAL, load_n, scale)
    return Grip(longitudinal, lateral, load_n / NOMINAL_LOAD_N, load_n * scale, rolling)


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
def trail_per_length(grip: Grip, lateral_mps: float, rim_mps: float) -> float:
    """How far behind the middle of the contact patch the lateral force acts."""
    slip = abs(lateral_mps) / (abs(rim_mps) + _LEAST_ROLLING_MPS)
    if slip >= _TRAIL_END_SLIP:
        return 0.0
    initial = _by_load(_TRAIL_PER_LENGTH[0], _TRAIL_PER_LENGTH[1], grip.load)
    reversal = _by_load(_TRAIL_REVERSAL_SLIP[0], _TRAIL_REVERSAL_SLIP[1], grip.load)
    weight, share = reversal / _TRAIL_END_SLIP, slip / reversal
    if share <= 1.0:
        return initial * (1.0 - (1.0 - weight) * share - weight * _smoothstep(share))
    return initial * (1.0 - weight) * (1.0 - share) * ((_TRAIL_END_SLIP - slip) / (_TRAIL_END_SLIP - reversal)) ** 2


@inline
def _bristle_force_n(grip: Grip, bristle_m: float, sliding_mps: float, step_s: float) -> float:
    bent_m = bent_bristle_m(grip, bristle_m, sliding_mps, step_s)
    return -_BRISTLE_STIFFNESS_NPM * bent_m - _BRISTLE_DAMPING_NSPM * (bent_m - bristle_m) / step_s


@inline
def _by_load(nominal: float, doubled: float, load: float) -> float:
    return nominal + (doubled - nominal) * (load - 1.0)


@inline
def _smoothstep(share: float) -> float:
    return share * share * (3.0 - 2.0 * share)


@inline
def _curve_at(curves: tuple[Curve, Curve], load_n: float, scale: float) -> Curve:
    """Friction scales forces and slips alike, which leaves the initial slope."""
    nominal, doubled = curves
    load = load_n / NOMINAL_LOAD_N
    return Curve(
        load_n * _by_load(nominal.slope_n, doubled.slope_n, load),
        scale * load_n * _by_load(nominal.peak_n, doubled.peak_n, load),
        scale * load_n * _by_load(nominal.sliding_n, doubled.sliding_n, load),
        scale * _by_load(nominal.peak_slip, doubled.peak_slip, load),
        scale * _by_load(nominal.sliding_slip, doubled.sliding_slip, load),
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
