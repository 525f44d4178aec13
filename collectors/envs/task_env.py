"""A ready task as an environment, which a learning library takes as it is."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from gymnasium import spaces

from collect_base.types import Floats, Json
from collectors.envs.attempt import Attempt
from collectors.envs.env import ChronoEnv
from collectors.envs.goals import Pursuit
from collectors.envs.rewards import Present, goal_of
from collectors.envs.tasks import TASKS
from collectors.errors import InputError
from collectors.run.overrides import split
from scenarios.convoy import Convoy
from scenarios.health.audit import LARGEST_VALUE
from scenarios.rollout import Action

_MOST_DRAWS = 100
_LONGEST_STEP_S = 0.25


class TaskEnv(ChronoEnv):
    """`overrides` and the keywords are as `ChronoEnv`'s, and take the place of the task's own."""

    def __init__(self, task: str, overrides: Sequence[str] = (), **keys: Any) -> None:
        self._task, overrides = TASKS[task], [overrides] if isinstance(overrides, str) else overrides
        for key in keys.keys() & {"observe", "reward", "flat"}:
            raise InputError(f"a ready task has its own {key}; leave it out, or use make_env")
        given = {split(each)[0] for each in overrides} | {
            key for key, each in keys.items() if not isinstance(each, dict)
        }
        own = [each for each in self._task.overrides if split(each)[0] not in given]
        timing: Json = {"control_step_s": self._task.control_step_s, "duration_s": self._task.duration_s}
        super().__init__(self._task.collector, [*own, *overrides], observe=list(self._task.scales), **timing | keys)
        if self.control_step_s > _LONGEST_STEP_S:
            raise InputError(
                f"control_step_s={self.control_step_s:g} could pass a goal by; use {_LONGEST_STEP_S} or less"
            )
        self._settings = self._own_settings(task)

        self._has_pedals = "driver_braking" in self.action_columns
        names = ("steering", "pedal", *self.action_columns[3:]) if self._has_pedals else tuple(self.action_columns)
        self._agents_action = Action(names, -np.ones(len(names)), np.ones(len(names)))
        self.action_space = spaces.Box(-1, 1, (len(names),), np.float32)
        kind, [objects] = self._task.kind, self._scene.shapes().get("objects", [0])
        if kind.SIZE_PER_OBJECT and not objects:
            raise InputError("a ready task needs a fixed number of objects; add scene.clutter.count_range=[6,6]")
        size = kind.SIZE + objects * kind.SIZE_PER_OBJECT + 1 + spaces.flatdim(self.observation_space)
        self.observation_space = spaces.Box(-LARGEST_VALUE, LARGEST_VALUE, (size,), np.float32)

    @property
    def goal(self) -> Json | None:
        return goal_of(self._pursuit.goal)

    def observe(self) -> Any:
        world, scales = self._running()[0], self._task.scales
        own = [np.ravel(world.value(name)) / scale for name, scale in scales.items()]
        return np.concatenate([self._pursuit.shown(Present(self._read)), *own], dtype=np.float32)

    def observe_together(self, convoy: Convoy, envs: Sequence[Self]) -> Any:
        seen, scales = super().observe_together(convoy, envs), self._task.scales
        own = [seen[name].reshape(len(envs), -1) / scale for name, scale in scales.items()]
        goals = [each._pursuit.shown(Present(each._read)) for each in envs]
        return np.concatenate([goals, *own], axis=1, dtype=np.float32)

    @property
    def _is_judged(self) -> bool:
        return True

    @property
    def _pursuit(self) -> Pursuit:
        pursuit = self._running()[1].pursuit
        assert pursuit
        return pursuit

    def _begun(self, attempt: Attempt) -> Attempt:
        now = Present(self._read)
        for _ in range(_MOST_DRAWS):
            goal = self._task.draw(self.np_random, self._world, now)
            if goal.is_far(now):
                return attempt._replace(pursuit=Pursuit.of(goal, now))
        self.attempt = None
        raise InputError("the episode starts at its goal; give it a longer route, or a larger map")

    def _commands(self, actions: Floats) -> Floats:
        if not self._has_pedals:
            low, high = self._scene.action.low, self._scene.action.high
            return (high + low) / 2 + actions * (high - low) / 2
        steering, pedals, reverse = actions[..., :1], actions[..., 1:2] * (1, -1), actions[..., 2:]
        return np.concatenate([steering, np.where(pedals > 0, pedals, 0.0), reverse > 0], axis=-1)

    def _judged(self, attempt: Attempt, command: Floats) -> tuple[Attempt, float, bool]:
        pursuit, reward, success = self._pursuit.advanced(Present(self._read))
        return attempt._replace(pursuit=pursuit), reward, success
