"""The one loop that takes any world on, and the pilots that command it."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np

from collect_base.types import Floats
from drivers.policy import Controller, Outcome, Seen
from scenarios.convoy import Rolling, alone
from scenarios.health.endings import BREAKDOWNS, TIME_LIMIT
from scenarios.scene import Progress
from scenarios.world import World


class Action(NamedTuple):
    """The columns that record a scene's command, and their bounds. The last `optional` values are 0 if left out."""

    columns: tuple[str, ...]
    low: Floats
    high: Floats
    optional: int = 0

    def clamped(self, given: Any, source: str) -> Floats:
        try:
            values = np.asarray(given, dtype=float)
        except (TypeError, ValueError):
            values = np.empty(0)
        if values.ndim == 1 and 0 < len(self.low) - len(values) <= self.optional:
            values = np.pad(values, (0, len(self.low) - len(values)))
        if values.shape != self.low.shape or not math.isfinite(sum(values.tolist())):
            count = ("two", "three", "four", "five")[len(self.columns) - 2]
            raise ValueError(f"{source} {given!r}; it should be {count} finite numbers: {', '.join(self.columns)}")
        return np.minimum(np.maximum(values, self.low), self.high)


class Pilot(Protocol):
    def commands(self, tick: int, most: int, world: World) -> Floats:
        """Those of the next 1 to `most` ticks. `tick` counts as the pilot's own scenario does."""


def roll_out(world: World, pilot: Pilot, stop: int, progress: Progress, keep_rows: bool = True) -> None:
    alone(rolling_out(world, pilot, stop, progress, keep_rows=keep_rows))


def rolling_out(
    world: World, pilot: Pilot, stop: int, progress: Progress, late: int = 0, keep_rows: bool = True
) -> Rolling[None]:
    """Advance to the tick `stop`, or to the world's end. The pilot's scenario began `late` ticks after the world."""
    second = math.ceil(1 / world.tick_s)
    while world.tick < stop and not world.end:
        progress(world.tick * world.tick_s)
        pause = min(world.tick + second, stop)
        while world.tick < pause and not world.end:
            yield world, pilot.commands(world.tick - late, pause - world.tick, world)
        if keep_rows:
            world.catch_up()


class Playback(NamedTuple):
    """Open loop. Each row of `table` holds for `ticks` from `first` on, and the last for ever."""

    table: Floats
    first: int = 0
    ticks: int = 1

    def commands(self, tick: int, most: int, world: World) -> Floats:
        if self.ticks == 1 and 0 <= tick - self.first <= len(self.table) - most:
            return self.table[tick - self.first : tick - self.first + most]
        return self.table.take((np.arange(tick, tick + most) - self.first) // self.ticks, axis=0, mode="clip")


class Feedback:
    """Closed loop. The command is 0 at first. The controller sets it at each of `asked`, and it holds in between."""

    def __init__(self, controller: Controller, observe: Callable[[World], Any], action: Action, asked: range) -> None:
        self._controller, self._observe, self._action, self._asked = controller, observe, action, asked
        self._held = np.zeros(len(action.columns))

    def commands(self, tick: int, most: int, world: World) -> Floats:
        if tick in self._asked:
            world.look()
            if not world.end:
                self._take(self._controller(self._observe(world)), world)
        since = tick - self._asked.start
        left = -since if since < 0 else self._asked.step - since % self._asked.step
        return np.full((min(left, most), len(self._held)), self._held)

    def _take(self, answer: Any, world: World) -> None:
        if not isinstance(answer, Outcome):
            self._held = self._action.clamped(answer, "the policy returned")
        elif answer.name in (*BREAKDOWNS, TIME_LIMIT):
            raise ValueError(f"the policy returned the outcome {answer.name}, which is the simulation's own; rename it")
        else:
            world.finish(answer.name)


@dataclass(frozen=True)
class Observer:
    """What a policy that names its columns observes."""

    names: Sequence[str]

    def __call__(self, world: World) -> Seen:
        return Seen(world.observe(self.names))
