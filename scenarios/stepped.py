"""Scenes that start a world, which collectors and environments then step."""

import dataclasses
import difflib
import math
from abc import abstractmethod
from collections.abc import Iterable, Mapping
from contextlib import closing
from typing import Any, ClassVar

import numpy as np
import pyarrow as pa

from collect_base.types import Json
from drivers.policy import Policy, RobotScenario
from scenarios.continuations import Branch, Takeover, branch_point, split_continuation
from scenarios.convoy import Convoy, Rolling, alone
from scenarios.health.endings import SUCCESS, TIME_LIMIT
from scenarios.rollout import Action, Feedback, Observer, Pilot, Playback, rolling_out
from scenarios.scene import Episode, Progress, Scene, whole_steps
from scenarios.world import World


class SteppedScene[W: World](Scene):
    # The ticks that an episode takes after the moment of its last row. A vehicle's has the loads of one more step.
    CLOSING_TICKS: ClassVar[int] = 0

    @property
    @abstractmethod
    def action(self) -> Action: ...

    @property
    @abstractmethod
    def observed(self) -> tuple[str, ...]:
        """What an environment observes unless it is told otherwise."""

    @property
    @abstractmethod
    def tick_s(self) -> float: ...

    @property
    def control_step_s(self) -> float:
        """An environment's, unless it is told otherwise."""
        return self.tick_s

    @abstractmethod
    def start(self, scenario: Json, progress: Progress) -> W:
        """The world at tick 0. Raises ValueError if it cannot settle there."""

    @abstractmethod
    def ticks(self, scenario: Json) -> range:
        """Those that have a row, if the world does not end first."""

    @abstractmethod
    def pilot(self, scenario: Json, world: W) -> Pilot:
        """What commands the world from now on. That may be another scenario's world, and well under way."""

    @abstractmethod
    def retimed(self, scenario: Json, duration_s: float | None, warm_up: bool) -> Json:
        """The same start, for an agent: with rows for so long, and with no warm-up that the start does not need."""

    @abstractmethod
    def _checked(self, scenario: Json) -> Json:
        """As `checked_scenario`, for one without a continuation."""

    @abstractmethod
    def _episode(self, scenario: Json, world: W, ticks: range, end_reason: str) -> Episode:
        """The rows of these ticks."""

    def shapes(self) -> Mapping[str, tuple[int, ...]]:
        """What the schema does not say: a picture's shape, and the length of a list that always has the same."""
        return {}

    def convoy(self, compiles: bool = True) -> Convoy:
        """What advances its worlds together. Unless it `compiles`, it does without code that is not yet compiled."""
        return Convoy()

    def company(self, scenario: Json) -> int:
        """How many such episodes a worker should have under way at once."""
        return 1

    def may_differ(self, key: str) -> bool:
        """Whether a world can `adopt` the snapshot of one that has another value of this dotted key."""
        return False

    def checked_scenario(self, scenario: Json) -> Json:
        own, continuation = split_continuation(scenario)
        checked = self._checked(own) | {"name": scenario["name"]} if continuation else self._checked(own)
        if isinstance(continuation, Branch):
            continuation.scenario = self._checked(continuation.scenario)
        elif continuation:
            self.ticks_in(continuation.control_step_s, "control_step_s")
            for action in continuation.actions:
                self.action.clamped(action, "takeover.actions has")
        return checked | (continuation.as_json() if continuation else {})

    def planned_rows(self, scenario: Json) -> int:
        own, continuation = split_continuation(scenario)
        ticks = self.ticks(own)
        return len(self._continued(ticks, ticks.start, continuation) if continuation else ticks)

    def simulate(self, scenario: Json, progress: Progress) -> Episode:
        return alone(self.simulating(scenario, progress))

    def simulating(self, scenario: Json, progress: Progress) -> Rolling[Episode]:
        own, continuation = split_continuation(scenario)
        ticks = self.ticks(own)
        with closing(self.start(own, progress)) as world:
            if isinstance(continuation, Branch):
                world.restore(branch_point(self, own, continuation, progress))
                world.forget_rows()
                pilot, late = (
                    self.pilot(continuation.scenario, world),
                    world.tick - self.ticks(continuation.scenario).start,
                )
                ticks = self._continued(ticks, world.tick, continuation)
                yield from rolling_out(
                    world, pilot, ticks.stop, lambda time_s: progress(time_s - ticks.start * self.tick_s), late
                )
            elif continuation:
                yield from rolling_out(world, self.pilot(own, world), ticks.start, progress)
                actions = np.array([self.action.clamped(each, "takeover.actions has") for each in continuation.actions])
                held = self.ticks_in(continuation.control_step_s, "control_step_s")
                ticks = self._continued(ticks, ticks.start, continuation)
                yield from rolling_out(world, Playback(actions, ticks.start, held), ticks.stop, progress)
            else:
                yield from rolling_out(world, self.pilot(own, world), ticks.stop, progress)
            return self.episode(scenario, world, ticks)

    def episode(self, scenario: Json, world: W, ticks: range) -> Episode:
        """What the world has recorded of `ticks`."""
        own, continuation = split_continuation(scenario)
        end_reason = world.end.reason if world.end and world.end.tick < ticks.stop else TIME_LIMIT
        episode = self._episode(own, world, ticks, end_reason)
        if continuation is None:
            return episode
        first_s, last_s = (round(tick * self.tick_s, 10) for tick in (ticks.start, ticks.stop - self.CLOSING_TICKS))
        notes: Json = {
            key: {"warmup_s": first_s, "duration_s": last_s}.get(key, value) for key, value in episode.notes.items()
        }
        if isinstance(continuation, Takeover):
            succeeded = continuation.succeeded and episode.end_reason == TIME_LIMIT
            return dataclasses.replace(episode, notes=notes, end_reason=SUCCESS if succeeded else episode.end_reason)
        notes |= {"parent": continuation.parent, "parent_row": self.ticks(own).index(ticks.start)}
        return dataclasses.replace(episode, notes=notes, simulated_s=round(episode.simulated_s - first_s, 10))

    def ticks_in(self, interval_s: float, key: str) -> int:
        return whole_steps(interval_s, key, self.tick_s, "the scene's own step of ")

    def observable(self, names: Iterable[str]) -> list[str]:
        """Raises ValueError for a name that is not a column of numbers or pictures."""
        names, schema = [names] if isinstance(names, str) else list(dict.fromkeys(names)), self.schema()
        if not names:
            raise ValueError("observe names no column; name at least one, or leave it out")
        for name in names:
            if name not in schema.names:
                raise ValueError(f"there is no column {name} to observe; {self._where_to_find(name)}")
            if pa.types.is_dictionary(schema.field(name).type):
                raise ValueError(
                    f"{name} is text, and cannot be observed; an environment's info has the id and the end"
                )
        return names

    def _where_to_find(self, name: str) -> str:
        closest = difflib.get_close_matches(str(name), self.schema().names, n=1, cutoff=0.75)
        return f"did you mean {closest[0]}?" if closest else "choose the sensors, cameras or scene.reward that add it"

    def _observer(self, policy: Policy) -> Observer | None:
        names: Any = getattr(policy, "observe", None)
        return None if names is None or callable(names) else Observer(self.observable(names))

    def _check_policy(self, policy: Policy) -> None:
        self._observer(policy)
        self._asked(policy, range(0))

    def _robot_feedback(self, scenario: RobotScenario, ticks: range) -> Feedback:
        policy = scenario.policy()
        controller = policy.controller(np.random.default_rng(scenario.driver.seed or 0), (math.inf, math.inf))
        observer = self._observer(policy) or Observer(self.observed)
        return Feedback(controller, observer, self.action, self._asked(policy, ticks))

    def _asked(self, policy: Policy, ticks: range) -> range:
        """The ticks at which the policy is asked for a command."""
        return range(ticks.start, ticks.stop, self.ticks_in(policy.control_step_s, "control_step_s"))

    def _continued(self, ticks: range, first: int, continuation: Branch | Takeover) -> range:
        most = [round(continuation.duration_s / self.tick_s) + self.CLOSING_TICKS] if continuation.duration_s else []
        if isinstance(continuation, Branch):
            theirs = self.ticks(continuation.scenario)
            most.append(theirs.stop - theirs.start)
        return range(first, first + max(min(most), 1), ticks.step)
