"""A tabletop episode in LeRobot's terms."""

from typing import Any

import numpy as np
import pyarrow.compute as pc

from collect_base.types import Json
from collectors.read.cameras import TIP_COLUMNS
from collectors.read.dataset import Dataset
from collectors.read.episode import StoredEpisode
from collectors.read.fields import PRESETS, natural_preset
from collectors.read.frames import arrays_of
from collectors.tools.frames import robot_peaks_n
from collectors.tools.lerobot.features import Feature, Take, ending_of
from drivers.joystick import FRAME_S
from scenarios.tabletop.columns import WRENCH
from scenarios.tabletop.filming.cameras import SPLAT, STREAMS
from scenarios.tabletop.objects.shapes import BEAM_PLACES, FIRST_OBJECT
from scenarios.tabletop.pilots.tasks import task_sentence

_POSE = "x_m", "y_m", "z_m", "quat_e0", "quat_e1", "quat_e2", "quat_e3"


def tabletop_take(dataset: Dataset, episode: StoredEpisode, with_splat: bool) -> Take:
    views = dict.fromkeys([*STREAMS, *(episode.metadata.get("cameras") or ())])
    # LeRobot makes every video an input, whatever its name.
    shown = [view for view in views if view != SPLAT or with_splat]
    features = _of_columns(episode, dataset.columns) | _of_objects(episode) | _ending_of(episode)
    return Take("tabletop", round(1 / FRAME_S), range(episode.rows), shown, features, _task_of(episode))


def _of_columns(episode: StoredEpisode, columns: list[str]) -> dict[str, Feature]:
    fields = PRESETS[natural_preset("tabletop", columns)]
    named = {
        "observation.state": fields.state,
        "observation.tip_pose": TIP_COLUMNS,
        "action": fields.action,
        "applied_action": [f"applied_{name}" for name in fields.action],
        **({"contact.wrench": WRENCH} if WRENCH[0] in columns else {}),
    }
    labels = {name.replace("_", "."): name for name in ("contact_mode", "contact_onset") if name in columns}
    numbers = {key: Feature(episode.numpy([name])[:, 0].astype(np.int64)) for key, name in labels.items()}
    return {key: Feature(episode.numpy(names), names) for key, names in named.items()} | numbers


def _of_objects(episode: StoredEpisode) -> dict[str, Feature]:
    """Clutter has places for the most objects that it may draw, with zeros in those that are empty."""
    count, scene = len(episode.metadata["bodies"]) - FIRST_OBJECT, episode.metadata["spec"]["scene"]
    if clutter := scene.get("clutter"):
        count = len(scene["objects"]) + len(BEAM_PLACES) * bool(scene["beams"]) + clutter["count_range"][1]
    objects = [f"body_{FIRST_OBJECT + number}" for number in range(count)]
    states: Any = arrays_of(episode.table(["objects"]), range(episode.rows), {"objects": count})["objects"]
    poses = np.concatenate([states["position_m"], states["quaternion"]], axis=2).reshape(episode.rows, -1)
    peaks_n = robot_peaks_n(episode).astype(np.float32)
    peaks_n = np.pad(peaks_n, [(0, 0), (0, count - peaks_n.shape[1])])
    return {
        "observation.environment_state": Feature(poses, [f"{each}_{part}" for each in objects for part in _POSE]),
        # LeRobot takes a row of one number for a plain number.
        "contact.peak_force_n": Feature(peaks_n, objects) if objects[1:] else Feature(peaks_n[:, 0]),
    }


def _ending_of(episode: StoredEpisode) -> dict[str, Feature]:
    """An expert's action earns the reward of the next row."""
    features, metadata = ending_of(episode, episode.rows, FRAME_S), episode.metadata
    if "success" not in metadata or "rewards" in metadata:
        return features
    task, states = metadata["task"], episode.table(["objects"])["objects"].combine_chunks()
    places_m = (
        pc.list_element(states, task["body"] - FIRST_OBJECT).field("position_m").flatten().to_numpy().reshape(-1, 3)
    )
    rewards = -np.linalg.norm(places_m[:, :2] - task["goal_m"], axis=1).astype(np.float32)
    return features | {
        "observation.goal": Feature(np.tile(np.array(task["goal_m"], np.float32), (episode.rows, 1)), ["x_m", "y_m"]),
        "next.reward": Feature(np.append(rewards[1:], rewards[-1])),
        "next.success": Feature(features["next.done"].values & metadata["success"]),
    }


def _task_of(episode: StoredEpisode) -> str:
    """A recorded `Push`'s goal, or an expert's. Without one, it asks for what was touched, in that order."""
    bodies, goal = episode.metadata["bodies"], episode.metadata.get("goal") or {}
    if goal.get("reward") == "Push":
        task = episode.metadata["task"] if goal["body"] is None else goal
        names, number = list(map(_name_of, bodies[FIRST_OBJECT:])), task["body"] - FIRST_OBJECT
        start_m = episode.table(["objects"])["objects"][0][number]["position_m"].as_py()
        return task_sentence("push_to_goal", names, number, complex(*start_m[:2]), complex(*task["goal_m"]))
    if sentence := (episode.metadata.get("task") or {}).get("sentence"):
        return sentence
    touched = robot_peaks_n(episode) > 0
    order = sorted(np.flatnonzero(touched.any(axis=0)), key=lambda each: touched[:, each].argmax())
    kinds = list(dict.fromkeys(_name_of(bodies[FIRST_OBJECT + each]) for each in order))
    if not kinds:
        return "Move the gripper over the table without touching anything."
    return f"Push the {', then the '.join(kinds)}."


def _name_of(body: Json) -> str:
    return body.get("name") or ("object" if body["kind"] == "mesh" else body["kind"])
