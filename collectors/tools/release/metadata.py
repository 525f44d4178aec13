"""A config's episode table and metadata bundle."""

import io
import json
import tarfile
from collections.abc import Iterator
from itertools import batched
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from collect_base.types import Json
from collectors.read.episode import StoredEpisode
from collectors.store.files import blamed_on, json_bytes
from collectors.store.release_folder import Tree
from collectors.store.shard import Shard
from collectors.store.tables import COMPRESSION, COMPRESSION_LEVEL
from collectors.tools import with_bar

_TYPES = {bool: pa.bool_(), int: pa.int64(), float: pa.float64(), str: pa.string()}
_PLACE = "source_dataset", "source_shard"
_TABLE_GROUP_ROWS = 4096


# By split and shard
type RowsFiles = dict[str, dict[str, str]]


class ReleasedShard(NamedTuple):
    name: str
    shard: Shard
    episodes: list[StoredEpisode]


def write_episode_table(path: Path, shards: list[ReleasedShard], rows_files: RowsFiles) -> None:
    """It reads the sidecars twice, for the types and then for the values, so as not to hold them all."""
    kinds: dict[str, set[type]] = {}
    for row in _episode_rows(shards, rows_files):
        for key, value in row.items():
            kinds.setdefault(key, set()).update(() if value is None else [type(value)])
    schema = pa.schema([(key, _TYPES[_common_type(seen)]) for key, seen in kinds.items()])
    mixed = [key for key, seen in kinds.items() if _common_type(seen) is str and len(seen) > 1]
    settings = {"compression": COMPRESSION, "compression_level": COMPRESSION_LEVEL, "write_page_index": True}
    with blamed_on(path), pq.ParquetWriter(path, schema, **settings) as writer:
        for rows in batched(_episode_rows(shards, rows_files), _TABLE_GROUP_ROWS):
            as_text = [row | {key: str(row[key]) for key in mixed if row.get(key) is not None} for row in rows]
            writer.write_table(pa.Table.from_pylist(as_text, schema))


def _common_type(seen: set[type]) -> type:
    if len(seen) == 1:
        return next(iter(seen))
    return float if seen == {int, float} else str


def _episode_rows(shards: list[ReleasedShard], rows_files: RowsFiles) -> Iterator[Json]:
    for released in with_bar(shards, "Listing episodes", "shard"):
        for episode in released.episodes:
            row = {"episode_id": episode.id, "split": episode.split} | {key: episode.entry[key] for key in _PLACE}
            row |= {"source_shard": released.name, "parquet_file": rows_files[episode.split][released.name]}
            row |= _index_entry(episode)
            for key, value in episode.metadata.items():
                row[key if row.get(key, value) == value else f"sidecar_{key}"] = value
            yield {
                key: json.dumps(value, sort_keys=True) if isinstance(value, dict | list) else value
                for key, value in row.items()
            }


def _index_entry(episode: StoredEpisode) -> Json:
    return {key: value for key, value in episode.entry.items() if key not in _PLACE}


def write_bundle(path: Path, tree: Tree, shards: list[ReleasedShard]) -> int:
    """Returns the number of members."""
    members = 0
    with blamed_on(path), tarfile.open(path, "w:gz", compresslevel=6) as bundle:
        for name, content in _members(tree, shards):
            member = tarfile.TarInfo(name)
            member.size = len(content)
            bundle.addfile(member, io.BytesIO(content))
            members += 1
    return members


def _members(tree: Tree, shards: list[ReleasedShard]) -> Iterator[tuple[str, bytes]]:
    configs = {}
    for released in with_bar(shards, "Bundling metadata", "shard"):
        folder = f"{tree.name}/{released.name}" if tree.sharded else tree.name
        shard, config = released.shard, released.shard.config()
        yield f"{folder}/{shard.index_path.name}", _index(released, config)
        yield f"{folder}/{shard.config_path.name}", shard.config_path.read_bytes()
        for path in sorted(shard.sidecar_path(episode.id) for episode in released.episodes):
            yield f"{folder}/episodes/{path.name}", path.read_bytes()
        if tree.plan and "scenario_generator" in config:
            configs[released.name] = {key: value for key, value in config.items() if key != "scenarios"}
    for name, config in configs.items():
        yield f"plans/{tree.plan}/configs/{name}.json", json_bytes(config)
    if configs:
        yield f"plans/{tree.plan}/manifest.json", json_bytes([_plan_entry(tree, *each) for each in configs.items()])


def _index(released: ReleasedShard, config: Json) -> bytes:
    """The shard's own, or for an unfinished shard one that lists what the release holds."""
    entries, index = list(map(_index_entry, released.episodes)), released.shard.index()
    if index and index["episodes"] == entries:
        return released.shard.index_path.read_bytes()
    return json_bytes({"dataset_name": config["dataset_name"], "episode_count": len(entries), "episodes": entries})


def _plan_entry(tree: Tree, shard: str, config: Json) -> Json:
    generator = config["scenario_generator"]
    families = {family["name"]: family["count"] for family in generator["families"]}
    return {
        "shard_index": int(shard.removeprefix("shard_")),
        "dataset_name": config["dataset_name"],
        "config_path": f"artifacts/datasets/{tree.plan}/configs/{shard}.json",
        "output_subdir": f"{tree.raw_dir}/{shard}",
        "speed_band": generator["speed_band"],
        "episodes": sum(families.values()),
        "families": families,
    }
