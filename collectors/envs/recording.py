"""Write what an agent does as an ordinary dataset."""

import logging
import math
import weakref
from pathlib import Path
from typing import Any, SupportsFloat

import gymnasium

from collect_base.types import Json
from collectors.envs.attempt import Attempt
from collectors.envs.env import ChronoEnv
from collectors.envs.recorded_folder import RecordedFolder
from collectors.errors import InputError
from collectors.run.keywords import Folder, check_recordable
from scenarios.health.endings import SUCCESS, TIME_LIMIT

_warn = logging.getLogger(__name__).warning


class Record(gymnasium.Wrapper[Any, Any, Any, Any], gymnasium.utils.RecordConstructorArgs):
    """Every step that passes through it ends up in the folder. Any number of these may add to one, in turn or at once.

    An episode is written when it ends, or when something cuts it short: a reset, a restore, or the program's end.
    """

    def __init__(self, env: gymnasium.Env[Any, Any], out: Folder) -> None:
        gymnasium.utils.RecordConstructorArgs.__init__(self, out=out)
        gymnasium.Wrapper.__init__(self, env)
        if not isinstance(inner := env.unwrapped, ChronoEnv):
            raise InputError("Record takes one environment of ours; in a vector environment, wrap each of its members")
        check_recordable(inner.collection.request, "terrain", in_workers=False)
        self._inner, self._recorder = inner, _Recorder(inner, Path(out).expanduser().absolute())
        weakref.finalize(self, self._recorder.write)

    def reset(self, *, seed: int | None = None, options: Json | None = None) -> tuple[Any, Json]:
        self._recorder.write()
        return super().reset(seed=seed, options=options)

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, Json]:
        before, unwritten = self._inner.attempt, self._recorder.unwritten
        if unwritten and not (before and before.goes_on_from(unwritten)):
            self._recorder.write()
        if not self._recorder.unwritten:  # the user may set the next goal before this episode is written
            self._recorder.goal = self._inner.goal
        observation, reward, terminated, truncated, info = super().step(action)
        if before and (after := self._inner.attempt) and len(after.steps) > len(before.steps):
            # A wrapper in between may have its own reward, and its own idea of success.
            steps = after.steps.rewarded(len(after.steps) - len(before.steps), float(reward))
            succeeded = (terminated or truncated) and info.get("is_success") and after.end_reason in (None, TIME_LIMIT)
            after = after._replace(steps=steps, end_reason=SUCCESS if succeeded else after.end_reason)
            self._inner.attempt = self._recorder.unwritten = after
        if terminated or truncated:
            self._recorder.write()
        return observation, reward, terminated, truncated, info

    def close(self) -> None:
        self._recorder.write()
        super().close()


class _Recorder:
    """It outlives its wrapper, to write the last episode. `unwritten` is that episode as of its last recorded step."""

    def __init__(self, env: ChronoEnv, out: Path) -> None:
        self._env, self._folder = env, RecordedFolder(env.collection, out)
        self.unwritten: Attempt | None = None
        self.goal: Json | None = None
        self._has_repeated = False

    def write(self) -> None:
        if (attempt := self.unwritten) is None:
            return
        try:
            if not self._folder.is_open:  # it is about to copy the maps
                self._env.check_files()
            spec, episode = self._env.recorded(attempt)
        except ValueError as error:
            _warn("an episode is not recorded: %s", error)
        else:
            if not self._folder.add(spec, episode, self._judgement(attempt)) and not self._has_repeated:
                _warn("an episode repeats one in the folder exactly, and is stored once; so are further repeats")
                self._has_repeated = True
        self.unwritten = None

    def _judgement(self, attempt: Attempt) -> Json:
        """JSON has no infinity."""
        rewards = attempt.steps.rows[:, -1].tolist()
        *rewards, total = (each if math.isfinite(each) else None for each in (*rewards, sum(rewards)))
        return {"goal": self.goal, "total_reward": total, "rewards": rewards}
