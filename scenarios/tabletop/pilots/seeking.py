"""A script that visits one object after another, and pushes, taps, topples or leans on it."""

from collections import Counter
from typing import TYPE_CHECKING

import numpy as np

from collect_base.types import Floats
from drivers.joystick import Stick
from scenarios.tabletop.contacts import QUIET_FRAMES
from scenarios.tabletop.pilots.mover import Mover, Moves
from scenarios.tabletop.pilots.steering import Steering, stream
from scenarios.tabletop.pilots.survey import HIGHEST_M, LOWEST_M, WAYS, Survey, inside_m

if TYPE_CHECKING:  # it loads PyChrono
    from scenarios.tabletop.world import TabletopWorld

_USUAL_SEEK, _ACCELERATION_MPS2 = 0.8, 5.0
_MANNERS = {"push": 0.35, "tap": 0.3, "topple": 0.15, "rest": 0.2}
_STAND_OFF_M, _MIDDLE_M = 0.015, 0.7j
# Of the joystick's own wandering, on a move's velocity
_WANDERING = 0.15


class _Seeker(Mover):
    def __init__(self, world: "TabletopWorld", stick: Stick, seed: int) -> None:
        super().__init__(world, _ACCELERATION_MPS2)
        self._rng, self._steering, self._pace = stream(seed, 1), Steering(stick, seed), stick.seek / _USUAL_SEEK
        self._tried, self._touched = Counter[int](), set[int]()

    def action(self, velocity_mps: Floats) -> Floats:
        self._touched.update(self.world.touching)
        return super().action(
            velocity_mps + _WANDERING * np.linalg.norm(velocity_mps) * self._steering.next_action().clip(-1, 1)
        )

    def visits(self) -> Moves[None]:
        while True:
            survey = self.survey()
            if (number := self._next_object(survey)) is None:
                place_m = complex(self._rng.uniform(-0.3, 0.3), self._rng.uniform(0.5, 0.9))
                yield from self.travel(place_m, self._rng.uniform(0.05, 0.3), self._speed_mps(0.1, 0.3))
            else:
                self._tried[number] += 1
                yield from self._visit(survey, number, self._rng.choice(list(_MANNERS), p=list(_MANNERS.values())))
            yield from self.wait(1)

    def _next_object(self, survey: Survey) -> int | None:
        """It prefers near ones, and those that it has not touched yet."""
        count = len(survey.centres_m)
        in_reach = (inside_m(survey.centres_m) > -0.02) & (survey.tops_m[:count] > LOWEST_M)
        visits = np.array([self._tried[each] + 2 * (each in self._touched) for each in range(count)])
        weights = (
            in_reach
            / (np.abs(survey.centres_m - self.place_m) + 0.05) ** 2
            / 5.0 ** (visits - visits.min()).clip(max=50)
        )
        return int(self._rng.choice(count, p=weights / weights.sum())) if in_reach.any() else None

    def _visit(self, survey: Survey, number: int, manner: str) -> Moves[None]:
        top_m, centre_m, rng = survey.tops_m[number], survey.centres_m[number], self._rng
        height_m = max(
            top_m - rng.uniform(0.02, 0.04) if manner == "topple" else rng.uniform(0, 0.25) * top_m, LOWEST_M
        )
        self.yaw_rad, self.grip = rng.uniform(-1.5, 1.5), rng.uniform(0.5, 1)
        starts_m = centre_m - WAYS * (survey.backs_m(number) + self.hand.radius_m + _STAND_OFF_M)
        starts_m -= [self.pusher(centre_m, way, top_m - height_m)[0] for way in WAYS]
        is_free = (inside_m(starts_m) > 0) & (survey.room_m(starts_m, height_m, number) > self.hand.radius_m)
        if not is_free.any():
            yield from self._press(centre_m, top_m)
            return
        outward_m = np.abs(centre_m + 0.1 * WAYS - _MIDDLE_M) - abs(centre_m - _MIDDLE_M)
        costs_m = (
            np.abs(starts_m - self.place_m)
            + 4 * abs(centre_m - _MIDDLE_M) * outward_m
            + rng.uniform(0, 0.08, len(WAYS))
        )
        way, start_m = (each[np.where(is_free, costs_m, np.inf).argmin()] for each in (WAYS, starts_m))
        if (yield from self.travel(start_m, height_m, self._speed_mps(0.35, 0.55))):
            yield from self._touch(manner, way, abs(centre_m - start_m) + 0.01)
        yield from self.go(self.place_m - 0.02 * way, self.height_m + 0.005, self._speed_mps(0.15, 0.3))

    def _touch(self, manner: str, way: complex, within_m: float) -> Moves[None]:
        rng, height_m = self._rng, self.height_m
        speed_mps = self._speed_mps(*{"rest": (0.04, 0.1), "push": (0.06, 0.25)}.get(manner, (0.15, 0.4)))
        for again in range(rng.randint(1, 4) if manner == "tap" else 1):
            if again:
                yield from self.go(self.place_m - 0.02 * way, height_m, speed_mps)
                yield from self.wait(QUIET_FRAMES - 2)
            yield from self.go(self.place_m + within_m * way, height_m, speed_mps, lambda: self.world.touching)
            if manner in ("tap", "rest"):
                self.halt()
        if manner == "rest":
            yield from self.go(self.place_m + 0.003 * way, height_m, 0.008)
        elif manner != "tap":
            yield from self.go(self.place_m + rng.uniform(0.02, 0.09) * way, height_m, speed_mps)

    def _press(self, place_m: complex, top_m: float) -> Moves[None]:
        """From above, where there is no room beside it."""
        over_m = min(top_m + 0.03, HIGHEST_M)
        place_m -= self.pusher(place_m, 1, 0.0)[0]
        yield from self.travel(place_m, over_m, self._speed_mps(0.35, 0.55))
        yield from self.go(place_m, LOWEST_M, self._speed_mps(0.08, 0.2), lambda: self.world.touching)
        self.halt()
        yield from self.wait(self._rng.randint(1, 6))
        yield from self.go(place_m, over_m, self._speed_mps(0.15, 0.3))

    def _speed_mps(self, low_mps: float, high_mps: float) -> float:
        return max(self._pace, 0.05) * self._rng.uniform(low_mps, high_mps)


def seeking(world: "TabletopWorld", stick: Stick, seed: int) -> Moves[None]:
    return _Seeker(world, stick, seed).visits()
