"""A driving scenario, and the commands that it gives the vehicle."""

import math
from typing import Self

import numpy as np
from pydantic import BaseModel, Field, StrictBool, model_validator

from collect_base.fields import CHECKED, NonNegative
from collect_base.types import Floats
from drivers.base import Duration
from drivers.policy import Policy, PolicyDriver
from drivers.profiles import Hold, Profile
from drivers.route import Route
from drivers.routes import Lie, RouteDraw
from drivers.start import Start


class Controls(PolicyDriver):
    """A control left out is 0. `pedal` stands for both pedals: throttle where positive, braking where negative.

    `reverse` asks for reverse gear where it is 0.5 or more. `suit_vehicle` tames the others as `suiting` does.
    A `route` takes the place of all controls, and so does a `policy` or a `drawn_route`, with its `seed`.
    """

    steering: Profile | None = None
    throttle: Profile | None = None
    braking: Profile | None = None
    pedal: Profile | None = None
    reverse: Profile | None = None
    suit_vehicle: StrictBool | None = None
    route: Route | None = None
    drawn_route: RouteDraw | None = None

    @model_validator(mode="after")
    def _one_way_to_press_pedals(self) -> Self:
        if self.pedal and (self.throttle or self.braking):
            raise ValueError("give either pedal, or throttle and braking")
        profiles = self.steering or self.throttle or self.braking or self.pedal or self.reverse
        instead = [each for each in (self.policy, self.route, self.drawn_route) if each is not None]
        if len(instead) + bool(profiles) > 1:
            raise ValueError("give either a policy, a route, or profiles")
        if self.suit_vehicle and (instead or self.reverse):
            raise ValueError("suit_vehicle is for profiles that drive forwards; leave it out")
        return self


class DrivingScenario(BaseModel):
    model_config = CHECKED
    name: str
    family: str = Field(default="")
    duration_s: Duration
    warmup_s: NonNegative
    driver: Controls
    start: Start | None = None

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.warmup_s >= self.duration_s:
            raise ValueError(f"warmup_s {self.warmup_s} should be less than duration_s {self.duration_s}")
        self.family = self.family or self.name
        return self

    def policy(self) -> Policy | None:
        return self.driver.built(self.duration_s, self.warmup_s)

    def start_on(self, lie: Lie) -> Start | None:
        """Without a start of its own, that of its route."""
        route, draw = self.driver.route, self.driver.drawn_route
        return self.start or (route.start() if route else draw.start(self.driver.seed or 0, lie) if draw else None)

    def route_from(self, start: Start | None, lie: Lie, top_speed_mps: float) -> Route | None:
        draw = self.driver.drawn_route
        return draw.route(self.driver.seed or 0, lie, start or Start(), top_speed_mps) if draw else self.driver.route

    def table_times_s(self, table_step_s: float) -> Floats:
        """The published collectors' table: a running sum, rounded, and closed with the duration."""
        sums_s = np.cumsum(np.full(math.ceil(self.duration_s / table_step_s) + 1, table_step_s))
        times_s = np.append(0.0, sums_s[sums_s < self.duration_s].round(10))
        return times_s if abs(times_s[-1] - self.duration_s) <= 1e-9 else np.append(times_s, self.duration_s)

    def commands(self, times_s: Floats, table_step_s: float, interpolate: bool = True, reverse: bool = False) -> Floats:
        """Steering, throttle and braking, a row for each time: the clamped table, interpolated linearly or held.

        A `hold` profile needs no table, and so changes at its own times. `reverse` adds that column.
        """
        table_s = self.table_times_s(table_step_s)
        asked_s = times_s if interpolate else (np.floor(times_s / table_step_s + 1e-6) * table_step_s).round(10)

        def control(profile: Profile | None, lowest: float) -> Floats:
            if profile is None:
                return np.zeros(len(times_s))
            if isinstance(profile, Hold):
                return profile.at(times_s).clip(lowest, 1.0)
            return np.interp(asked_s, table_s, profile.at(table_s).clip(lowest, 1.0))

        if self.driver.pedal:
            # Split after interpolating, or both pedals would be down between two table entries.
            pedal = control(self.driver.pedal, -1.0)
            throttle, braking = np.where(pedal > 0, pedal, 0.0), np.where(pedal < 0, -pedal, 0.0)
        else:
            throttle, braking = control(self.driver.throttle, 0.0), control(self.driver.braking, 0.0)
        direction = [control(self.driver.reverse, 0.0)] if reverse else []
        return np.column_stack([control(self.driver.steering, -1.0), throttle, braking, *direction])
