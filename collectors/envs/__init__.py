"""Gymnasium environments of the scenes. Importing this registers them."""

import dataclasses
from typing import Any

import gymnasium

from collectors.envs.env import ChronoEnv
from collectors.envs.recording import Record
from collectors.envs.rewards import Push, ReachGoal, TrackPath
from collectors.envs.tasks import TASKS

__all__ = ["Push", "ReachGoal", "Record", "TrackPath", "make_env"]

_IDS = {name.lower(): f"ChronoCollect/{name}-v0" for name in ("Hmmwv", "Wheeled", "M113", "Arm", "Tabletop")}
_VECTOR = "collectors.envs.vector:ChronoVectorEnv"

for _collector, _id in _IDS.items():
    gymnasium.register(
        _id, "collectors.envs.env:ChronoEnv", vector_entry_point=_VECTOR, kwargs={"collector": _collector}
    )
for _task in TASKS:
    gymnasium.register(
        f"ChronoCollect/{_task}-v0",
        "collectors.envs.task_env:TaskEnv",
        vector_entry_point=_VECTOR,
        kwargs={"task": _task},
    )


def make_env(collector: str, *overrides: str, **keys: Any) -> ChronoEnv:
    """The collector's scene as an environment, without wrappers. `keys` are `ChronoEnv`'s, and settings."""
    env = ChronoEnv(collector, overrides, **keys)
    spec = gymnasium.spec(_IDS.get(collector) or _IDS[str(env.collection.scene_settings.KIND)])
    env.spec = dataclasses.replace(spec, kwargs={"collector": collector, "overrides": overrides, **keys})
    return env
