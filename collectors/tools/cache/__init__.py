"""Write the processed .npy cache that the published trainer reads."""

import logging
from argparse import ArgumentParser, Namespace
from contextlib import nullcontext
from datetime import UTC, datetime
from itertools import accumulate
from pathlib import Path

from collect_base.types import Json
from collectors.errors import InputError
from collectors.read.dataset import Dataset, warn_of_breakdowns
from collectors.read.episode import StoredEpisode, checked_columns
from collectors.read.fields import PRESETS, Fields, chosen_fields, natural_preset
from collectors.read.sources import record_step_s
from collectors.store.files import json_bytes, publish_file, staging_folder, visible_names
from collectors.store.locks import alone_in
from collectors.store.names import check_links
from collectors.store.release_folder import ReleaseFolder, file_record, is_release, tree_of
from collectors.store.spec import SPLITS
from collectors.store.tables import spread
from collectors.store.urls import place_of
from collectors.tools import add_config_option, add_incomplete_option, require_complete, require_unique, user_path
from collectors.tools.cache.arrays import normalization, write_split
from collectors.tools.reading import add_reading_options, column_names, opened

_METADATA = "metadata.json"
_SPLIT_FILES = "states.npy actions.npy targets.npy rollout.npy episode_starts.npy episode_lengths.npy episodes.json"
# The metadata comes last: it marks the cache as whole.
_FILES = [*(f"{split}_{name}" for split in SPLITS for name in _SPLIT_FILES.split()), _METADATA]


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("datasets", type=place_of, nargs="+", help="datasets, releases or Parquet files")
    parser.add_argument(
        "--out", type=user_path, required=True, help="RELEASE/processed/NAME also lists it in the release"
    )
    parser.add_argument("--preset", choices=PRESETS, help="a published set of columns (default: the scene's)")
    for kind in Fields._fields:
        parser.add_argument(
            f"--{kind}", type=column_names, metavar="A,B,...", help=f"your own {kind} columns, in place of the preset's"
        )
    parser.add_argument("--skip-broken", action="store_true", help="leave out the episodes that broke down")
    add_config_option(parser)
    add_reading_options(parser)
    add_incomplete_option(parser)


def run(arguments: Namespace) -> int:
    release = _release_around(arguments.out.absolute())
    if release:
        check_links(release, ["processed"])
    # Otherwise a release command could replace the rows, or the manifest, under us.
    with alone_in(release) if release else nullcontext():
        return _cache(arguments)


def _release_around(out: Path) -> Path | None:
    return out.parents[1] if out.parent.name == "processed" and is_release(out.parents[1]) else None


def _cache(arguments: Namespace) -> int:
    datasets = [opened(place, arguments.config, arguments) for place in arguments.datasets]
    columns = [name for each in datasets for name in each.columns]
    preset = arguments.preset or natural_preset(datasets[0].kind, columns)
    fields = chosen_fields(preset, columns, **{kind: getattr(arguments, kind) for kind in Fields._fields})
    for dataset in datasets:
        require_complete(dataset.path, dataset.complete or is_release(dataset.path), arguments.allow_incomplete)
        checked_columns([*fields.state, *fields.action, *fields.rollout], dataset.columns)
    require_unique((dataset.path, dataset.ids) for dataset in datasets)
    if len(steps_s := {record_step_s(dataset) for dataset in datasets}) > 1:
        raise InputError(f"the datasets have different record steps {sorted(steps_s)}; cache them one by one")
    out = arguments.out.absolute()
    if visible_names(out) - set(_FILES):
        raise InputError(f"{out} holds files that are not a cache; choose an empty folder for --out")

    chosen = [
        each for dataset in datasets for each in _roots(dataset) if not (arguments.skip_broken and each[0].broke_down)
    ]
    located = [(episode, root) for episode, root in chosen if episode.rows > 1]
    if not any(episode.split == "train" for episode, _ in located):
        raise InputError("there is no train episode to take statistics from; collect more episodes")
    if short := len(chosen) - len(located):
        logging.getLogger(__name__).warning("%d episodes have under 2 rows, and so no transition; left out", short)
    warn_of_breakdowns((episode for episode, _ in located), "this cache", "--skip-broken")
    roots = list(dict.fromkeys(root for _, root in located))
    names = Fields._make(spread(located[0][0].table(each)).column_names for each in fields)
    metadata: Json = {
        "dataset_name": "+".join(dict.fromkeys(episode.entry["source_dataset"] for episode, _ in located)),
        "raw_dataset_root": roots[0],
        "raw_dataset_roots": roots,
        "processed_at_utc": datetime.now(UTC).isoformat(),
        "dt_s": steps_s.pop(),
        # The published preprocessor lists the arm's and the M113's columns one by one, and then says "default".
        "state_field_preset": preset if preset.startswith("tire_") and not arguments.state else "default",
        "state_fields": names.state,
        "action_fields": names.action,
        "target_fields": [f"delta_{name}" for name in names.state],
        "rollout_fields": names.rollout,
        **(
            {"held_out": dict(zip(("key", "low", "high"), arguments.hold_out, strict=True))}
            if arguments.hold_out
            else {}
        ),
    }
    with staging_folder(out) as staging:
        metadata["splits"] = {split: _write(staging, split, located, fields, names) for split in SPLITS}
        (staging / _METADATA).write_bytes(json_bytes(metadata | {"normalization": normalization(staging)}))
        (out / _METADATA).unlink(missing_ok=True)
        for name in _FILES:
            publish_file(staging / name, out / name)
    if release := _release_around(out):
        _list_in_release(ReleaseFolder.open(release), out.name, datasets[0].config)
    counts = " and ".join(f"{metadata['splits'][split]['transition_count']:,} {split}" for split in SPLITS)
    print(f"The cache of {counts} transitions is in {out}")
    return 0


def _roots(dataset: Dataset) -> list[tuple[StoredEpisode, str]]:
    """Where the published tools would have each episode's shard. No path of this machine goes into a cache."""
    shards = [episode.entry["source_shard"] for episode in dataset]
    tree = tree_of(dataset.config, len({"" if shard.startswith("part_") else shard for shard in shards}))
    return [
        (each, f"{tree.raw_dir}/{shard}" if tree.sharded else tree.raw_dir)
        for each, shard in zip(dataset, shards, strict=True)
    ]


def _write(folder: Path, split: str, located: list[tuple[StoredEpisode, str]], fields: Fields, names: Fields) -> Json:
    episodes = [episode for episode, _ in located if episode.split == split]
    write_split(folder, split, episodes, fields, names)
    counts = {"episode_count": len(episodes), "transition_count": sum(episode.rows - 1 for episode in episodes)}
    listing = {
        "episode_ids": [episode.id for episode in episodes],
        "scenario_families": [episode.family for episode in episodes],
        "source_datasets": [episode.entry["source_dataset"] for episode in episodes],
        "source_csv_paths": [
            f"{root}/episodes/{episode.id}.csv" for episode, root in located if episode.split == split
        ],
        "rollout_episode_offsets": list(accumulate((episode.rows for episode in episodes), initial=0)),
    }
    (folder / f"{split}_episodes.json").write_bytes(json_bytes({"split": split, **counts, **listing}))
    return counts


def _list_in_release(release: ReleaseFolder, cache: str, config: str) -> None:
    records = {(name := f"processed/{cache}/{file}"): file_record(release.path / name) for file in _FILES}
    release.manifest["files"] |= records
    size_bytes = sum(record["bytes"] for record in records.values())
    release.manifest.setdefault("processed", {})[cache] = {
        "dataset": config,
        "bytes": size_bytes,
        "files": sorted(records),
    }
    if config in release.configs:
        release.configs[config]["processed_cache"] = cache
    release.save_manifest()
