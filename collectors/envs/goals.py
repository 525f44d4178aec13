"""What a ready task asks for in one episode. Places on the ground are x + iy."""

import cmath
import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, NamedTuple

import numpy as np

from collect_base.types import Floats, Places
from collectors.envs.rewards import Present
from scenarios.tabletop.objects.shapes import FIRST_OBJECT

# An episode that succeeds earns this much for its progress, and as much again at its end.
_PRIZE = 10.0
_POINT_GAP_M = 0.1
# More than a vehicle covers in a task's longest step
_LONGEST_ADVANCE_M = 8.0


class Standing(NamedTuple):
    """`left_m` is all that remains to do, of which the distance decides arrival. Progress counts by its `merit`."""

    left_m: float
    distance_m: float
    merit: float = 1.0


class Goal(ABC):
    """A frozen dataclass, whose fields go into a recorded episode's sidecar."""

    # How many numbers it shows, and how many more for each of a tabletop's objects
    SIZE: ClassVar[int]
    SIZE_PER_OBJECT: ClassVar[int] = 0
    tolerance_m: float

    def is_far(self, now: Present) -> bool:
        """Enough to begin with."""
        return self.standing(now, math.inf).distance_m > 2 * self.tolerance_m

    @abstractmethod
    def standing(self, now: Present, least_left_m: float) -> Standing:
        """`least_left_m` is the best so far, which is infinite at the start."""

    @abstractmethod
    def shown(self, now: Present, least_left_m: float) -> list[float]:
        """In the robot's frame, and of about unit size."""


class Pursuit(NamedTuple):
    """Only getting further than ever before is paid. So no step costs anything, and neither does going on."""

    goal: Goal
    whole_m: float
    least_left_m: float

    @classmethod
    def of(cls, goal: Goal, now: Present) -> "Pursuit":
        left_m = goal.standing(now, math.inf).left_m
        return cls(goal, left_m, left_m)

    def advanced(self, now: Present) -> tuple["Pursuit", float, bool]:
        """With the step's reward, and whether it has succeeded."""
        left_m, distance_m, merit = self.goal.standing(now, self.least_left_m)
        is_reached = distance_m < self.goal.tolerance_m
        least_m = 0.0 if is_reached else min(left_m, self.least_left_m)
        reward = _PRIZE * (merit * (self.least_left_m - least_m) / self.whole_m + is_reached)
        return self._replace(least_left_m=least_m), reward, is_reached

    def shown(self, now: Present) -> list[float]:
        return [*self.goal.shown(now, self.least_left_m), self.least_left_m / self.whole_m]


def place_m(now: Present) -> complex:
    return complex(float(now.pos_x_m), float(now.pos_y_m))


def heading(now: Present) -> complex:
    return cmath.rect(1.0, float(now.yaw_rad))


@dataclass(frozen=True)
class Place(Goal):
    """For a vehicle. Turning towards it is progress too, as on a circle of `turn_m`."""

    goal_m: tuple[float, float]
    tolerance_m: float
    turn_m: float
    SIZE = 4

    def standing(self, now: Present, least_left_m: float) -> Standing:
        distance_m, bearing_rad = cmath.polar(self._seen_m(now))
        return Standing(distance_m + self.turn_m * abs(bearing_rad), distance_m)

    def shown(self, now: Present, least_left_m: float) -> list[float]:
        distance_m, bearing_rad = cmath.polar(self._seen_m(now))
        return [distance_m / 20, bearing_rad, math.cos(bearing_rad), math.sin(bearing_rad)]

    def _seen_m(self, now: Present) -> complex:
        return (complex(*self.goal_m) - place_m(now)) / heading(now)


@dataclass(frozen=True, eq=False)
class Path(Goal):
    """For a vehicle: rows of x, y and speed. It gets further only while it is within the tolerance of the path."""

    waypoints: Floats
    tolerance_m: float = 2.0
    SIZE = 12

    def standing(self, now: Present, least_left_m: float) -> Standing:
        nearest, (left_m, places_m, speeds_mps) = self._nearest(now, least_left_m), self._points
        off_m, too_fast_mps = abs(places_m[nearest] - place_m(now)), float(now.speed_mps) - speeds_mps[nearest]
        if off_m > self.tolerance_m:
            return Standing(min(least_left_m, left_m[0]), math.inf)
        merit = math.exp(-((2 * off_m / self.tolerance_m) ** 2) - (too_fast_mps / 2) ** 2)
        return Standing(float(left_m[nearest]), float(left_m[nearest]), merit)

    def shown(self, now: Present, least_left_m: float) -> list[float]:
        """Its points at 0, 3, 6 and 12 m on, and the speeds there."""
        (_, places_m, speeds_mps), ahead_m = self._points, np.array([0, 3, 6, 12])
        chosen = (self._nearest(now, least_left_m) + np.rint(ahead_m / _POINT_GAP_M).astype(int)).clip(
            max=len(places_m) - 1
        )
        seen = (places_m[chosen] - place_m(now)) / heading(now) / (2 + ahead_m / 2)
        return [*seen.real, *seen.imag, *(speeds_mps[chosen] - float(now.speed_mps)) / 2]

    def _nearest(self, now: Present, least_left_m: float) -> int:
        """Not far beyond where it has got to, so that it cannot skip a bend."""
        left_m, places_m, _ = self._points
        within = left_m > min(least_left_m, left_m[0]) - _LONGEST_ADVANCE_M
        return int(np.abs(places_m[within] - place_m(now)).argmin())

    @cached_property
    def _points(self) -> tuple[Floats, Places, Floats]:
        """Evenly along it: the way that is left, the place, and the speed."""
        places_m = self.waypoints[:, :2] @ np.array([1, 1j])
        way_m = np.append(0.0, np.abs(np.diff(places_m)).cumsum())
        even_m = np.arange(0, way_m[-1], _POINT_GAP_M)
        return way_m[-1] - even_m, np.interp(even_m, way_m, places_m), np.interp(even_m, way_m, self.waypoints[:, 2])


@dataclass(frozen=True)
class Point(Goal):
    """For the arm's hand, in the frame of `ee_base_*`."""

    goal_m: tuple[float, float, float]
    tolerance_m: float
    SIZE = 6

    def standing(self, now: Present, least_left_m: float) -> Standing:
        distance_m = math.dist(self.goal_m, self._hand_m(now))
        # With the root, the last centimetres are worth as much as the first metre.
        return Standing(math.sqrt(distance_m), distance_m)

    def shown(self, now: Present, least_left_m: float) -> list[float]:
        """The way from the hand along the arm's plane, across it and down; and again, enlarged if it is short."""
        x_m, y_m, z_m = np.subtract(self.goal_m, self._hand_m(now))
        level_m = complex(x_m, y_m) / cmath.rect(1.0, float(now.q_0))
        way_m = np.array([level_m.real, level_m.imag, z_m])
        return [*way_m / 2, *np.tanh(way_m / 0.2)]

    def _hand_m(self, now: Present) -> list[float]:
        return [float(now[f"ee_base_{axis}"]) for axis in "xyz"]


@dataclass(frozen=True)
class Delivery(Goal):
    """For the tabletop: a body's (x, y). Bringing the tip to that body is progress too."""

    body: int
    goal_m: tuple[float, float]
    tolerance_m: float
    SIZE, SIZE_PER_OBJECT = 9, 3

    def standing(self, now: Present, least_left_m: float) -> Standing:
        body_m = now.objects["position_m"][self.body - FIRST_OBJECT]
        distance_m = math.dist(body_m[:2], self.goal_m)
        return Standing(distance_m + math.dist(body_m, self._tip_m(now)) / 2, distance_m)

    def shown(self, now: Present, least_left_m: float) -> list[float]:
        """The goal from the body; that body's attitude and velocity; and from the tip, it and then the others."""
        objects, number = now.objects, self.body - FIRST_OBJECT
        places_m = np.roll(objects["position_m"], -number, axis=0)
        motion = *objects["quaternion"][number], *5 * objects["velocity_mps"][number]
        return [*5 * (self.goal_m - places_m[0, :2]), *motion, *5 * (places_m - self._tip_m(now)).ravel()]

    def _tip_m(self, now: Present) -> list[float]:
        return [float(now[f"tip_{axis}_m"]) for axis in "xyz"]
