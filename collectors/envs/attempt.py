"""An episode under way: how it began, what the agent has done, and the scenario that gives it again."""

import dataclasses
from typing import Any, NamedTuple

import numpy as np

from collect_base.types import Floats
from collectors.envs.goals import Pursuit
from collectors.store.spec import EpisodeSpec
from scenarios.continuations import Takeover
from scenarios.health.endings import SUCCESS
from scenarios.stepped import SteppedScene

_BLOCK_STEPS = 256


@dataclasses.dataclass(eq=False, slots=True)
class Steps:
    """A row for each step: its action, and then its reward. Snapshots share them, so they never change.

    All but the latest are in blocks, which keeps a step from copying the whole episode.
    """

    blocks: tuple[Floats, ...] = ()
    latest: tuple[tuple[float, ...], ...] = ()

    def __len__(self) -> int:
        return len(self.blocks) * _BLOCK_STEPS + len(self.latest)

    def then(self, action: Floats, reward: float) -> "Steps":
        row = (*action.tolist(), reward)
        if len(self.latest) < _BLOCK_STEPS:
            return Steps(self.blocks, (*self.latest, row))
        return Steps((*self.blocks, np.array(self.latest)), (row,))

    def rewarded(self, count: int, reward: float) -> "Steps":
        """With one reward for the last `count` steps together, as a wrapper that repeats an action gives it."""
        if count == 1:
            return Steps(self.blocks, (*self.latest[:-1], (*self.latest[-1][:-1], reward)))
        kept = (len(self) - count) // _BLOCK_STEPS
        rows = np.vstack([*self.blocks[kept:], self.latest])
        rows[-count:, -1], rows[-1, -1] = 0.0, reward
        *blocks, latest = np.split(rows, range(_BLOCK_STEPS, len(rows), _BLOCK_STEPS))
        return Steps((*self.blocks[:kept], *blocks), tuple(map(tuple, latest.tolist())))

    @property
    def rows(self) -> Floats:
        return np.vstack([*self.blocks, self.latest])


class Attempt(NamedTuple):
    """`ticks` are those of the rows that it may get. A ready task has a `pursuit`.

    One that `is_adopted` began under other physics than its spec's, so nothing can give it again.
    """

    spec: EpisodeSpec
    ticks: range
    steps: Steps = Steps()
    end_reason: str | None = None
    pursuit: Pursuit | None = None
    is_adopted: bool = False

    def after(self, steps: Steps, end_reason: str | None) -> "Attempt":
        """`_replace` takes three times as long."""
        return Attempt(self.spec, self.ticks, steps, end_reason, self.pursuit, self.is_adopted)

    def goes_on_from(self, earlier: "Attempt") -> bool:
        if self.is_adopted:
            return False
        if self.pursuit and earlier.pursuit and self.pursuit.goal is not earlier.pursuit.goal:
            return False
        if self.steps is earlier.steps:
            return True
        if len(self.steps) < len(earlier.steps) or self.spec != earlier.spec:
            return False
        return np.array_equal(self.steps.rows[: len(earlier.steps), :-1], earlier.steps.rows[:, :-1])

    def ticks_so_far(self, scene: SteppedScene[Any], control_step_s: float) -> range:
        """Those of its rows, if it were to end here."""
        if not self.steps:
            return self.ticks
        last = self.ticks.start + scene.ticks_in(control_step_s, "control_step_s") * len(self.steps)
        return range(self.ticks.start, min(last + scene.CLOSING_TICKS, self.ticks.stop), self.ticks.step)

    def as_spec(self, scene: SteppedScene[Any], control_step_s: float, ticks: range) -> EpisodeSpec:
        scenario = dict(self.spec.scenario)
        if self.steps:
            scenario |= {"family": "agent"} if "family" in scenario else {}
            scenario |= Takeover(
                parent=self.spec.episode_id,
                control_step_s=control_step_s,
                duration_s=round((ticks.stop - scene.CLOSING_TICKS - ticks.start) * scene.tick_s, 10),
                actions=self.steps.rows[:, :-1].tolist(),
                succeeded=self.end_reason == SUCCESS or None,
            ).as_json()
        return dataclasses.replace(self.spec, scenario=scenario)
