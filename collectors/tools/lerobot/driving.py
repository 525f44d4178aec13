"""A vehicle's episode in LeRobot's terms. Its frames are the rows that have the fastest sensor's pictures."""

import math

import numpy as np

from collectors.errors import InputError
from collectors.read.dataset import Dataset
from collectors.read.episode import StoredEpisode
from collectors.tools.lerobot.features import Feature, Take, ending_of
from scenarios.channels.sight.scan import POSE_COLUMNS

_STATE = "vel_body_x_mps", "vel_body_y_mps", "vel_body_z_mps", "roll_rad", "pitch_rad", "yaw_rate_radps"
_ACTION = "driver_steering", "driver_throttle", "driver_braking", "driver_reverse"
_RANGES = "lidar_range_m"


def driving_take(dataset: Dataset, episode: StoredEpisode) -> Take:
    cameras, scans = episode.metadata.get("cameras") or {}, [_RANGES] * (_RANGES in dataset.columns)
    rows = range(0, episode.rows, min(map(episode.period, [*cameras, *scans])))
    frame_s = rows.step * (dataset.record_step_s or 0.0)
    if not math.isclose(round(1 / frame_s), 1 / frame_s):
        raise InputError(f"LeRobot needs a whole number of frames a second, not {1 / frame_s:g}; use another rate_hz")
    for name, camera in cameras.items():
        if camera["width_px"] % 2 or camera["height_px"] % 2:
            raise InputError(f"H.264 cannot hold the view {name}; collect it with an even width_px and height_px")
    named = {"observation.state": _STATE, "observation.pose": POSE_COLUMNS, "action": _ACTION}
    columns = {key: [name for name in names if name in dataset.columns] for key, names in named.items()}
    features = {key: Feature(episode.numpy(names)[:: rows.step], names) for key, names in columns.items()}
    for name in scans:
        period = episode.period(name)
        ranges_m = np.stack([episode.picture(name, row - row % period).ravel() for row in rows])
        features[f"observation.{name}"] = Feature(ranges_m)
    features |= ending_of(episode, len(rows), frame_s)
    return Take(dataset.kind or "vehicle", round(1 / frame_s), rows, list(cameras), features, _task_of(episode))


def _task_of(episode: StoredEpisode) -> str:
    if waypoints := episode.metadata.get("route_waypoints"):
        return "Drive to x = {:.0f} m, y = {:.0f} m.".format(*waypoints[-1])
    return "Drive on."
