"""Rill's TMeasy tire model, as Chrono 10's `ChTMeasyTire` has it.

Up to its peak F_m at the slip s_m, the force is F = F' s / (1 + r (r + F' s_m / F_m - 2)), with r = s / s_m and the
initial slope F'. It then falls to the sliding force. Under combined slip, each of a curve's five values is the norm of
the two directions' values, weighted by the slip's direction.
"""

from typing import NamedTuple

from collect_base.jit import implements, inline
from collect_base.records import Parameters
from collect_base.types import Floats
from collect_base.vectors import planar_norm, smoothstep
from scenarios.vehicles.wheeled.tires import law

# A curve's values are extended linearly beyond the two loads that give them, but not below this share.
_LEAST_SHARE = 0.1


class Tmeasy(Parameters):
    """The last three are as in a `Pattern`."""

    nominal_load_n: float
    largest_load_n: float
    test_friction: float
    longitudinal: Floats
    lateral: Floats
    trail: Floats


class Curve(NamedTuple):
    """Force against slip: its slope at zero, its peak, and where full sliding begins."""

    slope_n: float
    peak_n: float
    sliding_n: float
    peak_slip: float
    sliding_slip: float


class Curves(NamedTuple):
    """`load` is a multiple of the nominal one."""

    longitudinal: Curve
    lateral: Curve
    load: float


@implements(law.curves_at, Tmeasy)
def _curves_at(tire: Tmeasy, normal_n: float, friction: float) -> Curves:
    load_n, scale = min(normal_n, tire.largest_load_n), friction / tire.test_friction
    load = load_n / tire.nominal_load_n
    return Curves(_curve_at(tire.longitudinal, load_n, load, scale), _curve_at(tire.lateral, load_n, load, scale), load)


@implements(law.force_per_slip_n, Curves)
def _combined_force_per_slip_n(curves: Curves, slip: float, along: float, across: float) -> float:
    return _force_per_slip_n(_combined(curves.longitudinal, curves.lateral, along, across), slip)


@implements(law.trail_per_length, Tmeasy)
def _trail_per_length(tire: Tmeasy, curves: Curves, slip: float) -> float:
    initial, reversal = _by_load(tire.trail, 0, curves.load), _by_load(tire.trail, 1, curves.load)
    end = max(_by_load(tire.trail, 2, curves.load), reversal)
    if slip >= end:
        return 0.0
    weight, share = reversal / end, slip / reversal
    if share <= 1.0:
        return initial * (1.0 - (1.0 - weight) * share - weight * smoothstep(share))
    return initial * (1.0 - weight) * (1.0 - share) * ((end - slip) / (end - reversal)) ** 2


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
