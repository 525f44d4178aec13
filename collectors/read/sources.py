"""Episodes that come with a record: a collector's folder and a release."""

from collections.abc import Hashable
from contextlib import suppress
from functools import cached_property
from typing import Any

import pyarrow as pa

from collect_base.names import class_named, is_ours
from collect_base.text import stored_json
from collect_base.types import Json
from collectors.errors import InputError
from collectors.read.dataset import Dataset
from collectors.read.episode import Source, StoredEpisode
from collectors.read.row_groups import RowGroups, checked_rows
from collectors.store.files import checked_content
from collectors.store.folder import DatasetFolder
from collectors.store.names import check_episode, check_notes
from collectors.store.release_folder import REDO, Release
from collectors.store.shard import REPAIR, Shard, is_from
from collectors.store.tables import parquet_file, readable
from collectors.store.urls import Place

# The published release records no scene, but its configs start with these names.
_PUBLISHED_KINDS = {"hmmwv": "hmmwv", "tracked": "m113", "arm": "arm"}


def folder_dataset(folder: DatasetFolder) -> Dataset:
    source = _FolderSource(folder)
    episodes = []
    for number in range(len(folder.shard_sizes())):
        shard = folder.shard(number)
        if entries := shard.entries(folder.manifest["index_keys"]):
            place = {"source_dataset": shard.dataset_name(), "source_shard": shard.path.name}
            episodes += [_episode(entry | place, source) for entry in entries]
    config, complete = folder.manifest["config_name"], folder.is_complete()
    return Dataset(folder.path, config, source.columns, folder.record_step_s, complete, episodes, source)


def release_dataset(release: Release[Any], config: str) -> Dataset:
    source, listed = _ReleaseSource(release, config), release.configs[config]
    episodes = [_episode(entry | {"row": row}, source) for row, entry in enumerate(release.entries(config))]
    return Dataset(
        release.path,
        config,
        source.columns,
        listed.get("record_step_s"),
        listed.get("complete", True),
        episodes,
        source,
    )


def record_step_s(dataset: Dataset) -> float:
    """As recorded, or where the manifest is silent as the first rows show it."""
    if dataset.record_step_s:
        return dataset.record_step_s
    episode = next((each for each in dataset if each.rows > 1), None)
    if episode is None or "time_s" not in dataset.columns:
        raise InputError(
            f"{dataset.path} does not show the time between its rows; give --record-step-s, or in Python record_step_s="
        )
    times_s = episode.numpy(["time_s"])
    return round(float(times_s[1, 0] - times_s[0, 0]), 9)


def kind_of_folder(manifest: Json) -> str | None:
    return manifest.get("kind") or _kind_of(manifest["settings"]["scene"])


def _kind_of(scene: Json) -> str | None:
    """For a record that does not state it. A plugin's class is not imported."""
    return getattr(class_named(scene["_target_"]), "KIND", None) if is_ours(scene["_target_"]) else None


def _episode(entry: Json, source: Source) -> StoredEpisode:
    # The published arm set has no families, and its tools group by how an episode ended.
    family = entry.get("scenario_family") or entry.get("collision_kind") or "full_length"
    return StoredEpisode(entry["episode_id"], entry["split"], family, entry["rows"], entry, source)


class _FolderSource:
    def __init__(self, folder: DatasetFolder) -> None:
        self._path, self._manifest = folder.path, folder.manifest
        self.columns = [name for name, _ in folder.manifest["columns"]]
        self._indexed_ends: dict[str, Json] = {}

    @cached_property
    def kind(self) -> str | None:
        return kind_of_folder(self._manifest)

    def table(self, episode: StoredEpisode, columns: list[str]) -> pa.Table:
        with readable(self._shard(episode).rows_path(episode.id), REPAIR) as path:
            with parquet_file(path) as file:
                if not is_from(file.metadata, self._manifest["fingerprint"]):
                    raise InputError(f"{path} is from another dataset; {REPAIR}")
                table = file.read(list(dict.fromkeys(["episode_id", *columns])), use_threads=False)
            return checked_rows(table, episode, path, REPAIR)

    def schema(self, episode: StoredEpisode) -> pa.Schema:
        with readable(self._shard(episode).rows_path(episode.id), REPAIR) as path, parquet_file(path) as file:
            return file.schema_arrow

    def block(self, episode: StoredEpisode) -> Hashable:
        return episode.id

    def metadata(self, episode: StoredEpisode) -> Json:
        sidecar = self._shard(episode).sidecar(episode.id)
        check_notes(self._shard(episode).sidecar_path(episode.id), self.kind, sidecar)
        return sidecar

    def end_reason(self, episode: StoredEpisode) -> str:
        """From the shard's index where that lists it, which spares opening every sidecar."""
        if (name := episode.entry["source_shard"]) not in self._indexed_ends:
            self._indexed_ends[name] = (self._shard(episode).index() or {}).get("end_reasons", {})
        if episode.id not in self._indexed_ends[name]:
            self._indexed_ends[name][episode.id] = self.metadata(episode)["end_reason"]
        return self._indexed_ends[name][episode.id]

    def file(self, episode: StoredEpisode, listed: Json) -> bytes:
        return self._shard(episode).file(listed)

    def _shard(self, episode: StoredEpisode) -> Shard:
        return Shard(self._path / episode.entry["source_shard"])


class _ReleaseSource:
    def __init__(self, release: Release[Any], config: str) -> None:
        self._release, self._config = release, config
        self.columns = release.configs[config]["columns"]
        self._groups = RowGroups(REDO)

    @cached_property
    def kind(self) -> str | None:
        if "kind" in (listed := self._release.configs[self._config]):
            return listed["kind"]
        specs = self._release.episode_table(self._config, ["spec"]).slice(0, 1).to_pylist()
        if specs and specs[0].get("spec"):
            return _kind_of(stored_json(specs[0]["spec"])["scene"])
        return _PUBLISHED_KINDS.get(self._config.partition("_")[0])

    def table(self, episode: StoredEpisode, columns: list[str]) -> pa.Table:
        return self._groups.table(self._rows_path(episode), episode, columns)

    def schema(self, episode: StoredEpisode) -> pa.Schema:
        return self._groups.schema(self._rows_path(episode))

    def block(self, episode: StoredEpisode) -> Hashable:
        return self._groups.block(self._rows_path(episode), episode)

    def metadata(self, episode: StoredEpisode) -> Json:
        [row] = self._episode_table.slice(episode.entry["row"], 1).to_pylist()
        for key, value in row.items():
            if isinstance(value, str) and value[:1] in ("{", "[") and key != "scenario_family":
                with suppress(ValueError):
                    row[key] = stored_json(value)
        check_episode(path := self._release.raw_path(self._config, "episodes.parquet"), row)
        check_notes(path, self.kind, row)
        return row

    def end_reason(self, episode: StoredEpisode) -> str | None:
        return episode.entry.get("end_reason")

    def file(self, episode: StoredEpisode, listed: Json) -> bytes:
        return checked_content(self._release.episode_file(self._config, listed), listed["sha256"], REDO)

    def _rows_path(self, episode: StoredEpisode) -> Place:
        return self._release.raw_path(self._config, episode.entry["parquet_file"])

    @cached_property
    def _episode_table(self) -> pa.Table:
        return self._release.episode_table(self._config)
