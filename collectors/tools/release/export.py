"""Write one config of a release: its row files, episode table, metadata bundle and assets."""

import hashlib
import logging
import shutil
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from itertools import batched, groupby
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from collect_base.types import Json
from collectors.errors import InputError
from collectors.health import Health, Inspector
from collectors.read.dataset import Dataset
from collectors.read.episode import StoredEpisode
from collectors.store.files import blamed_on, inside, write_file
from collectors.store.folder import DatasetFolder
from collectors.store.release_folder import Tree, episode_file_name, file_record, rows_file_names, tree_of
from collectors.store.shard import REPAIR, Shard, footer_sidecar
from collectors.store.spec import SPLITS
from collectors.store.tables import ROW_GROUP_BYTES, parquet_writer, read_parquet, readable, write_rows
from collectors.tools import with_bar
from collectors.tools.release.metadata import ReleasedShard, write_bundle, write_episode_table

# Far below the layout's limit, so that reading one episode decodes little else.
_GROUP_ROWS = 32_768
_GROUP_EPISODES = 256
_PART_EPISODES = 500
_FEATURES = b"huggingface"


class Source(NamedTuple):
    folder: DatasetFolder
    dataset: Dataset


def export_config(root: Path, config: str, sources: list[Source], archives: bool) -> tuple[Json, dict[str, Json]]:
    """Returns the manifest's entry for the config, and those for its files."""
    raw, tree = f"raw/{config}", tree_of(config, sum(len(source.folder.shard_sizes()) for source in sources))
    whole_shards = list(_released_shards(sources))
    shards = whole_shards if tree.sharded else _parts(whole_shards[0])
    with readable(shards[0].shard.rows_path(shards[0].episodes[0].id), REPAIR) as path:
        schema = pq.read_schema(path)
    schema = schema.with_metadata({key: value for key, value in (schema.metadata or {}).items() if key == _FEATURES})
    files: dict[str, Json] = {}
    rows_files = {split: rows_file_names([each.name for each in shards], split) for split in SPLITS}
    health = Health()
    inspectors = {source.folder.path: Inspector(source.folder.path, health) for source in sources}
    fingerprints = {source.folder.path: source.folder.manifest["fingerprint"] for source in sources}

    def copy_file(name: str, content: bytes) -> None:
        write_file(path := inside(root / raw, name), content)
        files[f"{raw}/{name}"] = file_record(path)

    for released, split in with_bar(
        [(each, split) for each in shards for split in SPLITS], f"Writing {config}", "file"
    ):
        name = f"{raw}/{rows_files[split][released.name]}"
        episodes = [episode for episode in released.episodes if episode.split == split]
        inspector, fingerprint = inspectors[released.shard.path.parent], fingerprints[released.shard.path.parent]
        _write_rows(
            root / name,
            schema,
            (_checked_rows(released.shard, fingerprint, each, schema, inspector, copy_file) for each in episodes),
        )
        files[name] = file_record(root / name, rows=sum(each.rows for each in episodes), episodes=len(episodes))
    if not health.is_clean:
        logging.getLogger(__name__).warning("%s is released as it is: %s", config, health.text())
    if archives and sources[0].dataset.kind == "tabletop":
        from collectors.tools.release.archives import write_archives

        files |= {f"{raw}/{name}": file_record(root / raw / name) for name in write_archives(root / raw, shards)}

    table, bundle = f"{raw}/episodes.parquet", f"{raw}/metadata.tar.gz"
    write_episode_table(root / table, shards, rows_files)
    files[table] = file_record(root / table, rows=health.episodes)
    members = write_bundle(root / bundle, tree, whole_shards)
    files[bundle] = file_record(root / bundle, members=members)
    for source in sources:
        files |= _copy_assets(source.folder, root)
    totals = {"bytes": sum(record["bytes"] for record in files.values()), "health": health.as_json()}
    return _listing(tree, sources, shards) | totals, files


def _released_shards(sources: list[Source]) -> Iterator[ReleasedShard]:
    """A later dataset's shards are numbered on from the earlier ones'."""
    first = 0
    for folder, dataset in sources:
        for name, episodes in groupby(dataset, lambda episode: episode.entry["source_shard"]):
            number = int(name.removeprefix("shard_"))
            yield ReleasedShard(f"shard_{first + number:03d}", folder.shard(number), list(episodes))
        first += len(folder.shard_sizes())


def _parts(only: ReleasedShard) -> list[ReleasedShard]:
    runs = enumerate(batched(only.episodes, _PART_EPISODES))
    return [ReleasedShard(f"part_{number:03d}", only.shard, list(episodes)) for number, episodes in runs]


def _checked_rows(
    shard: Shard,
    fingerprint: str,
    episode: StoredEpisode,
    schema: pa.Schema,
    inspector: Inspector,
    copy_file: Callable[[str, bytes], None],
) -> pa.Table:
    sidecar = episode.metadata
    if sidecar.get("fingerprint") != fingerprint:
        raise InputError(f"{shard.sidecar_path(episode.id)} is from another dataset; {REPAIR}")
    with readable(shard.rows_path(episode.id), REPAIR) as path:
        content = path.read_bytes()
        if hashlib.sha256(content).hexdigest() != sidecar["sha256"]:
            raise InputError(f"{path} does not match its checksum; {REPAIR}")
        table = read_parquet(pa.BufferReader(content))
    listed = episode.id, episode.split, episode.rows
    if listed != (sidecar["episode_id"], sidecar["split"], table.num_rows) or not table.schema.equals(schema):
        raise InputError(f"{path} disagrees with its index in id, split, rows or columns; {REPAIR}")
    if footer_sidecar(content) | {"sha256": sidecar["sha256"]} != sidecar:
        raise InputError(f"{shard.sidecar_path(episode.id)} was changed after it was written; {REPAIR}")
    inspector.inspect(sidecar, table)
    for file in sidecar.get("files", {}).values():
        content = shard.file(file)
        copy_file(episode_file_name(file), content)
    return table.replace_schema_metadata()


def _write_rows(path: Path, schema: pa.Schema, episodes: Iterator[pa.Table]) -> None:
    """Row groups end where episodes end."""
    path.parent.mkdir(parents=True, exist_ok=True)
    group: list[pa.Table] = []

    def flush() -> None:
        if group:
            whole = pa.concat_tables(group).unify_dictionaries()
            write_rows(writer, whole.combine_chunks() if len(group) > 1 else whole)
            group.clear()

    rows = size_bytes = 0
    with blamed_on(path), parquet_writer(path, schema) as writer:
        for table in filter(len, episodes):
            group.append(table)
            rows, size_bytes = rows + len(table), size_bytes + table.nbytes
            if len(group) >= _GROUP_EPISODES or rows >= _GROUP_ROWS or size_bytes >= ROW_GROUP_BYTES:
                rows = size_bytes = 0
                flush()
        flush()


def _copy_assets(folder: DatasetFolder, root: Path) -> dict[str, Json]:
    records = {}
    for name, sha256 in folder.manifest["assets"].items():
        source, target = inside(folder.path, name), inside(root, name)
        if not source.is_file() or (record := file_record(source))["sha256"] != sha256:
            raise InputError(f"{source} is missing or does not match its checksum; {REPAIR}")
        target.parent.mkdir(parents=True, exist_ok=True)
        with blamed_on(target, source):
            shutil.copyfile(source, target)
        records[name] = record
    return records


def _listing(tree: Tree, sources: list[Source], shards: list[ReleasedShard]) -> Json:
    parts = {split: [source.dataset.filter(split=split) for source in sources] for split in SPLITS}
    splits = {
        split: {"episodes": sum(map(len, datasets)), "rows": sum(dataset.rows for dataset in datasets)}
        for split, datasets in parts.items()
    }
    origins = [
        {
            "name": folder.manifest["name"],
            "fingerprint": folder.manifest["fingerprint"],
            "validation_ratio": folder.settings["validation_ratio"],
            "assets": sorted(folder.manifest["assets"]),
        }
        for folder, _ in sources
    ]
    return {
        "description": f"Collected with chrono-collect: {', '.join(origin['name'] for origin in origins)}",
        "kind": sources[0].dataset.kind,
        "raw_dir": tree.raw_dir,
        "sharded": tree.sharded,
        "shards": [released.name for released in shards],
        "columns": sources[0].dataset.columns,
        "episodes": sum(counts["episodes"] for counts in splits.values()),
        "rows": sum(counts["rows"] for counts in splits.values()),
        "splits": splits,
        "processed_cache": None,
        "exported_at_utc": datetime.now(UTC).isoformat(),
        "record_step_s": sources[0].folder.record_step_s,
        "complete": all(source.dataset.complete for source in sources),
        "sources": origins,
    }
