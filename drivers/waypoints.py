"""Follow a random smooth path at random speeds, with exploration noise, and stay on the map."""

import cmath
import dataclasses
import math
from itertools import chain
from typing import Annotated, Self

import numpy as np
from pydantic import AfterValidator, Field
from pydantic.dataclasses import dataclass

from collect_base.fields import CHECKED, NonNegative, Number, Positive, ordered
from collect_base.types import Floats
from drivers.policy import Command, Controller, Handling, Observation, Policy
from drivers.start import Start

Speed = Annotated[Number, Field(ge=0.5, le=30)]

_SPACING_M = 0.5
_OPEN_GROUND_M = 200.0
_EDGE_M, _MOST_DRAWS = 3.0, 20
_BRAKING_MPS2 = 1.5
# The distance over which the path's curvature can change fully
_EASING_M = 8.0
# The HMMWV's
_SPEEDS_MPS, _TURN_RADIUS_M, _STEERING_GAIN_M = (3.0, 14.0), 14.0, 8.0
# Tires slip, so a turn takes more steering than its geometry says.
_UNDERSTEER = 1.2


@dataclass(frozen=True, kw_only=True, config=CHECKED)
class Waypoints(Policy):
    """`steering_gain_m` is the steering for a curvature of 1/m. The noises are standard deviations.

    Set to None, the speeds, the radius and the gain follow from the vehicle.
    """

    speed_mps_range: Annotated[tuple[Speed, Speed], AfterValidator(ordered)] | None = _SPEEDS_MPS
    turn_radius_m: Annotated[Number, Field(ge=2)] | None = _TURN_RADIUS_M
    lateral_acceleration_mps2: Positive = 3.0
    steering_gain_m: Positive | None = _STEERING_GAIN_M
    steering_noise: NonNegative = 0.08
    pedal_noise: NonNegative = 0.1
    noise_time_s: Positive = 1.0

    def suited_to(self, handling: Handling) -> Self:
        """Its tightest turn is twice as wide as the vehicle's, and it stays below the top speed."""
        wheelbase_m, lock_rad, top_mps = handling
        if lock_rad <= 0:
            raise ValueError("waypoints needs a vehicle that steers to the left; change the sign of its Maximum Angle")
        slowest_mps, fastest_mps = np.clip([top_mps / 4, 0.85 * top_mps], 0.5, _SPEEDS_MPS).tolist()
        return dataclasses.replace(
            self,
            speed_mps_range=self.speed_mps_range or (slowest_mps, fastest_mps),
            turn_radius_m=self.turn_radius_m or max(2 * wheelbase_m / math.tan(lock_rad), 2.0),
            steering_gain_m=self.steering_gain_m or _UNDERSTEER * wheelbase_m / lock_rad,
        )

    def controller(self, rng: np.random.Generator, limits_m: tuple[float, float]) -> Controller:
        return _Follower(self, *self.path(rng, limits_m), rng)

    def controller_from(self, start: Start, rng: np.random.Generator, limits_m: tuple[float, float]) -> Controller:
        return _Follower(self, *self.path(rng, limits_m, start), rng)

    def path(
        self, rng: np.random.Generator, limits_m: tuple[float, float], start: Start | None = None
    ) -> tuple[Floats, Floats]:
        """Points as x + iy, half a metre apart, and the speed at each.

        On a small map a path may swing wide of it. Then another is drawn, unless the start leaves no better one.
        """
        paths = (self._drawn_path(rng, limits_m, start or Start()) for _ in range(_MOST_DRAWS))
        first, inner_m = next(paths), np.subtract(limits_m, _EDGE_M)
        inside = (each for each in chain([first], paths) if (inner_m > np.abs([each[0].real, each[0].imag]).T).all())
        return next(inside, first)

    def _drawn_path(
        self, rng: np.random.Generator, limits_m: tuple[float, float], start: Start
    ) -> tuple[Floats, Floats]:
        """It turns toward one waypoint after another."""
        half_m = np.minimum(limits_m, _OPEN_GROUND_M + np.abs([start.x_m, start.y_m]))
        radius_m = min(self.turn_radius_m or _TURN_RADIUS_M, half_m.min() / 3)
        range_mps = self.speed_mps_range or _SPEEDS_MPS
        # Past a waypoint there must be room to turn back, and to run wide in doing so.
        inner_m = np.maximum(half_m - 2 * radius_m - _EASING_M, 0.0)
        point_m, heading, curvature, left_m = complex(start.x_m, start.y_m), cmath.rect(1, start.yaw_rad), 0.0, 0.0
        waypoint_m, speed_mps, points_m, speeds_mps = 0j, 0.0, [], []
        for _ in range(math.ceil((self.duration_s * range_mps[1] + 50) / _SPACING_M)):
            if left_m <= 0 or abs(waypoint_m - point_m) < _EASING_M:
                way_m = heading * cmath.rect(rng.uniform(2, 7) * radius_m, rng.uniform(-2.2, 2.2))
                waypoint_m = complex(*np.clip([(point_m + way_m).real, (point_m + way_m).imag], -inner_m, inner_m))
                speed_mps, left_m = rng.uniform(*range_mps), abs(way_m) + math.pi * radius_m
            wanted = math.tanh(2 * cmath.phase((waypoint_m - point_m) / heading)) / radius_m
            change = _SPACING_M / _EASING_M / radius_m
            curvature += min(max(wanted - curvature, -change), change)
            points_m.append(point_m)
            speeds_mps.append(min(speed_mps, math.sqrt(self.lateral_acceleration_mps2 / max(abs(curvature), 1e-9))))
            heading *= cmath.rect(1, curvature * _SPACING_M)
            point_m, left_m = point_m + _SPACING_M * heading, left_m - _SPACING_M
        # Slow down in time: v^2 + 2 a s may not exceed that of any later point.
        reach = 2 * _BRAKING_MPS2 * _SPACING_M * np.arange(len(points_m))
        return np.array(points_m), np.sqrt(np.minimum.accumulate((np.square(speeds_mps) + reach)[::-1])[::-1] - reach)


class _Follower:
    """Pure pursuit, and a PI law on one pedal axis."""

    def __init__(self, settings: Waypoints, points_m: Floats, speeds_mps: Floats, rng: np.random.Generator) -> None:
        self._settings, self._points_m, self._speeds_mps, self._rng = settings, points_m, speeds_mps, rng
        self._nearest, self._held_pedal, self._noise = 0, 0.0, np.zeros(2)

    def __call__(self, seen: Observation) -> Command:
        settings, here_m, speed_mps = self._settings, complex(seen.pos_x_m, seen.pos_y_m), seen.vel_body_x_mps
        self._nearest += int(np.abs(self._points_m[self._nearest : self._nearest + 40] - here_m).argmin())
        ahead = min(self._nearest + round((5 + 0.6 * abs(speed_mps)) / _SPACING_M), len(self._points_m) - 1)
        aim_m = (self._points_m[ahead] - here_m) * cmath.rect(1, -seen.yaw_rad)
        curvature = (
            2 * math.sin(min(max(cmath.phase(aim_m), -math.pi / 2), math.pi / 2)) / min(max(abs(aim_m), 1.0), 20.0)
        )
        gain_m = settings.steering_gain_m or _STEERING_GAIN_M
        steering = gain_m * curvature + 0.5 * (curvature * speed_mps - seen.yaw_rate_radps)

        lacking_mps = self._speeds_mps[self._nearest] - speed_mps
        self._held_pedal = min(max(self._held_pedal + 0.05 * lacking_mps * settings.control_step_s, 0.0), 0.6)
        decay = math.exp(-settings.control_step_s / settings.noise_time_s)
        self._noise = decay * self._noise + math.sqrt(1 - decay**2) * self._rng.standard_normal(2)
        pedal = min(self._held_pedal + 0.2 * lacking_mps, 0.8) + settings.pedal_noise * self._noise[1]
        return Command(steering + settings.steering_noise * self._noise[0], max(0.0, pedal), max(0.0, -pedal))
