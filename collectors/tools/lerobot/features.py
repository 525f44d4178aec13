"""An episode in LeRobot's terms: its features, its task, and their statistics."""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from collect_base.types import Json
from collectors.errors import InputError
from collectors.read.cameras import TIP_COLUMNS
from collectors.read.episode import StoredEpisode
from collectors.read.frames import arrays_of
from collectors.tools.frames import gripper_peaks_n
from drivers.joystick import FRAME_S
from scenarios.health.endings import SUCCESS
from scenarios.tabletop.objects.shapes import FIRST_OBJECT

_COLUMNS = {
    "observation.state": [f"{kind}_{joint}" for kind in ("q", "qd") for joint in range(4)],
    "observation.tip_pose": TIP_COLUMNS,
    "action": [f"action_{axis}" for axis in range(3)],
    "applied_action": [f"applied_action_{axis}" for axis in range(3)],
}
_POSE = "x_m", "y_m", "z_m", "quat_e0", "quat_e1", "quat_e2", "quat_e3"
_QUANTILES = 1, 10, 50, 90, 99


class Feature(NamedTuple):
    """`values` has a number for each frame, or with `names` a row."""

    values: NDArray[Any]
    names: list[str] | None = None

    @property
    def description(self) -> Json:
        return {"dtype": str(self.values.dtype), "shape": [len(self.names or [None])], "names": self.names}


def features_of(episode: StoredEpisode) -> dict[str, Feature]:
    objects = [f"body_{number}" for number in range(FIRST_OBJECT, len(episode.metadata["bodies"]))]
    states: Any = arrays_of(episode.table(["objects"]), range(episode.rows), {"objects": len(objects)})["objects"]
    poses = np.concatenate([states["position_m"], states["quaternion"]], axis=2).reshape(episode.rows, -1)
    peaks_n = gripper_peaks_n(episode).astype(np.float32)
    return {name: Feature(episode.numpy(columns), columns) for name, columns in _COLUMNS.items()} | {
        "observation.environment_state": Feature(poses, [f"{each}_{part}" for each in objects for part in _POSE]),
        "contact.mode": Feature(episode.numpy(["contact_mode"])[:, 0].astype(np.int64)),
        # LeRobot takes a row of one number for a plain number.
        "contact.peak_force_n": Feature(peaks_n, objects) if objects[1:] else Feature(peaks_n[:, 0]),
        "next.done": Feature(np.arange(episode.rows) == episode.rows - 1),
        **_judgement_of(episode),
    }


def _judgement_of(episode: StoredEpisode) -> dict[str, Feature]:
    """Of a recorded agent. An action's reward goes to the last frame that it held for."""
    if "rewards" not in (metadata := episode.metadata):
        return {}
    held = round(metadata["spec"]["scenario"]["takeover"]["control_step_s"] / FRAME_S)
    rewards, frames = np.zeros(episode.rows, np.float32), held * np.arange(1, len(metadata["rewards"]) + 1) - 1
    rewards[frames.clip(max=episode.rows - 1)] = np.array(metadata["rewards"], float)
    if not np.isfinite(rewards).all():
        raise InputError(f"{episode.id} has an infinite reward, which LeRobot cannot take; record finite ones")
    succeeded = (np.arange(episode.rows) == episode.rows - 1) & (episode.end_reason == SUCCESS)
    return {"next.reward": Feature(rewards), "next.success": Feature(succeeded)}


def task_of(episode: StoredEpisode) -> str:
    """A recorded `Push`'s goal. Without a goal it asks for what happened: the kinds in the order they were touched."""
    bodies, goal = episode.metadata["bodies"], episode.metadata.get("goal") or {}
    if goal.get("reward") == "Push":
        task = episode.metadata["task"] if goal["body"] is None else goal
        return "Push the {} to x = {:.2f} m, y = {:.2f} m.".format(_name_of(bodies[task["body"]]), *task["goal_m"])
    touched = gripper_peaks_n(episode) > 0
    order = sorted(np.flatnonzero(touched.any(axis=0)), key=lambda each: touched[:, each].argmax())
    kinds = list(dict.fromkeys(_name_of(bodies[FIRST_OBJECT + each]) for each in order))
    if not kinds:
        return "Move the gripper over the table without touching anything."
    return f"Push the {', then the '.join(kinds)}."


def _name_of(body: Json) -> str:
    return re.sub(r".*/|\..*", "", body.get("mesh") or body["kind"]).replace("_", " ")


def statistics(rows: NDArray[Any], count: int, shape: Iterable[int] = ()) -> Json:
    """Of each column. `shape` follows the columns' own axis."""
    values = rows.reshape(len(rows), -1).astype(float)
    found = {
        "min": values.min(axis=0),
        "max": values.max(axis=0),
        "mean": values.mean(axis=0),
        "std": values.std(axis=0),
    }
    found |= {
        f"q{each:02d}": row for each, row in zip(_QUANTILES, np.percentile(values, _QUANTILES, axis=0), strict=True)
    }
    return {name: each.reshape(-1, *shape).tolist() for name, each in found.items()} | {"count": [count]}
