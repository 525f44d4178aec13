"""What a dataset's record means, whichever release wrote it. Nothing here follows today's defaults."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from collect_base.names import class_named, is_ours, is_trusted_plugin, stable_name
from collect_base.types import Json
from collectors.errors import InputError
from collectors.run.components import build, defaults_of
from collectors.store.assets import own_maps
from collectors.store.files import inside
from collectors.store.names import UnsafeError
from scenarios import Scene
from scenarios.vehicles.wheeled.files.lookup import OF_CHRONO
from scenarios.vehicles.wheeled.files.parts import Sheets
from terrain.base import DATASET_FOLDER
from terrain.heightmap import ASSETS

# What a key means where a record lacks it. A new field goes here, with the value that gives the earlier rows.
_ABSENT: dict[str, Json] = {
    "drivers.HmmwvManeuvers": {"suit_vehicle": False},
    "drivers.OrnsteinUhlenbeck": {"suit_vehicle": False},
    "terrain.Bumpy": {"roughness": 1.0, "path": None, "sha256": None},
    "terrain.Crm": {
        "method": "midpoint",
        "yield_surface": "drucker_prager",
        "contact_onset": 0.6,
        "active_height_m": None,
        "dragged_layer_m": 0.0,
        "under": None,
    },
    "terrain.Heightmap": {
        "roughness": 1.0,
        "smoothing_m": 0.0,
        "reader_version": 1,
        **dict.fromkeys(("height_scale_m", "window", "bounds", "files")),
        **dict.fromkeys(("friction_path", "friction_classes", "friction_sha256")),
    },
}
_FILE_KEYS = {
    "scenarios.wheeled.Vehicle": Sheets._fields,
    "terrain.Bumpy": ("path",),
    "terrain.Heightmap": ("path", "friction_path"),
}


def completed(record: Any) -> Any:
    """Settings or a spec, as this release would have recorded them. A plugin's new field has its default."""
    if not isinstance(record, dict):
        return record
    inner = {key: completed(value) for key, value in record.items()}
    if "_target_" not in record:
        return inner
    name = stable_name(record["_target_"])
    absent = defaults_of(class_named(name)) if is_trusted_plugin(name) else _ABSENT.get(name, {})
    return inner | {key: value for key, value in absent.items() if key not in inner} | {"_target_": name}


def rebuild(record: Json, key: str, dataset: Path) -> Any:
    """It imports nothing."""
    return build(as_settings(record, dataset), key)


def rebuild_scene(record: Json, dataset: Path) -> Scene:
    return rebuild(record, "scene", dataset).composed()


def as_settings(record: Json, dataset: Path) -> Json:
    """For `build`. Our classes get only the dataset's own files and Chrono's."""
    record = completed(record)
    for part in _parts(record):
        for file in _files_named_in(part):
            if not (isinstance(file, str) and file.startswith((DATASET_FOLDER, OF_CHRONO))):
                raise UnsafeError(dataset, f"has a record that names {file!r}, which is not its own; do not trust it")
        if part.get("path") == DATASET_FOLDER + ASSETS and "sha256" in part:
            part["files"] = own_maps(dataset, part["sha256"])
    if is_ours(record.get("_target_")):
        record.pop("round_actions", None)  # 0.2.0 recorded it
    return _located(record, dataset)


def check_models(scene: Json, what: Path | str, versions: Json) -> None:
    """Refuse to add to, or to repeat, rows of a model that this release no longer has."""
    remedy = f"to extend or replay it, use {_release_of(versions)}, or else collect into a new out="
    for part in _parts(completed(scene)):
        if is_ours(part["_target_"]) and "model_version" in part:
            kind = class_named(part["_target_"])
            if part["model_version"] != kind.model_version:
                raise InputError(
                    f"{what} has version {part['model_version']} of the {kind.MODEL} model, and this release computes "
                    f"version {kind.model_version}; {remedy}"
                )


def _located(value: Any, dataset: Path) -> Any:
    if isinstance(value, dict):
        return {key: _located(inner, dataset) for key, inner in value.items()}
    if isinstance(value, list):
        return [_located(inner, dataset) for inner in value]
    is_own = isinstance(value, str) and value.startswith(DATASET_FOLDER)
    return str(inside(dataset, value.removeprefix(DATASET_FOLDER))) if is_own else value


def _parts(record: Any) -> Iterator[Json]:
    if isinstance(record, dict) and "_target_" in record:
        yield record
        for inner in record.values():
            yield from _parts(inner)


def _files_named_in(part: Json) -> list[object]:
    files = [part.get(key) for key in _FILE_KEYS.get(part["_target_"], ())]
    if is_ours(part["_target_"]):
        files += _files_within([part.get(key) for key in ("objects", "clutter", "obstacles", "body")])
    return [file for file in files if file is not None]


def _files_within(value: Any) -> Iterator[object]:
    if isinstance(value, dict):
        yield from (value.get("file"), value.get("folder"))
        value = list(value.values())
    if isinstance(value, list):
        for inner in value:
            yield from _files_within(inner)


def _release_of(versions: Json) -> str:
    if commit := versions.get("git_commit"):
        return f"chrono-collect at commit {commit[:7]}"
    return (
        f"chrono-collect {versions['chrono-collect']}" if "chrono-collect" in versions else "the release that made it"
    )
