"""Springs and shocks, between the chassis and each lower arm."""

import numpy as np

from collect_base.jit import inline
from collect_base.records import Parameters
from collect_base.types import Floats
from collect_base.vectors import Vector, area_under, dot, look_up, norm, scale, subtract, vector
from scenarios.hmmwv.layout import CHASSIS, CORNERS, LOWER_ARM
from scenarios.hmmwv.model import Model
from scenarios.hmmwv.parameters import SHOCK_DAMPING_NSPM, SHOCK_MID_STROKE_M, SPRING_STOP_M_N
from scenarios.multibody.assembly import local_point
from scenarios.multibody.exchange import Exchange, add_force_at, point_state


class Suspension(Parameters):
    """A row for each corner. A strut's ends are in the chassis and in the lower arm."""

    spring_ends_m: Floats
    spring_curve_m_n: Floats
    free_length_m: Floats
    travel_m: Floats
    shock_ends_m: Floats
    damping_nspm: Floats
    design_z_m: Floats


def new_suspension(model: Model) -> Suspension:
    """`model` must still be in its design pose."""
    corners = model.parts.corners
    springs = [corner.suspension["Spring"] for corner in corners]

    def ends_m(name: str) -> Floats:
        return np.array(
            [
                (
                    local_point(model.chassis, corner.points_m[f"{name}_top"]),
                    local_point(wheel.lower_arm, corner.points_m[f"{name}_bottom"]),
                )
                for corner, wheel in zip(corners, model.wheels, strict=True)
            ]
        )

    return Suspension(
        spring_ends_m=ends_m("spring"),
        spring_curve_m_n=np.array([spring["Spring Curve Data"] for spring in springs]),
        free_length_m=np.array([spring["Free Length"] for spring in springs]),
        travel_m=np.array([(spring["Minimum Length"], spring["Maximum Length"]) for spring in springs]),
        shock_ends_m=ends_m("shock"),
        damping_nspm=SHOCK_DAMPING_NSPM[[corner.axle for corner in corners]],
        design_z_m=model.parts.wheel_centres_m[:, 2],
    )


@inline
def apply_suspension(suspension: Suspension, exchange: Exchange) -> float:
    """Returns the energy in the springs and their stops, up to a constant."""
    stored_j = 0.0
    for corner in range(CORNERS):
        top_m, along, length_m, _ = _strut(exchange, corner, suspension.spring_ends_m)
        curve_m_n, stretch_m = suspension.spring_curve_m_n[corner], length_m - suspension.free_length_m[corner]
        bump_m, rebound_m = suspension.travel_m[corner, 0] - length_m, length_m - suspension.travel_m[corner, 1]
        force_n = -look_up(curve_m_n, stretch_m) + look_up(SPRING_STOP_M_N, bump_m)
        force_n -= look_up(SPRING_STOP_M_N, rebound_m)
        stored_j += area_under(curve_m_n, stretch_m) + area_under(SPRING_STOP_M_N, max(bump_m, rebound_m))
        _push_apart(exchange, corner, top_m, scale(force_n, along))

        top_m, along, length_m, rate_mps = _strut(exchange, corner, suspension.shock_ends_m)
        in_stop = not SHOCK_MID_STROKE_M[0] <= length_m <= SHOCK_MID_STROKE_M[1]
        force_n = -rate_mps * suspension.damping_nspm[corner, int(in_stop), int(rate_mps >= 0)]
        _push_apart(exchange, corner, top_m, scale(force_n, along))
    return stored_j


@inline
def _strut(exchange: Exchange, corner: int, ends_m: Floats) -> tuple[Vector, Vector, float, float]:
    """Its top, its upward direction, its length and the rate of that."""
    top_m, top_mps = point_state(exchange, CHASSIS, vector(ends_m[corner, 0]))
    bottom_m, bottom_mps = point_state(exchange, LOWER_ARM + corner, vector(ends_m[corner, 1]))
    length_m = norm(subtract(top_m, bottom_m))
    along = scale(1.0 / length_m, subtract(top_m, bottom_m))
    return top_m, along, length_m, dot(subtract(top_mps, bottom_mps), along)


@inline
def _push_apart(exchange: Exchange, corner: int, top_m: Vector, force_n: Vector) -> None:
    add_force_at(exchange, CHASSIS, force_n, top_m)
    add_force_at(exchange, LOWER_ARM + corner, scale(-1.0, force_n), top_m)
