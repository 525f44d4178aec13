"""Rewards. One takes the `Present` after a step and that step's action, and gives a number, or that and success."""

import json
import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from pydantic_core import to_json

from collect_base.types import Floats, Json
from scenarios.tabletop.objects.shapes import FIRST_OBJECT


class Present:
    """Every column that the environment could observe, as `now["speed_mps"]` or `now.speed_mps`, during the call."""

    def __init__(self, value: Callable[[str], Any]) -> None:
        self._value = value

    def __getitem__(self, name: str) -> Any:
        return self._value(name)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return self._value(name)


type Reward = Callable[[Present, Floats], float | tuple[float, bool]]


def judged(outcome: Any) -> tuple[float, bool]:
    """What a reward function returned, as a reward and a success."""
    with suppress(TypeError, ValueError):
        reward, success = outcome if isinstance(outcome, tuple) else (outcome, False)
        if not math.isnan(reward):
            return float(reward), bool(success)
    raise ValueError(f"the reward function returned {outcome!r}; it should give a number, or a number and success")


def goal_of(reward: object) -> Json:
    """For a sidecar: the reward's name, and its fields if it is a dataclass."""

    def plain(value: object) -> object:
        return value.tolist() if isinstance(value, np.ndarray | np.generic) else type(value).__name__

    values = {name: getattr(reward, name, None) for name in getattr(reward, "__dataclass_fields__", ())}
    name = getattr(reward, "__name__", type(reward).__name__)
    return {"reward": name, **json.loads(to_json(values, fallback=plain, bytes_mode="hex", inf_nan_mode="null"))}


@dataclass(eq=False)
class TrackPath:
    """For a vehicle: minus its distance from the line through these (x, y), and minus its error in speed, weighted.

    It succeeds within `tolerance_m` of the last point, unless that is also near the first.
    """

    points_m: ArrayLike
    speed_mps: float
    speed_weight_s: float = 0.5
    tolerance_m: float = 2.0

    def __post_init__(self) -> None:
        points = np.asarray(self.points_m, dtype=float)
        if (
            points.ndim != 2
            or points.shape[1] != 2
            or not np.isfinite(points).all()
            or not np.ptp(points, axis=0).any()
        ):
            raise ValueError("points_m should be two or more different rows of x and y")
        corners_m = points @ (1, 1j)
        legs_m = np.diff(corners_m)
        self._starts_m, self._legs_m = corners_m[:-1][legs_m != 0], legs_m[legs_m != 0]
        self._end_m = corners_m[-1] if abs(corners_m[-1] - corners_m[0]) > 2 * self.tolerance_m else math.inf

    def distance_m(self, x_m: float, y_m: float) -> float:
        from_starts_m = complex(x_m, y_m) - self._starts_m
        along = (from_starts_m / self._legs_m).real.clip(0, 1)
        return float(np.abs(from_starts_m - along * self._legs_m).min())

    def __call__(self, now: Present, action: Floats) -> tuple[float, bool]:
        x_m, y_m, slow_mps = float(now.pos_x_m), float(now.pos_y_m), self.speed_mps - float(now.speed_mps)
        arrived = abs(complex(x_m, y_m) - self._end_m) < self.tolerance_m
        return -self.distance_m(x_m, y_m) - self.speed_weight_s * abs(slow_mps), bool(arrived)


@dataclass(frozen=True)
class ReachGoal:
    """Minus the distance of these columns from the goal. For the arm's hand they are `ee_base_x`, `_y` and `_z`."""

    goal_m: Sequence[float]
    tolerance_m: float = 1.0
    columns: Sequence[str] = ("pos_x_m", "pos_y_m")

    def __post_init__(self) -> None:
        if len(self.goal_m) != len(self.columns):
            raise ValueError(f"goal_m should have a number for each of the columns {', '.join(self.columns)}")

    def __call__(self, now: Present, action: Floats) -> tuple[float, bool]:
        distance_m = math.dist([float(now[name]) for name in self.columns], self.goal_m)
        return -distance_m, distance_m < self.tolerance_m


@dataclass(frozen=True)
class Push:
    """For the tabletop: minus a body's level distance from the goal's (x, y). Bodies count as in `contacts`.

    Left unset, they are the episode's own task, which needs `scene.reward=true`.
    """

    body: int | None = None
    goal_m: tuple[float, float] | None = None
    tolerance_m: float = 0.03

    def __post_init__(self) -> None:
        if (self.body is None) != (self.goal_m is None) or (self.body is not None and self.body < FIRST_OBJECT):
            raise ValueError(f"give both goal_m and an object's body, which count from {FIRST_OBJECT}, or neither")

    def __call__(self, now: Present, action: Floats) -> tuple[float, bool]:
        if self.body is None or self.goal_m is None:
            distance_m = -float(now.reward)
        else:
            distance_m = math.dist(now.objects["position_m"][self.body - FIRST_OBJECT, :2], self.goal_m)
        return -distance_m, distance_m < self.tolerance_m
