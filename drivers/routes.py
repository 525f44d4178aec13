"""Draw a start, a goal and a route between them. That needs the ground, so a plan holds only the keys and a seed."""

import cmath
import math
from collections.abc import Callable
from typing import Annotated, NamedTuple

import numpy as np
from pydantic import AfterValidator, BaseModel, Field
from pydantic.dataclasses import dataclass

from collect_base.fields import CHECKED, NonNegative, Number, ordered
from collect_base.types import Floats, Json, Places
from drivers.base import Driver, Duration, integer_seed
from drivers.route import Route
from drivers.start import Start

_Length = Annotated[Number, Field(ge=8, le=5000)]
_Speed = Annotated[Number, Field(ge=0.2, le=30)]
_Lengths = Annotated[tuple[_Length, _Length], AfterValidator(ordered)]
_Speeds = Annotated[tuple[_Speed, _Speed], AfterValidator(ordered)]
_Radius = Annotated[Number, Field(ge=2, le=1000)]
_LENGTHS_M, _SPEEDS_MPS, _TURN_RADIUS_M = (25.0, 80.0), (2.0, 6.0), 10.0

_TRIES = 400
_OPEN_GROUND_M, _EDGE_M, _SPACING_M = 200.0, 4.0, 0.5
# Around a start, forwards and to the left. Its ground should slope and stray from a plane by no more than these.
_PAD_M = np.add.outer(np.linspace(-3, 3, 7), 1j * np.linspace(-1.5, 1.5, 5)).ravel()
_PAD_SLOPE, _PAD_UNEVENNESS_M = math.tan(math.radians(7)), 0.15
_BRAKING_MPS2, _CORNERING_MPS2 = 2.0, 3.0


class Lie(NamedTuple):
    """What a draw knows of the ground: the largest |x| and |y|, and for points x + iy their heights, and how far
    they are from what has been placed on it.
    """

    limits_m: tuple[float, float]
    heights_m: Callable[[Places], Floats]
    room_m: Callable[[Places], Floats]


class RouteDraw(BaseModel):
    """`length_m_range` is of the straight line to the goal, as far as the map has room."""

    model_config = CHECKED
    length_m_range: _Lengths = _LENGTHS_M
    speed_mps_range: _Speeds = _SPEEDS_MPS
    turn_radius_m: _Radius = _TURN_RADIUS_M

    def start(self, seed: int, lie: Lie) -> Start:
        """The first of many on even ground and with room ahead, or else the nearest to that."""
        rng, half_m = np.random.default_rng([seed, 0]), np.minimum(self._half_m(lie), _OPEN_GROUND_M)
        places_m = rng.uniform(-half_m, half_m, (_TRIES, 2)) @ np.array([1, 1j])
        headings = np.exp(1j * rng.uniform(-math.pi, math.pi, _TRIES))
        pads_m = places_m[:, None] + headings[:, None] * _PAD_M
        heights_m, basis = lie.heights_m(pads_m), np.column_stack([_PAD_M.real, _PAD_M.imag, np.ones(len(_PAD_M))])
        planes = heights_m @ np.linalg.pinv(basis).T
        faults = np.maximum(np.abs(heights_m - planes @ basis.T).max(axis=1) / _PAD_UNEVENNESS_M - 1, 0)
        faults += np.maximum(np.hypot(planes[:, 0], planes[:, 1]) / _PAD_SLOPE - 1, 0)
        faults += _outside_m(places_m + self._lengths_m(lie)[0] * headings, self._half_m(lie))
        faults += 100 * np.maximum(_EDGE_M - lie.room_m(places_m), 0)
        best = int(faults.round(6).argmin())
        return Start(x_m=places_m[best].real, y_m=places_m[best].imag, yaw_rad=cmath.phase(headings[best]))

    def route(self, seed: int, lie: Lie, start: Start, top_speed_mps: float) -> Route:
        """The first of many Bézier curves that stays on the map and turns gently, or else the nearest to that."""
        rng, start_m = np.random.default_rng([seed, 1]), complex(start.x_m, start.y_m)
        lengths_m, spread = rng.uniform(*self._lengths_m(lie), _TRIES), np.linspace(0.4, math.pi, _TRIES)
        chords_m = lengths_m * np.exp(1j * (start.yaw_rad + spread * rng.uniform(-1, 1, _TRIES)))
        arrivals = np.exp(1j * rng.uniform(-0.8, 0.8, _TRIES))
        handles_m = np.array([lengths_m * cmath.rect(0.4, start.yaw_rad), chords_m * (1 - 0.4 * arrivals), chords_m]).T
        curves_m = start_m + handles_m @ _bezier_weights(41)
        faults = _outside_m(curves_m, self._half_m(lie)).max(axis=1) + np.maximum(
            _EDGE_M - lie.room_m(curves_m[:, -1]), 0
        )
        faults += 10 * np.maximum(_curvatures_per_m(curves_m).max(axis=1) * self.turn_radius_m - 1, 0)
        best = int(faults.round(6).argmin())

        points_m = start_m + handles_m[best] @ _bezier_weights(math.ceil(lengths_m[best] / _SPACING_M) + 1)
        speeds_mps2 = np.full(len(points_m), min(rng.uniform(*self.speed_mps_range), top_speed_mps) ** 2)
        speeds_mps2[1:-1] = np.minimum(speeds_mps2[1:-1], _CORNERING_MPS2 / (_curvatures_per_m(points_m) + 1e-9))
        speeds_mps2[-1], reach = 0.0, 2 * _BRAKING_MPS2 * np.append(0, np.abs(np.diff(points_m)).cumsum())
        speeds_mps = np.sqrt((np.minimum.accumulate((speeds_mps2 + reach)[::-1])[::-1] - reach).clip(0))
        return Route(waypoints=np.column_stack([points_m.real, points_m.imag, speeds_mps]).round(3).tolist())

    def _half_m(self, lie: Lie) -> Floats:
        return np.maximum(np.subtract(lie.limits_m, _EDGE_M), np.divide(lie.limits_m, 2))

    def _lengths_m(self, lie: Lie) -> tuple[float, float]:
        (shortest_m, longest_m), room_m = self.length_m_range, max(1.4 * self._half_m(lie).max(), 4.0)
        return min(shortest_m, room_m), min(longest_m, room_m)


@dataclass(frozen=True, config=CHECKED)
class Routes(Driver):
    """The last three are as in `RouteDraw`."""

    duration_s: Duration = 120.0
    warmup_s: NonNegative = 0.0
    length_m_range: _Lengths = _LENGTHS_M
    speed_mps_range: _Speeds = _SPEEDS_MPS
    turn_radius_m: _Radius = _TURN_RADIUS_M

    def scenario(self, name: str, seeds: np.random.SeedSequence) -> Json:
        draw = RouteDraw(**{key: getattr(self, key) for key in RouteDraw.model_fields})
        driver = {"drawn_route": draw.model_dump(mode="json"), "seed": integer_seed(seeds)}
        return {
            "name": name,
            "family": "route",
            "duration_s": self.duration_s,
            "warmup_s": self.warmup_s,
            "driver": driver,
        }


def _bezier_weights(points: int) -> Floats:
    """Of the last three handles of a cubic curve whose first is 0."""
    share = np.linspace(0, 1, points)
    return np.array([3 * share * (1 - share) ** 2, 3 * share**2 * (1 - share), share**3])


def _curvatures_per_m(points_m: Places) -> Floats:
    steps_m = np.diff(points_m)
    return (
        2
        * np.abs(np.angle(steps_m[..., 1:] / steps_m[..., :-1]))
        / (np.abs(steps_m[..., 1:]) + np.abs(steps_m[..., :-1]))
    )


def _outside_m(points_m: Places, half_m: Floats) -> Floats:
    return np.maximum(np.maximum(np.abs(points_m.real) - half_m[0], np.abs(points_m.imag) - half_m[1]), 0)
