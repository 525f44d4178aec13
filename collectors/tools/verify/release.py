"""Check a release against its manifest, and its rows against its episode tables."""

import tarfile
from collections import Counter
from collections.abc import Iterator
from itertools import chain

import numpy as np
import pyarrow.parquet as pq

from collectors.health import Inspector
from collectors.read.dataset import Dataset
from collectors.read.sources import record_step_s, release_dataset
from collectors.store.files import read_json
from collectors.store.names import UnsafeError
from collectors.store.release_folder import REDO, RELEASE_MANIFEST, ReleaseFolder, rows_file_names
from collectors.store.spec import SPLITS, split_of
from collectors.tools import with_bar
from collectors.tools.verify.rows import Findings, Problem, row_problem

# Some rows of the published soil set are one physics step late.
_PUBLISHED_TOLERANCE_S = 1e-3
# The card's patterns, or a trainer, would take these for the release's own. macOS leaves a hidden twin of each file.
_LOADED = "raw/*/*/[!.]*.parquet", "raw/*/*/*/[!.]*.parquet", "processed/*/metadata.json"


def check_release(release: ReleaseFolder, chosen: list[str] | None = None) -> Findings:
    """Of the `chosen` configs only, if there are any: for a download of some."""
    configs = {config: release.configs[config] for config in chosen or release.configs}
    findings = Findings(complete=all(listed.get("complete", True) for listed in configs.values()))
    files = _files_of(release, chosen) if chosen else list(release.manifest["files"])
    bad = {name: problem for name in with_bar(files, "Checksums", "file") if (problem := release.file_problem(name))}
    found = (path.relative_to(release.path).as_posix() for path in chain(*map(release.path.glob, _LOADED)))
    bad |= {name: "is not in the manifest" for name in found if name not in release.manifest["files"]}
    for config in () if chosen else release.unfinished:
        bad[f"raw/{config}"] = "is unfinished: its release command was interrupted"
    findings.problems += [Problem(release.path / name, problem) for name, problem in bad.items()]

    seen: set[str] = set()
    inspector = Inspector(release.path, findings.health)
    for config, listed in configs.items():
        findings.episodes += listed["episodes"]
        if not any(name.startswith(f"raw/{config}/") for name in bad):
            dataset = release_dataset(release, config)
            findings.problems += [*_table_problems(release, dataset, seen), *_row_problems(release, dataset, inspector)]
    for cache, listed in release.manifest.get("processed", {}).items():
        if set(listed["files"]) <= set(files) - bad.keys():
            findings.problems += _cache_problems(release, cache)
    return findings


def _files_of(release: ReleaseFolder, configs: list[str]) -> list[str]:
    """Their rows, the assets that they list, and whatever else has been downloaded."""
    folders = tuple(f"raw/{each}/" for each in configs)
    sources = (release.configs[each].get("sources", ()) for each in configs)
    assets = {name for source in chain(*sources) for name in source.get("assets", ())}
    return [
        name
        for name in release.manifest["files"]
        if name.startswith(folders)
        or name in assets
        or (not name.startswith("raw/") and (release.path / name).exists())
    ]


def _table_problems(release: ReleaseFolder, dataset: Dataset, seen: set[str]) -> Iterator[Problem]:
    listed, table_path = release.configs[dataset.config], release.raw_path(dataset.config, "episodes.parquet")
    ratios = {source["validation_ratio"] for source in listed.get("sources", [])}
    file_rows: Counter[str] = Counter()
    for episode in dataset:
        file_rows[episode.entry["parquet_file"]] += episode.rows
        if episode.id in seen:
            yield Problem(table_path, f"lists the id {episode.id} a second time")
        seen.add(episode.id)
        fitting = {split_of(episode.id, ratio) for ratio in ratios} or set(SPLITS)
        if episode.split not in fitting or not episode.entry["parquet_file"].startswith(f"{episode.split}/"):
            yield Problem(table_path, f"puts {episode.id} in the wrong split")
    for split in SPLITS:
        part = dataset.filter(split=split)
        if listed["splits"][split] != {"episodes": len(part), "rows": part.rows}:
            yield Problem(release.path / RELEASE_MANIFEST, f"has other {split} totals than {dataset.config} holds")

    types = None
    for name in (each for split in SPLITS for each in rows_file_names(listed["shards"], split).values()):
        path = release.raw_path(dataset.config, name)
        if not path.is_file():
            yield Problem(path, "is missing")
            continue
        with pq.ParquetFile(path) as file:
            types = types or file.schema_arrow.types
            if file.schema_arrow.names != dataset.columns or file.schema_arrow.types != types:
                yield Problem(path, "has other columns or types than the dataset")
            elif file.metadata.num_rows != file_rows[name]:
                yield Problem(path, f"has {file.metadata.num_rows} rows where {file_rows[name]} are recorded")

    bundle_path = release.raw_path(dataset.config, "metadata.tar.gz")
    with tarfile.open(bundle_path, "r|gz") as bundle:
        sidecars = {member.name.rpartition("/episodes/")[2].removesuffix(".json") for member in bundle}
    if lacking := set(dataset.ids) - sidecars:
        yield Problem(bundle_path, f"lacks the sidecar of {min(lacking)}")


def _row_problems(release: ReleaseFolder, dataset: Dataset, inspector: Inspector) -> Iterator[Problem]:
    """Each episode with impossible rows, and the first other fault of each file."""
    tolerance_s = 1e-6 if dataset.record_step_s else _PUBLISHED_TOLERANCE_S
    step_s, reported = record_step_s(dataset), set()
    for episode in with_bar(dataset, f"Verifying {dataset.config}"):
        path = release.raw_path(dataset.config, episode.entry["parquet_file"])
        if path in reported:
            continue
        try:
            table, metadata = episode.table(), episode.metadata
            message = row_problem(table, metadata, step_s, tolerance_s)
            if not message and (impossible := inspector.inspect(metadata, table)):
                yield Problem(path, f"{episode.id} {impossible}")
        except UnsafeError as error:
            message = error.problem
        except (ValueError, KeyError):
            message = "is not where the episode table says"
        if message:
            reported.add(path)
            yield Problem(path, f"{episode.id} {message}")


def _cache_problems(release: ReleaseFolder, cache: str) -> Iterator[Problem]:
    folder = release.path / "processed" / cache
    metadata = read_json(folder / "metadata.json", REDO, "splits")
    states, actions, poses = (len(metadata[f"{kind}_fields"]) for kind in ("state", "action", "rollout"))
    for split, counts in metadata["splits"].items():
        episodes, transitions = counts["episode_count"], counts["transition_count"]
        expected = {
            "states": ((transitions, states), np.float32),
            "actions": ((transitions, actions), np.float32),
            "targets": ((transitions, states), np.float32),
            "rollout": ((transitions + episodes, poses), np.float32),
            "episode_starts": ((episodes,), np.int64),
            "episode_lengths": ((episodes,), np.int32),
        }
        for name, (shape, dtype) in expected.items():
            array = np.load(path := folder / f"{split}_{name}.npy", mmap_mode="r")
            if (array.shape, array.dtype) != (shape, dtype):
                yield Problem(path, f"is {array.dtype} {array.shape}, not {np.dtype(dtype)} {shape}")
