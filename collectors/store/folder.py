"""A dataset's folder. The files that its shards share are written once and never changed."""

import hashlib
import json
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from collect_base.types import Json
from collectors.errors import InputError
from collectors.store.files import json_bytes, list_names, moved, read_json, sweep_drafts, write_file
from collectors.store.names import check_names, check_paths
from collectors.store.shard import Shard
from collectors.store.urls import Place

FORMAT_VERSION = 1
MANIFEST = "dataset.json"
QUARANTINE = "quarantine"
# Beside its shards
WRITTEN_FOLDERS = "assets", "plans", "logs", QUARANTINE
_PLAN = re.compile(r"(\d+)\.json")
_SHARD = re.compile(r"shard_(\d{3,})")
_RESTORE = "restore it, or collect into a new folder"


def written_folders(path: Path) -> list[str]:
    return [*WRITTEN_FOLDERS, *filter(_SHARD.fullmatch, list_names(path))]


def fingerprint(settings: Json) -> str:
    return hashlib.sha256(json.dumps(settings, sort_keys=True).encode()).hexdigest()


def check_format_version(path: Place, version: object) -> None:
    if version != FORMAT_VERSION:
        raise InputError(
            f"{path} has format_version {version} and this release reads {FORMAT_VERSION}; upgrade chrono-collect"
        )


@dataclass(frozen=True)
class DatasetFolder:
    path: Path
    manifest: Json

    @classmethod
    def open(cls, path: Path) -> Self:
        if not (path / MANIFEST).is_file():
            raise InputError(f"{path} has no {MANIFEST}; give the folder that a collector wrote (its out=)")
        check_format_version(path, read_json(path / MANIFEST, _RESTORE, "format_version")["format_version"])
        keys = "name", "config_name", "fingerprint", "settings", "index_keys", "columns", "assets"
        manifest = read_json(path / MANIFEST, _RESTORE, *keys)
        check_names(path / MANIFEST, "config_name", [manifest["config_name"]])
        check_paths(path / MANIFEST, "asset", manifest["assets"], "assets")
        return cls(path, manifest)

    @classmethod
    def find(cls, path: Path) -> Self | None:
        """The dataset at `path`, if there is one. Refuses a folder that holds anything else like one."""
        if path.exists() and not path.is_dir():
            raise InputError(f"out={path} is a file; choose a folder")
        names = list_names(path)
        if not (path / MANIFEST).exists():
            if any(name in ("assets", "plans") or name.startswith("shard_") for name in names):
                raise InputError(f"out={path} holds other data and no {MANIFEST}; choose a new or empty folder")
            return None
        return cls.open(path)

    @classmethod
    def create(cls, path: Path, description: Json, assets: Mapping[str, Callable[[], bytes]]) -> Self:
        """`description` has the manifest's keys from `name` on. If another run came first, its dataset stays."""
        if cls.find(path) is None:
            checksums = {name: hashlib.sha256(content()).hexdigest() for name, content in assets.items()}
            manifest = {"format_version": FORMAT_VERSION, "fingerprint": fingerprint(description["settings"])}
            write_file(path / MANIFEST, json_bytes(manifest | description | {"assets": checksums}), replace=False)
        return cls.open(path)

    def add_assets(self, assets: Mapping[str, Callable[[], bytes]]) -> None:
        for name, content in assets.items():
            if not (self.path / name).exists():
                write_file(self.path / name, content(), replace=False)

    def versions(self) -> Json:
        """The software that made one of its episodes. Empty if there is none yet."""
        for shard in map(self.shard, self.shard_numbers()):
            for episode_id in sorted(shard.done_ids()):
                with suppress(InputError):
                    return shard.sidecar(episode_id).get("versions", {})
        return {}

    @property
    def settings(self) -> Json:
        return self.manifest["settings"]

    @property
    def record_step_s(self) -> float:
        return self.settings["scene"]["simulation"]["record_step_s"]

    @property
    def is_recorded(self) -> bool:
        """From an agent. It has no plan, so whatever it holds is all there is, however its recorders ended."""
        return not self.settings.keys() & {"seed", "shards"}

    def shard(self, number: int) -> Shard:
        return Shard(self.path / f"shard_{number:03d}")

    def shard_numbers(self) -> list[int]:
        """Those that are planned, and any others that have a folder."""
        found = {int(match[1]) for name in list_names(self.path) if (match := _SHARD.fullmatch(name))}
        return sorted(found.union(range(len(self.planned_sizes()))))

    def is_complete(self) -> bool:
        """Without its plan, nobody can tell."""
        if self.is_recorded:
            return True
        planned = [(self.shard(number), size) for number, size in enumerate(self.planned_sizes())]
        return bool(planned) and all(shard.is_complete(size, shard.done_ids()) for shard, size in planned)

    def planned_sizes(self) -> list[int]:
        """The episodes of each shard, in the largest plan that any run has asked for."""
        sizes = [int(match[1]) for name in list_names(self.path / "plans") if (match := _PLAN.fullmatch(name))]
        if not sizes or self.is_recorded:
            return []
        return read_json(self.path / "plans" / f"{max(sizes)}.json", _RESTORE, "shard_sizes")["shard_sizes"]

    def shard_sizes(self) -> list[int]:
        """As planned, or where the plan is lost, as found."""
        if planned := self.planned_sizes():
            return planned
        return [len(self.shard(number).done_ids()) for number in range(max(self.shard_numbers(), default=-1) + 1)]

    def check_in_place(self) -> None:
        if not (self.path / MANIFEST).is_file():
            raise moved(self.path)

    def record_plan(self, shard_sizes: list[int]) -> None:
        path = self.path / "plans" / f"{sum(shard_sizes)}.json"
        if not path.exists():
            write_file(path, json_bytes({"shard_sizes": shard_sizes}), replace=False, within=self.path)

    def tidy(self) -> None:
        for folder in {
            self.path,
            self.path / "plans",
            *((self.path / name).parent for name in self.manifest["assets"]),
        }:
            sweep_drafts(folder, only_superseded=True)


def differences(there: Json, here: Json, places: tuple[str, str] = ("there", "here"), most: int = 6) -> str:
    """The keys in which two sets of settings differ, with both values. Empty if they are equal."""
    first, second = flattened(there), flattened(here)
    keys = [key for key in first | second if first.get(key) != second.get(key)]
    listed = ", ".join(f"{key} ({first.get(key)} {places[0]}, {second.get(key)} {places[1]})" for key in keys[:most])
    return listed + (f" and {len(keys) - most} more" if len(keys) > most else "")


def flattened(settings: Json) -> Json:
    """By the dotted keys that the user types."""
    return dict(_flatten(settings))


def _flatten(value: Any, key: str = "") -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict):
        for name, inner in value.items():
            is_group = key == "scene" and isinstance(inner, dict)
            yield from _flatten(inner, f"{key}.{name}" if key and not is_group else name)
    else:
        yield key, value
