"""Write what an agent does as an ordinary dataset."""

import hashlib
import json
import logging
import math
import weakref
from pathlib import Path
from typing import Any, SupportsFloat

import gymnasium
import pyarrow as pa

from collect_base.types import Json
from collectors.envs.attempt import Attempt
from collectors.envs.env import ChronoEnv
from collectors.envs.recorded_folder import RecordedFolder
from collectors.errors import InputError
from collectors.run.keywords import Folder, check_recordable
from collectors.store.spec import name_in_split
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
        self._has_repeated = False

    def write(self) -> None:
        if (attempt := self.unwritten) is None:
            return
        # Steps may have been taken beside the wrapper. The last has no reward if it was interrupted.
        if (now := self._env.attempt) and now.goes_on_from(attempt) and not math.isnan(now.steps.latest[-1][-1]):
            attempt = now
        try:
            self._env.check_files()
            ids = self._ids(self._env.recorded(attempt, attempt.spec.episode_id)[1].table)
            spec, episode = self._env.recorded(attempt, ids[attempt.spec.split])
        except ValueError as error:
            _warn("an episode is not recorded: %s", error)
        else:
            episode.notes.update(self._judgement(attempt))
            if not self._folder.add(spec, episode, ids.values()) and not self._has_repeated:
                _warn(
                    "an episode repeats the motion of %s, and is stored once; so are further repeats", spec.episode_id
                )
                self._has_repeated = True
        self.unwritten = None

    def _judgement(self, attempt: Attempt) -> Json:
        """JSON has no infinity."""
        rewards = attempt.steps.rows[:, -1].tolist()
        *rewards, total = (each if math.isfinite(each) else None for each in (*rewards, sum(rewards)))
        return {"goal": self._env.goal, "total_reward": total, "rewards": rewards}

    def _ids(self, rows: pa.Table) -> dict[str, str]:
        """For each split. They follow from the true motion, so that folders merge and a repeat is known as one."""
        scene, settings = self._folder.scene, self._folder.settings
        motion = rows.select(["time_s", *scene.ACTION.columns, *scene.OBSERVED]).to_pydict()
        digest = hashlib.sha256(json.dumps([settings, motion]).encode()).hexdigest()[:16]
        ratio = settings["validation_ratio"]
        splits = [split for split, share in (("train", 1 - ratio), ("val", ratio)) if share]
        return {split: name_in_split(f"{settings['name']}_{digest}", split, ratio) for split in splits}
