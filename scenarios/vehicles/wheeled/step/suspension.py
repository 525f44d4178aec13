"""Springs and shocks, between the chassis and each corner's arm."""

from collections.abc import Sequence

import numpy as np

from collect_base.jit import inline, subroutine
from collect_base.records import Parameters, array_of
from collect_base.types import Floats
from collect_base.vectors import dot, look_up, look_up_with_area, norm, scale, subtract, vector
from scenarios.multibody.assembly import local_point
from scenarios.multibody.exchange import Exchange, add_force_at, point_state
from scenarios.vehicles.sheet import padded
from scenarios.vehicles.wheeled.layout import CHASSIS, MOST_STRUTS
from scenarios.vehicles.wheeled.model import Model
from scenarios.vehicles.wheeled.templates.struts import MOST_MAP_POINTS, DampingMap, Law

# Chrono's spring stop: force against the distance past the minimum or maximum length.
_STOP_M_N = np.array([[0, 0], [0.01, 1e3], [0.02, 2.5e3], [0.03, 4.5e3], [0.04, 7.5e3], [0.05, 12.5e3], [0.06, 125e3]])
_NO_CURVE = np.zeros((1, 2))
_NO_MAP = DampingMap(np.zeros(0), np.zeros(0), np.zeros((0, 0)))


class Strut(Parameters):
    """As its `Law` describes. Its ends are in the chassis and in the body `arm`."""

    arm: int
    ends_m: Floats
    free_length_m: float
    has_spring: bool
    has_coefficients: bool
    has_curve: bool
    travel_m: Floats
    damping_nspm: Floats
    mid_stroke_m: Floats
    degressivity_spm: Floats
    spring_m_n: Floats
    damping_mps_n: Floats
    map_rates: int
    map_stretches: int
    map_rates_mps: Floats
    map_stretches_m: Floats
    map_tensions_n: Floats


class Suspension(Parameters):
    """The first `count` struts are real."""

    count: int
    design_z_m: Floats
    struts: Sequence[Strut]


def new_suspension(model: Model) -> Suspension:
    """`model` must still be in its design pose."""
    struts = [
        _strut(
            law, model.row_of(wheel.arm), np.array([local_point(model.chassis, top_m), local_point(wheel.arm, end_m)])
        )
        for corner, wheel in zip(model.parts.corners, model.wheels, strict=True)
        for top_m, end_m, law in corner.suspension.struts
    ]
    unused = [_strut(Law(), CHASSIS, np.zeros((2, 3))) for _ in range(MOST_STRUTS - len(struts))]
    return Suspension(
        count=len(struts), design_z_m=model.parts.wheel_centres_m[:, 2], struts=array_of(*struts, *unused)
    )


def _strut(law: Law, arm: int, ends_m: Floats) -> Strut:
    def filled(values: Floats) -> Floats:
        whole = np.zeros((MOST_MAP_POINTS,) * values.ndim)
        whole[tuple(map(slice, values.shape))] = values
        return whole

    rates_mps, stretches_m, tensions_n = law.damping_map or _NO_MAP
    return Strut(
        arm=arm,
        ends_m=ends_m,
        free_length_m=law.free_length_m,
        has_spring=law.spring_m_n is not None,
        has_coefficients=law.damping_nspm is not None,
        has_curve=law.damping_mps_n is not None,
        travel_m=np.array(law.travel_m),
        damping_nspm=np.zeros((2, 2)) if law.damping_nspm is None else law.damping_nspm,
        mid_stroke_m=np.array(law.mid_stroke_m),
        degressivity_spm=np.array(law.degressivity_spm),
        spring_m_n=padded(_NO_CURVE if law.spring_m_n is None else law.spring_m_n),
        damping_mps_n=padded(_NO_CURVE if law.damping_mps_n is None else law.damping_mps_n),
        map_rates=len(rates_mps),
        map_stretches=len(stretches_m),
        map_rates_mps=filled(rates_mps),
        map_stretches_m=filled(stretches_m),
        map_tensions_n=filled(tensions_n),
    )


@inline
def apply_suspension(suspension: Suspension, exchange: Exchange) -> float:
    """Returns the energy in the springs and their stops, up to a constant."""
    stored_j = 0.0
    for number in range(suspension.count):
        strut = suspension.struts[number]
        top_m, top_mps = point_state(exchange, CHASSIS, vector(strut.ends_m[0]))
        bottom_m, bottom_mps = point_state(exchange, strut.arm, vector(strut.ends_m[1]))
        length_m = norm(subtract(top_m, bottom_m))
        along = scale(1.0 / length_m, subtract(top_m, bottom_m))
        force_n = -_damping_n(strut, length_m, dot(subtract(top_mps, bottom_mps), along))
        if strut.has_spring:
            tension_n, spring_j = look_up_with_area(strut.spring_m_n, length_m - strut.free_length_m)
            force_n, stored_j = force_n - tension_n, stored_j + spring_j
            bump_m, rebound_m = strut.travel_m[0] - length_m, length_m - strut.travel_m[1]
            if max(bump_m, rebound_m) > 0.0:
                stop_n, stop_j = look_up_with_area(_STOP_M_N, max(bump_m, rebound_m))
                force_n, stored_j = force_n + (stop_n if bump_m > 0.0 else -stop_n), stored_j + stop_j
        add_force_at(exchange, CHASSIS, scale(force_n, along), top_m)
        add_force_at(exchange, strut.arm, scale(-force_n, along), top_m)
    return stored_j


@inline
def _damping_n(strut: Strut, length_m: float, rate_mps: float) -> float:
    if strut.has_coefficients:
        in_stop, rebounding = int(not strut.mid_stroke_m[0] <= length_m <= strut.mid_stroke_m[1]), int(rate_mps >= 0)
        tension_n, degressivity_spm = (
            rate_mps * strut.damping_nspm[in_stop, rebounding],
            strut.degressivity_spm[rebounding],
        )
        return tension_n / (1.0 + degressivity_spm * abs(rate_mps)) if degressivity_spm else tension_n
    if strut.has_curve:
        return look_up(strut.damping_mps_n, rate_mps)
    return _mapped_n(strut, length_m - strut.free_length_m, rate_mps) if strut.map_rates else 0.0


@subroutine
def _mapped_n(strut: Strut, stretch_m: float, rate_mps: float) -> float:
    """Bilinear, also beyond the map."""
    row, down = _cell(strut.map_rates_mps, strut.map_rates, rate_mps)
    column, right = _cell(strut.map_stretches_m, strut.map_stretches, stretch_m)
    tensions_n = strut.map_tensions_n
    first_n = (1 - right) * tensions_n[row, column] + right * tensions_n[row, column + 1]
    second_n = (1 - right) * tensions_n[row + 1, column] + right * tensions_n[row + 1, column + 1]
    return (1 - down) * first_n + down * second_n


@inline
def _cell(knots: Floats, count: int, value: float) -> tuple[int, float]:
    cell = 0
    while cell < count - 2 and value > knots[cell + 1]:
        cell += 1
    return cell, (value - knots[cell]) / (knots[cell + 1] - knots[cell])
