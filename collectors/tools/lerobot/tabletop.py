"""A tabletop episode in LeRobot's terms."""

import re
from typing import Any

import numpy as np

from collect_base.types import Json
from collectors.read.cameras import TIP_COLUMNS
from collectors.read.episode import StoredEpisode
from collectors.read.frames import arrays_of
from collectors.tools.frames import gripper_peaks_n
from collectors.tools.lerobot.features import Feature, Take, ending_of
from drivers.joystick import FRAME_S
from scenarios.tabletop.filming.cameras import SPLAT, STREAMS
from scenarios.tabletop.objects.shapes import FIRST_OBJECT

_COLUMNS = {
    "observation.state": [f"{kind}_{joint}" for kind in ("q", "qd") for joint in range(4)],
    "observation.tip_pose": TIP_COLUMNS,
    "action": [f"action_{axis}" for axis in range(3)],
    "applied_action": [f"applied_action_{axis}" for axis in range(3)],
}
_POSE = "x_m", "y_m", "z_m", "quat_e0", "quat_e1", "quat_e2", "quat_e3"


def tabletop_take(episode: StoredEpisode, with_splat: bool) -> Take:
    views = dict.fromkeys([*STREAMS, *(episode.metadata.get("cameras") or ())])
    # LeRobot makes every video an input, whatever its name.
    shown = [view for view in views if view != SPLAT or with_splat]
    return Take("tabletop", round(1 / FRAME_S), range(episode.rows), shown, _features_of(episode), _task_of(episode))


def _features_of(episode: StoredEpisode) -> dict[str, Feature]:
    objects = [f"body_{number}" for number in range(FIRST_OBJECT, len(episode.metadata["bodies"]))]
    states: Any = arrays_of(episode.table(["objects"]), range(episode.rows), {"objects": len(objects)})["objects"]
    poses = np.concatenate([states["position_m"], states["quaternion"]], axis=2).reshape(episode.rows, -1)
    peaks_n = gripper_peaks_n(episode).astype(np.float32)
    return {name: Feature(episode.numpy(columns), columns) for name, columns in _COLUMNS.items()} | {
        "observation.environment_state": Feature(poses, [f"{each}_{part}" for each in objects for part in _POSE]),
        "contact.mode": Feature(episode.numpy(["contact_mode"])[:, 0].astype(np.int64)),
        # LeRobot takes a row of one number for a plain number.
        "contact.peak_force_n": Feature(peaks_n, objects) if objects[1:] else Feature(peaks_n[:, 0]),
        **ending_of(episode, episode.rows, FRAME_S),
    }


def _task_of(episode: StoredEpisode) -> str:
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
