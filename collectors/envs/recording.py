"""Write what an agent does as an ordinary dataset."""

import weakref
from pathlib import Path
from typing import Any, SupportsFloat

import gymnasium
from gymnasium.vector import VectorEnv, VectorWrapper

from collect_base.types import Json
from collectors.envs.env import ChronoEnv
from collectors.envs.recorded_folder import RecordedFolder
from collectors.envs.recorder import Recorder
from collectors.envs.vector import ChronoVectorEnv
from collectors.errors import InputError
from collectors.run.keywords import Folder, check_recordable
from scenarios.health.endings import SUCCESS, TIME_LIMIT


class Record(gymnasium.Wrapper[Any, Any, Any, Any], gymnasium.utils.RecordConstructorArgs):
    """Every step that passes through it ends up in the folder. Any number of these may add to one, in turn or at once.

    An episode is written when it ends, or when something cuts it short: a reset, a restore, or the program's end.
    Around a vector environment it is one too.
    """

    def __new__(cls, env: Any = None, out: Folder = "") -> Any:
        return _record_vector(env, out) if isinstance(env, VectorEnv) else super().__new__(cls)

    def __init__(self, env: gymnasium.Env[Any, Any], out: Folder) -> None:
        gymnasium.utils.RecordConstructorArgs.__init__(self, out=out)
        gymnasium.Wrapper.__init__(self, env)
        if not isinstance(inner := env.unwrapped, ChronoEnv):
            raise InputError("Record takes an environment of ours, from make_env, gymnasium.make or make_vec")
        self._inner, self._recorder = inner, Recorder(inner, _folder_for(inner, out))
        weakref.finalize(self, self._recorder.write)

    def reset(self, *, seed: int | None = None, options: Json | None = None) -> tuple[Any, Json]:
        self._recorder.write()
        return super().reset(seed=seed, options=options)

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, Json]:
        self._recorder.before_step()
        observation, reward, terminated, truncated, info = super().step(action)
        if (taken := self._recorder.steps_taken) > 0 and (after := self._inner.attempt):
            # A wrapper in between may have its own reward, and its own idea of success.
            succeeded = (terminated or truncated) and info.get("is_success") and after.end_reason in (None, TIME_LIMIT)
            steps, end_reason = after.steps.rewarded(taken, float(reward)), SUCCESS if succeeded else after.end_reason
            self._inner.attempt = after._replace(steps=steps, end_reason=end_reason)
        self._recorder.after_step(terminated or truncated)
        return observation, reward, terminated, truncated, info

    def close(self) -> None:
        self._recorder.write()
        super().close()


class _VectorRecord(VectorWrapper):
    """The vector environment calls the recorders itself, since an episode must be written before its autoreset."""

    def __init__(self, env: ChronoVectorEnv, folder: RecordedFolder) -> None:
        super().__init__(env)
        env.recorders = [Recorder(member, folder) for member in env.members]
        self._write_all = weakref.finalize(self, _write_all, env)

    def close(self, **keys: Any) -> None:
        self._write_all()
        super().close(**keys)


def _record_vector(env: VectorEnv[Any, Any, Any], out: Folder) -> _VectorRecord:
    """It refuses before there is a wrapper, since Gymnasium closes a wrapper that is dropped."""
    if not isinstance(env, ChronoVectorEnv):
        raise InputError(
            "Record takes a vector environment as make_vec gives it by default; "
            "put other wrappers around Record, or with another vectorization_mode wrap each member"
        )
    return _VectorRecord(env, _folder_for(env.members[0], out))


def _write_all(env: ChronoVectorEnv) -> None:
    recorders, env.recorders = env.recorders, []
    for recorder in recorders:
        recorder.write()


def _folder_for(env: ChronoEnv, out: Folder) -> RecordedFolder:
    check_recordable(env.collection.request, "terrain", in_workers=False)
    return RecordedFolder(env.collection, Path(out).expanduser().absolute())
