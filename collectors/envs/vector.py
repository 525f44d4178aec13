"""Many environments as one, whose vehicles share SIMD lanes."""

import numbers
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, SyncVectorEnv
from gymnasium.vector.utils import concatenate, create_empty_array

from collect_base.types import Json
from collectors.envs.env import TRUNCATING, ChronoEnv
from collectors.envs.recorder import Recorder
from collectors.envs.task_env import TaskEnv
from collectors.envs.together import step_together
from collectors.errors import InputError
from scenarios.health.endings import GOAL, SUCCESS


class ChronoVectorEnv(SyncVectorEnv):
    """It gives what `SyncVectorEnv` would, bit for bit. The other keywords are each member's."""

    def __init__(
        self, num_envs: int, autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP, **keys: Any
    ) -> None:
        if not isinstance(num_envs, numbers.Integral) or num_envs < 1:
            raise InputError(f"num_envs={num_envs!r} should be a whole number from 1")
        if "max_episode_steps" in keys:
            raise InputError("max_episode_steps needs vectorization_mode='sync'; here, set duration_s")
        first = (TaskEnv if "task" in keys else ChronoEnv)(**keys)
        self.members: list[ChronoEnv] = [first, *(first.twin() for _ in range(num_envs - 1))]
        super().__init__([lambda each=each: each for each in self.members], autoreset_mode=autoreset_mode)
        # One for each member, if it is being recorded
        self.recorders: list[Recorder] = []

    def reset(self, *, seed: Any = None, options: Json | None = None) -> tuple[Any, Json]:
        mask = (options or {}).get("reset_mask", [True] * self.num_envs)
        for recorder, is_reset in zip(self.recorders, mask, strict=False):
            if is_reset:
                recorder.write()
        for number, member in enumerate(self.members):  # what a reset with a mask shows of the others
            self._env_obs[number] = member.observe() if member.attempt else None
        if any(each is None and not is_reset for each, is_reset in zip(self._env_obs, mask, strict=False)):
            raise InputError("reset_mask leaves out a member that has no episode yet; reset all at first")
        return super().reset(seed=seed, options=options and dict(options))

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, Json]:
        members, commands = self.members, self.members[0].commands_of(actions, (self.num_envs,))
        resets_now = self.autoreset_mode == AutoresetMode.NEXT_STEP
        resting = [resets_now and bool(each.end_reason) for each in members]
        moving = [number for number, is_resting in enumerate(resting) if not is_resting]
        for number in moving:
            members[number].check_can_step()
        for recorder in self.recorders:
            recorder.before_step()
        rewards = np.zeros(self.num_envs)
        rewards[moving] = step_together(members[0].convoy, [members[each] for each in moving], commands[moving])
        for recorder, member in zip(self.recorders, members, strict=False):
            recorder.after_step(is_over=bool(member.end_reason))

        ends = [None if is_resting else each.end_reason for each, is_resting in zip(members, resting, strict=True)]
        truncated = np.array([each in TRUNCATING for each in ends])
        terminated, infos = np.array(ends, bool) & ~truncated, self._infos(ends)
        for number, member in enumerate(members):
            if ends[number] and self.autoreset_mode == AutoresetMode.SAME_STEP:
                infos = self._add_info(infos, {"final_obs": member.observe(), "final_info": member.info}, number)
                infos = self._add_info(infos, member.reset()[1], number)
            elif resting[number]:
                infos = self._add_info(infos, member.reset()[1], number)
        return self._observations_now(), rewards, terminated, truncated, infos

    def _infos(self, ends: list[str | None]) -> Json:
        infos = {
            "episode_id": np.array([each.episode_id for each in self.members], np.object_),
            "end_reason": np.array(ends, object),
            "is_success": np.array([each in (SUCCESS, GOAL) for each in ends]),
        }
        return infos | {f"_{key}": np.ones(self.num_envs, bool) for key in infos}

    def _observations_now(self) -> Any:
        first, space = self.members[0], self.single_observation_space
        if first.convoy.SIZE > 1:
            return first.observe_together(first.convoy, self.members)
        return concatenate(space, [each.observe() for each in self.members], create_empty_array(space, self.num_envs))
