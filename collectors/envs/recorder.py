"""Keep track of what one environment has done, and write each of its episodes once."""

import logging
import math

from collect_base.types import Json
from collectors.envs.attempt import Attempt
from collectors.envs.env import ChronoEnv
from collectors.envs.recorded_folder import RecordedFolder
from collectors.errors import InputError

_warn = logging.getLogger(__name__).warning


class Recorder:
    """It outlives its wrapper, to write the last episode."""

    def __init__(self, env: ChronoEnv, folder: RecordedFolder) -> None:
        self._env, self._folder = env, folder
        # The episode as of its last recorded step
        self._unwritten: Attempt | None = None
        self._goal: Json | None = None

    def before_step(self) -> None:
        attempt = self._env.attempt
        if self._unwritten and not (attempt and attempt.goes_on_from(self._unwritten)):
            self.write()
        if attempt and attempt.is_adopted:
            raise InputError("this episode began under other physics, so no replay could give it; step env.unwrapped")
        if attempt and not self._unwritten:  # the user may set the next goal before this episode is written
            self._goal = self._env.goal
        self._steps_before = len(attempt.steps) if attempt else 0

    @property
    def steps_taken(self) -> int:
        """Since `before_step`."""
        return len(self._env.attempt.steps) - self._steps_before if self._env.attempt else 0

    def after_step(self, is_over: bool) -> None:
        if self.steps_taken > 0:
            self._unwritten = self._env.attempt
        if is_over:
            self.write()

    def write(self) -> None:
        if (attempt := self._unwritten) is None:
            return
        try:
            if not self._folder.is_open:  # it is about to copy the maps
                self._env.check_files()
            spec, episode = self._env.recorded(attempt)
        except ValueError as error:
            _warn("an episode is not recorded: %s", error)
        else:
            if not self._folder.add(spec, episode, self._judgement(attempt)) and not self._folder.has_repeated:
                _warn("an episode repeats one in the folder exactly, and is stored once; so are further repeats")
                self._folder.has_repeated = True
        self._unwritten = None

    def _judgement(self, attempt: Attempt) -> Json:
        """JSON has no infinity."""
        rewards = attempt.steps.rows[:, -1].tolist()
        *rewards, total = (each if math.isfinite(each) else None for each in (*rewards, sum(rewards)))
        return {"goal": self._goal, "total_reward": total, "rewards": rewards}
