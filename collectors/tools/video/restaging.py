"""A stored episode's machine and scenery, as far as its rows and its record tell them. No model runs."""

import io
from typing import Any

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.spatial import KDTree

from collect_base.names import is_ours, targets_in
from collect_base.types import Floats, Json
from collectors.errors import InputError
from collectors.health import Inspector
from collectors.read.dataset import Dataset
from collectors.read.episode import StoredEpisode
from collectors.run.records import rebuild
from collectors.store.spec import origin_of
from scenarios.arm.figure import CHASSIS_POSE, ONLOOKER, ArmFigure
from scenarios.channels.rendering.camera import Size
from scenarios.channels.rendering.renderer import Picture
from scenarios.channels.sight.eyes import Eyes
from scenarios.channels.sight.figure import Figure
from scenarios.channels.sight.looks import draw_looks
from scenarios.channels.sight.onlooker import chasing, watched
from scenarios.channels.sight.scan import POSE_COLUMNS, pose_matrices
from scenarios.channels.sight.scenery import Scenery
from scenarios.vehicles.tracked.figure import TrackedFigure
from scenarios.vehicles.wheeled.figure import WheeledFigure
from scenarios.vehicles.wheeled.files.hmmwv_overlay import hmmwv_parts
from terrain import Flat, Ground
from terrain.ruts import NO_RUTS, Ruts, ruts_of_grid
from terrain.soil import RUT_MAP

_STEADYING_S = 0.5
# Soil gives way so far ahead of a wheel's centre.
_AHEAD_M = 0.3


class Restaging:
    def __init__(self, dataset: Dataset, episode: StoredEpisode) -> None:
        figure, scenery, looks = _cast_and_set(dataset, episode)
        self.times_s, self._now_s = episode.numpy(["time_s"])[:, 0], 0.0
        self._is_arm, step_s = isinstance(figure, ArmFigure), np.diff(self.times_s, append=self.times_s[-1])[:, None]
        poses = np.tile(CHASSIS_POSE, (episode.rows, 1)) if self._is_arm else episode.numpy(POSE_COLUMNS).astype(float)
        chassis = pose_matrices(poses)
        feet_m = figure.feet_m @ chassis[:, :3, :3].swapaxes(1, 2) + chassis[:, None, :3, 3]
        if set(figure.joints) <= set(dataset.columns):
            joints = episode.numpy(figure.joints)
        else:
            lifts_m = scenery.ground.heights_at(feet_m[..., 0], feet_m[..., 1]) - feet_m[..., 2]
            joints = figure.guessed_joints(episode.numpy(["driver_steering"])[:, 0], lifts_m * (scenery.soils is None))
        turns_rad = step_s * episode.numpy(figure.spins) if figure.spins else np.zeros((episode.rows, 0))
        self._rows = np.hstack([poses, joints, turns_rad.cumsum(axis=0) - turns_rad])
        way = np.column_stack([poses[:, :3], np.unwrap(np.arctan2(chassis[:, 1, 0], chassis[:, 0, 0]))])
        steady = gaussian_filter1d(way, _STEADYING_S / max(step_s[0, 0], 1e-3), axis=0, mode="nearest")
        self._way = np.hstack([way[:, :2], steady[:, 2:]])
        if RUT_MAP in (episode.metadata.get("files") or {}):
            self._ruts, self._dug_s = _dated_ruts(episode, feet_m + _AHEAD_M * chassis[:, None, :3, 0], self.times_s)
            scenery = scenery._replace(ruts=self._ruts_so_far)
        self._eyes = Eyes(scenery, figure, looks)

    def picture(self, time_s: float, size: Size) -> Picture:
        after, self._now_s = min(int(np.searchsorted(self.times_s, time_s)), len(self.times_s) - 1), time_s
        pair = slice(max(after - 1, 0), after + 1)
        row, way = (
            np.array([np.interp(time_s, self.times_s[pair], each) for each in rows[pair].T])
            for rows in (self._rows, self._way)
        )
        return watched(self._eyes, ONLOOKER if self._is_arm else chasing(self._eyes, way[:3], way[3]), row, size)

    def close(self) -> None:
        self._eyes.close()

    def _ruts_so_far(self, place_m: complex, within_m: float) -> Ruts:
        return self._ruts._replace(tiles_m=self._ruts.tiles_m * (self._dug_s <= self._now_s))


def _cast_and_set(dataset: Dataset, episode: StoredEpisode) -> tuple[Figure, Scenery, Json]:
    """A record of an earlier model still gives the ground and the vehicle."""
    metadata, kind, flat = episode.metadata, dataset.kind, Scenery(Flat().ground("any"))
    if kind == "arm":
        return ArmFigure(), flat, draw_looks(None, episode.id)
    if kind not in ("hmmwv", "wheeled", "m113"):
        remedy = "its pictures are in its columns, and lerobot writes them as videos"
        raise InputError(f"only vehicles and the arm can be filmed; {remedy if kind == 'tabletop' else 'choose one'}")
    spec = metadata.get("spec") or {"scene": {}, "scenario": {}}
    record, origin = spec["scene"], origin_of(spec["scenario"], episode.id)
    if not all(map(is_ours, targets_in(record))):
        raise InputError("its ground is a plugin's, and a dataset is not trusted to run code; film one of our terrains")
    if "obstacles" in record:  # it has the keys of this release
        scene: Any = rebuild(_at_any_version(record), "scene", dataset.folder).composed()
        return (
            scene.vehicle.figure(),
            scene.scenery(spec["scenario"] | {"name": origin}),
            draw_looks(scene.looks, origin),
        )
    ground: Ground | None = Inspector(dataset.folder).ground(metadata)
    if ground is None and (record or metadata.get("height_map")):
        raise InputError("its ground cannot be made again; film it from the dataset that has its maps")
    is_soil = metadata.get("terrain_type") == "crm"
    scenery = Scenery(ground or flat.ground, np.zeros((1, 1), np.int8) if is_soil else None)
    if kind == "m113":
        return TrackedFigure(), scenery, draw_looks(None, origin)
    parts = rebuild(record["vehicle"], "vehicle", dataset.folder).parts if kind == "wheeled" else hmmwv_parts(False)
    return WheeledFigure(parts), scenery, draw_looks(None, origin)


def _at_any_version(record: Any) -> Any:
    if not isinstance(record, dict):
        return record
    return {key: _at_any_version(value) for key, value in record.items() if key != "model_version"}


def _dated_ruts(episode: StoredEpisode, feet_m: Floats, times_s: Floats) -> tuple[Ruts, Floats]:
    """As the episode left them, and for each node the time at which a wheel came nearest."""
    with np.load(io.BytesIO(episode.file(RUT_MAP))) as ruts:
        x_m, y_m, change_m = ruts["x_m"], ruts["y_m"], np.nan_to_num(ruts["height_change_m"].astype(np.float32))
    if len(x_m) < 2 or not change_m.any():
        return NO_RUTS, np.zeros(NO_RUTS.tiles_m.shape)
    found = ruts_of_grid(x_m[1] - x_m[0], complex(x_m[0], y_m[0]), change_m)
    rows, columns = np.nonzero(found.numbers > 0)
    side, firsts = found.tiles_m.shape[1], np.zeros((len(found.tiles_m), 1, 1, 2))
    firsts[found.numbers[rows, columns], 0, 0] = side * np.column_stack([columns, rows])
    nodes_m = found.corner_m + found.spacing_m * (firsts + np.indices((side, side)).T)
    return found, times_s[KDTree(feet_m[..., :2].reshape(-1, 2)).query(nodes_m)[1] // feet_m.shape[1]]
