"""Scripts that bring an object to its goal. They know every pose, and begin again after a mishap."""

import cmath
import math
from typing import TYPE_CHECKING

import numpy as np

from collect_base.types import Json
from scenarios.tabletop.objects.shapes import FIRST_OBJECT, TABLE_TOP_M
from scenarios.tabletop.pilots.mover import Mover, Moves
from scenarios.tabletop.pilots.steering import stream
from scenarios.tabletop.pilots.survey import LOWEST_M, WAYS, inside_m, outline_m, supports_m
from scenarios.tabletop.pilots.tasks import FINGERS_ROOM_M, best_grasp
from scenarios.tabletop.robot.kinematics import WIDEST_OPENING_M

if TYPE_CHECKING:  # it loads PyChrono
    from scenarios.tabletop.world import TabletopWorld

_ACCELERATION_MPS2, _CARRYING_MPS2 = 2.0, 0.6
_NEAR_ENOUGH, _AT_REST_MPS = 0.35, 0.01
# The pusher heads off the line to the goal by so many times the angle at which it stands to it.
_STEERING_GAIN, _WIDEST_ANGLE_RAD = 2.5, 1.1


class _Expert(Mover):
    def __init__(self, world: "TabletopWorld", task: Json, seed: int) -> None:
        super().__init__(world, _ACCELERATION_MPS2)
        self._task, self._number, self._goal_m = task, task["body"] - FIRST_OBJECT, complex(*task["goal_m"])
        self._rng, self._blocked_m = stream(seed, 1), list[complex]()
        self._speed_mps = self._rng.uniform(0.25, 0.35)

    def script(self) -> Moves[None]:
        if self._task["kind"] == "pick_and_place" and self.grip == 1 and self._number in self.world.touching:
            yield from self._carry_on()
        while True:
            for _ in range(25):
                yield from self.wait(1)
                if np.linalg.norm(self.world.state.objects[self._number, 7:10]) < _AT_REST_MPS:
                    break
            if abs(self._to_goal_m) > 0.9 * self._task["tolerance_m"]:
                yield from self._push() if self._task["kind"] == "push_to_goal" else self._carry()
            elif self._number in self.world.touching:
                yield from self.go(self.place_m, self.height_m + 0.05, self._speed_mps)

    @property
    def _centre_m(self) -> complex:
        return complex(*self.world.state.objects[self._number, :2])

    @property
    def _to_goal_m(self) -> complex:
        return self._goal_m - self._centre_m

    def _push(self) -> Moves[None]:
        survey, way, self.grip = self.survey(), self._to_goal_m / abs(self._to_goal_m), 1.0
        above_m = survey.tops_m[self._number] - LOWEST_M
        offset_m, radius_m = self.pusher(self._centre_m, way, above_m)
        gap_m = max(radius_m, 0.02) + self._rng.uniform(0.012, 0.025) + 0.005 * len(self._blocked_m)
        starts_m = self._centre_m - WAYS * (survey.backs_m(self._number) + gap_m) - offset_m
        rooms_m = np.minimum(inside_m(starts_m), survey.room_m(starts_m, LOWEST_M, self._number) - self.hand.radius_m)
        failures = (np.abs(np.subtract.outer(starts_m, self._blocked_m)) < 0.02).sum(axis=1)
        start_m = starts_m[(np.abs(np.angle(WAYS / way)) - 30 * rooms_m.clip(max=0) + failures).argmin()]
        self.turn_across(1j * way)
        if not (yield from self.travel(start_m, LOWEST_M, self._speed_mps)):
            self._blocked_m.append(start_m)
            yield from self.go(self.place_m, self.height_m + 0.03, self._speed_mps)
            return
        self._blocked_m.clear()
        speed_mps, held_up = self._rng.uniform(0.08, 0.12), 0
        while (distance_m := abs(self._to_goal_m)) > _NEAR_ENOUGH * self._task["tolerance_m"] and held_up < 8:
            way, to_centre_m = self._to_goal_m / distance_m, self._centre_m - self.place_m - offset_m
            angle_rad, outline = (
                cmath.phase(to_centre_m / way),
                outline_m(self.world.setup.drawn[self._number], self.world.state.objects[self._number]),
            )
            has_toppled = outline[:, 2].max() - TABLE_TOP_M - LOWEST_M < 0.7 * above_m
            behind_m = abs(to_centre_m) - supports_m(
                outline @ (1, 1j, 0) - self._centre_m, -to_centre_m / abs(to_centre_m)
            )
            if abs(angle_rad) > _WIDEST_ANGLE_RAD or has_toppled or behind_m > gap_m + 0.05:
                break
            heading = way * cmath.rect(
                min(speed_mps, 0.015 + 0.7 * distance_m), np.clip(_STEERING_GAIN * angle_rad, -1.5, 1.5)
            )
            before_m = self.place_m
            yield self.action(np.array([heading.real, heading.imag, 5 * (LOWEST_M - self.height_m)]))
            held_up = held_up + 1 if abs(self.place_m - before_m) < 0.012 * abs(heading) else 0
        away_m = self.place_m + offset_m - self._centre_m
        yield from self.go(self.place_m + 0.015 * away_m / abs(away_m), self.height_m, 0.1)

    def _carry(self) -> Moves[None]:
        survey = self.survey()
        grasp, top_m = best_grasp(survey, self._number), survey.tops_m[self._number]
        self.turn_across(grasp.way)
        self.grip = opened = 1 - grasp.opening_m / WIDEST_OPENING_M
        yield from self.travel(grasp.place_m, top_m + 0.03, self._speed_mps)
        for _ in range(40):
            if math.isclose(self.yaw_rad, self.world.state.posture.yaw_rad, abs_tol=0.02):
                break
            yield from self.wait(1)
        if (yield from self.go(best_grasp(self.survey(), self._number).place_m, grasp.height_m, self._speed_mps / 2)):
            self.grip = 1.0
            yield from self.wait(8)
            if self._number in self.world.touching:
                yield from self._bring(self.height_m, float(survey.backs_m(self._number).max()))
            self.grip = opened
            yield from self.wait(6)
        yield from self.go(self.place_m, top_m + 0.03, self._speed_mps)

    def _carry_on(self) -> Moves[None]:
        """In a branch that begins with the object in the hand."""
        self.acceleration_mps2 = _CARRYING_MPS2
        yield from self.wait(8)
        corners_m = outline_m(self.world.setup.drawn[self._number], self.world.state.objects[self._number])
        height_m = self.height_m - (corners_m[:, 2].min() - TABLE_TOP_M)
        yield from self._bring(height_m, float(self.survey().backs_m(self._number).max()))
        self.grip = max(1 - (self.world.state.posture.opening_m + 4 * FINGERS_ROOM_M) / WIDEST_OPENING_M, 0)
        yield from self.wait(6)
        yield from self.go(self.place_m, self.survey().tops_m[self._number] + 0.03, self._speed_mps)

    def _bring(self, height_m: float, reach_m: float) -> Moves[None]:
        self.acceleration_mps2 = _CARRYING_MPS2
        place_m = self.place_m + self._to_goal_m
        yield from self.travel(place_m, height_m + 0.01, self._speed_mps, self._number, reach_m)
        yield from self.go(self.place_m, height_m - 0.001, 0.04)
        self.acceleration_mps2 = _ACCELERATION_MPS2


def demonstrating(world: "TabletopWorld", task: Json, seed: int) -> Moves[None]:
    return _Expert(world, task, seed).script()
