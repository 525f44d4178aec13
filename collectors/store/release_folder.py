"""A release's folder: the layout in which the NeDM datasets are published."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

import pyarrow as pa

from collect_base.types import Json
from collectors.errors import InputError, suggestion
from collectors.store.files import file_sha256, inside, json_bytes, read_json, write_file
from collectors.store.folder import check_format_version
from collectors.store.names import check_episode, check_names, check_paths
from collectors.store.tables import read_parquet, readable
from collectors.store.urls import Place

RELEASE_MANIFEST = "release_manifest.json"
REDO = "download or release it again"
WRITTEN_FOLDERS = "raw", "assets", "processed"
MISSING = "is missing"
# The manifest's key for the configs that a release command has begun to write
UNFINISHED = "unfinished"
# In one folder, on the Hugging Face Hub
MOST_ENTRIES = 10_000


class Tree(NamedTuple):
    """The folder names that the published downloader expects of a config's CSV tree.

    A tree that is not `sharded` is one folder, whose rows are released in parts.
    """

    name: str
    plan: str | None = None
    sharded: bool = True

    @property
    def raw_dir(self) -> str:
        return f"artifacts/datasets/{self.name}"


_PUBLISHED_TREES = {
    "hmmwv_flat": Tree("hmmwv_tire_rigid_300g_shards", "hmmwv_tire_rigid_300g_plan"),
    "hmmwv_bumpy": Tree("hmmwv_bumpy_10g_shards", "hmmwv_bumpy_10g_plan"),
    "arm": Tree("arm_dynamics_v3_home_reset_fulltraj_shards"),
    "tracked": Tree("tracked_vehicle_drive_v2_shards"),
}


def tree_of(config: str, shards: int) -> Tree:
    if (config, shards) == ("hmmwv_crm", 1):
        return Tree("hmmwv_crm_2000", sharded=False)
    return _PUBLISHED_TREES.get(config, Tree(f"{config}_shards"))


def is_release(path: Place) -> bool:
    return (path / RELEASE_MANIFEST).is_file()


@dataclass(frozen=True)
class Release[P: Place]:
    """For reading, wherever it lies."""

    path: P
    manifest: Json

    @classmethod
    def open(cls, path: P, *, may_be_empty: bool = False) -> Self:
        if not is_release(path):
            raise InputError(f"{path} has no {RELEASE_MANIFEST}; make a release with python -m collectors release")
        manifest = read_json(path / RELEASE_MANIFEST, REDO, "datasets", "files")
        if "format_version" in manifest:  # the published release has none
            check_format_version(path, manifest["format_version"])
        if not (manifest["datasets"] or may_be_empty):
            raise InputError(f"{path} is an interrupted release; run the release command again")
        _check_names(path / RELEASE_MANIFEST, manifest)
        return cls(path, manifest)

    @property
    def configs(self) -> Json:
        return self.manifest["datasets"]

    @property
    def unfinished(self) -> Json:
        return self.manifest.get(UNFINISHED, {})

    def choose(self, config: str | None) -> str:
        if self.unfinished and config in (None, *self.unfinished):
            raise InputError(f"{self.path} lacks {min(self.unfinished)}; run its interrupted release command again")
        if config is None and len(self.configs) == 1:
            return next(iter(self.configs))
        if config not in self.configs:
            what = "more than one config" if config is None else f"no config {config}"
            raise InputError(f"{self.path} holds {what}; {suggestion(config or '', self.configs)}")
        return config

    def raw_path(self, config: str, name: str) -> P:
        return inside(self.path, f"raw/{config}/{name}")

    def episode_file(self, config: str, listed: Json) -> P:
        """One of those under a sidecar's `files`. Releases up to 0.2.0 have them all in one folder."""
        is_flat = f"raw/{config}/{listed['path']}" in self.manifest["files"]
        return self.raw_path(config, listed["path"] if is_flat else episode_file_name(listed))

    def episode_table(self, config: str, columns: list[str] | None = None) -> pa.Table:
        with readable(self.raw_path(config, "episodes.parquet"), REDO) as path:
            return read_parquet(path, columns)

    def entries(self, config: str) -> list[Json]:
        """Where each episode lies: the episode table's first columns, its end, and `first_row` within its file."""
        names = "episode_id split rows scenario_family collision_kind source_dataset source_shard parquet_file"
        entries = self.episode_table(config, [*names.split(), "end_reason"]).to_pylist()
        table, filled = self.raw_path(config, "episodes.parquet"), Counter[str]()
        for entry in entries:
            check_episode(table, entry)
            check_names(table, "source_shard", [entry["source_shard"]])
            check_paths(table, "parquet_file", [entry["parquet_file"]])
            entry["first_row"] = filled[entry["parquet_file"]]
            filled[entry["parquet_file"]] += entry["rows"]
        return entries


class ReleaseFolder(Release[Path]):
    def file_problem(self, name: str) -> str | None:
        """How one of the manifest's files differs from its record."""
        path, listed = inside(self.path, name), self.manifest["files"][name]
        if not path.is_file():
            return MISSING
        if path.stat().st_size != listed["bytes"] or file_sha256(path) != listed["sha256"]:
            return "does not match its checksum"
        return None

    def save_manifest(self) -> None:
        write_file(self.path / RELEASE_MANIFEST, json_bytes(self.manifest, sort_keys=True))


def file_record(path: Path, **counts: int) -> Json:
    return {"bytes": path.stat().st_size, "sha256": file_sha256(path), **counts}


def episode_file_name(listed: Json) -> str:
    """Within its config's folder. They are spread by their checksums, since the Hub limits a folder's entries."""
    return f"files/{int(listed['sha256'][:3], 16):03x}/{listed['path'].removeprefix('files/')}"


def rows_file_names(shards: list[str], split: str) -> dict[str, str]:
    """Each shard's, within the config's folder."""
    if len(shards) <= MOST_ENTRIES:
        return {shard: f"{split}/{shard}.parquet" for shard in shards}
    return {shard: f"{split}/{number // MOST_ENTRIES}/{shard}.parquet" for number, shard in enumerate(shards)}


def _check_names(path: Place, manifest: Json) -> None:
    configs, unfinished = manifest["datasets"], manifest.get(UNFINISHED, {})
    check_paths(path, "file", manifest["files"])
    check_names(path, "config", [*configs, *unfinished])
    check_paths(path, "cache", manifest.get("processed", {}))
    for listed in (*configs.values(), *unfinished.values()):
        check_names(path, "shard", listed.get("shards", ()))
        check_paths(path, "cache", listed.get("caches", ()))
        check_paths(path, "raw_dir", [listed.get("raw_dir", "unused")])
