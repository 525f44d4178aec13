"""Springs and shocks. Chrono tells their kind from the keys that they have."""

from typing import NamedTuple

import numpy as np

from collect_base.types import Floats
from scenarios.vehicles.sheet import MOST_POINTS, Sheet

# Longer than any strut
_FAR_M = 10.0
MOST_MAP_POINTS = MOST_POINTS // 2


class DampingMap(NamedTuple):
    """A row of tensions for each rate, and a column for each stretch."""

    rates_mps: Floats
    stretches_m: Floats
    tensions_n: Floats


class Law(NamedTuple):
    """A strut's tension is its spring's, its stops' and that of at most one of the three dampers."""

    free_length_m: float = 0.0
    spring_m_n: Floats | None = None
    # The stops act outside these lengths.
    travel_m: tuple[float, float] = (-_FAR_M, _FAR_M)
    # By mid-stroke or beyond, and then by compression or rebound
    damping_nspm: Floats | None = None
    mid_stroke_m: tuple[float, float] = (-_FAR_M, _FAR_M)
    degressivity_spm: tuple[float, float] = (0.0, 0.0)
    damping_mps_n: Floats | None = None
    damping_map: DampingMap | None = None


def law_of(sheet: Sheet, published: bool) -> Law:
    """A map wins over curves, and curves over coefficients. Chrono reads no coefficient beside any curve."""
    if sheet.has("Map Data"):
        return _mapped(sheet)
    if sheet.has("Spring Curve Data") or sheet.has("Damping Curve Data"):
        if sheet.has("Spring Curve Data"):
            law = _sprung(sheet, sheet.table("Spring Curve Data"))
        else:
            law = _linear_spring(sheet) if sheet.has("Spring Coefficient") and not published else Law()
        if sheet.has("Damping Curve Data"):
            return law._replace(damping_mps_n=sheet.table("Damping Curve Data"))
        return _linearly_damped(sheet, law) if sheet.has("Damping Coefficient") and not published else law
    if sheet.has("Curve Data") and not sheet.has("Spring Coefficient"):
        raise sheet.error(
            "Curve Data", 'is Chrono 8\'s; rename it "Spring Curve Data", or a shock\'s "Damping Curve Data"'
        )
    if sheet.has("Spring Coefficient"):
        law = _linear_spring(sheet)
        if not sheet.has("Damping Coefficient"):
            return law
    elif sheet.has(*(keys := ("Degressivity Compression", "Degressivity Expansion"))):
        law = Law(degressivity_spm=(sheet.non_negative(keys[0]), sheet.non_negative(keys[1])))
    else:
        law = Law()
    return _linearly_damped(sheet, law)


def _linear_spring(sheet: Sheet) -> Law:
    return _sprung(sheet, np.outer((-_FAR_M, _FAR_M), (1, sheet.non_negative("Spring Coefficient"))))


def _linearly_damped(sheet: Sheet, law: Law) -> Law:
    return law._replace(damping_nspm=np.full((2, 2), sheet.non_negative("Damping Coefficient")))


def _sprung(sheet: Sheet, curve_m_n: Floats) -> Law:
    law = Law(sheet.number("Free Length"), curve_m_n - (0, sheet.number("Preload", 0.0)))
    if sheet.has("Minimum Length", "Maximum Length"):
        travel_m = sheet.number("Minimum Length"), sheet.number("Maximum Length")
        if travel_m[0] > travel_m[1]:
            raise sheet.error("Minimum Length", "is above the Maximum Length; swap them")
        return law._replace(travel_m=travel_m)
    return law


def _mapped(sheet: Sheet) -> Law:
    """What the map gives at rest is a spring, whose energy is known. Chrono gives it no free length, and no stops."""
    stretches_m = sheet.array("Deformation", (None,), "a list of numbers")
    rows = sheet.array("Map Data", (None, 1 + len(stretches_m)), "rows of a speed and a force for each deformation")
    for key, values in (("Deformation", stretches_m), ("Map Data", rows[:, 0])):
        if not 2 <= len(values) <= MOST_MAP_POINTS or (np.diff(values) <= 0).any():
            raise sheet.error(key, f"should have 2 to {MOST_MAP_POINTS} rising entries; correct it")
    at_rest_n = np.array([_extended(rows[:, 0], column, 0.0) for column in rows.T[1:]])
    knots_m = stretches_m[0] - _FAR_M, *stretches_m, stretches_m[-1] + _FAR_M
    spring_m_n = np.array([(knot_m, _extended(stretches_m, at_rest_n, knot_m)) for knot_m in knots_m])
    return Law(
        spring_m_n=spring_m_n - (0, sheet.number("Preload", 0.0)),
        damping_map=DampingMap(rows[:, 0], stretches_m, rows[:, 1:] - at_rest_n),
    )


def _extended(xs: Floats, ys: Floats, x: float) -> float:
    k = int(np.clip(np.searchsorted(xs, x), 1, len(xs) - 1))
    return float(ys[k - 1] + (x - xs[k - 1]) * (ys[k] - ys[k - 1]) / (xs[k] - xs[k - 1]))
