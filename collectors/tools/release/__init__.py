"""Pack datasets into the layout in which the NeDM datasets are published."""

import importlib.metadata
import logging
import shutil
from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import pyarrow as pa

from collect_base.types import Json
from collectors.errors import InputError
from collectors.read.sources import folder_dataset, release_dataset
from collectors.run.episode import git_commit
from collectors.run.records import completed
from collectors.run.sources import changed_sources, recorded_sources
from collectors.store import tables
from collectors.store.files import inside, publish_file, staging_folder, sweep_drafts, visible_names
from collectors.store.folder import FORMAT_VERSION, DatasetFolder, differences
from collectors.store.names import check_links
from collectors.store.release_folder import MOST_ENTRIES, UNFINISHED, WRITTEN_FOLDERS, ReleaseFolder, is_release
from collectors.tools import add_incomplete_option, require_complete, require_unique, user_path
from collectors.tools.release.card import read_card, write_card
from collectors.tools.release.export import Source, export_config


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("datasets", type=user_path, nargs="+", help="those of one scene and terrain become one config")
    parser.add_argument("--out", type=user_path, required=True, help="a new folder, or a release to add to")
    parser.add_argument("--repo-id", help="the Hub repository that it is meant for, such as my-lab/my-data")
    parser.add_argument(
        "--no-archives", dest="archives", action="store_false", help="leave out the DreamerBench zip files"
    )
    add_incomplete_option(parser)


def run(arguments: Namespace) -> int:
    visible_names(arguments.out)  # it refuses a file
    check_links(arguments.out, WRITTEN_FOLDERS)
    with staging_folder(arguments.out) as staging:  # from the first look at the manifest to the last word in it
        release = _open_or_start(arguments.out)
        configs, card = _checked_configs(release, arguments), read_card(release)
        exported = {name: export_config(staging, name, group, arguments.archives) for name, group in configs.items()}
        # From here on a kill leaves a release whose manifest lists whole files only, and says what it lacks.
        _withdraw(release, configs)
        for config, (listed, files) in exported.items():
            for name in files:
                if (staging / name).exists():  # two configs may share an asset
                    publish_file(staging / name, release.path / name)
            release.configs[config] = listed
            release.manifest["files"] |= files
            del release.manifest[UNFINISHED][config]
        if not release.unfinished:
            del release.manifest[UNFINISHED]
        write_card(release, card)
        release.save_manifest()
        sweep_drafts(release.path)
    for config in configs:
        print(f"{config}: {release.configs[config]['episodes']:,} episodes, {release.configs[config]['rows']:,} rows")
    print(f"The release is in {release.path.resolve()}")
    return 0


def _checked_configs(release: ReleaseFolder, arguments: Namespace) -> dict[str, list[Source]]:
    release.manifest.update(_provenance(arguments.repo_id or release.manifest.get("repo_id")))
    configs: dict[str, list[Source]] = {}
    for path in arguments.datasets:
        folder = DatasetFolder.open(path)
        dataset = folder_dataset(folder)
        require_complete(path, dataset.complete, arguments.allow_incomplete)
        if not dataset.rows:
            raise InputError(f"{path} has no rows yet; run the collector first")
        configs.setdefault(dataset.config, []).append(Source(folder, dataset))
    sources = [source for group in configs.values() for source in group]
    kept = [release_dataset(release, config) for config in release.configs if config not in configs]
    require_unique((dataset.path, dataset.ids) for dataset in [*kept, *(source.dataset for source in sources)])
    _check_assets(release, sources)
    files = {*release.manifest["files"], *(name for source in sources for name in source.folder.manifest["assets"])}
    for crowded, count in Counter(name.rpartition("/")[0] for name in files).most_common(1):
        if count > MOST_ENTRIES:  # records name these files, so they cannot be moved
            message = "%s has %d files, and the Hub takes %d in a folder; upload the release elsewhere, or split it"
            logging.getLogger(__name__).warning(message, crowded, count, MOST_ENTRIES)
    for config, group in configs.items():
        _check_mergeable(release, config, group)
    return configs


def _open_or_start(out: Path) -> ReleaseFolder:
    if is_release(out):
        return ReleaseFolder.open(out, may_be_empty=True)
    if visible_names(out):
        raise InputError(f"{out} holds files that are not a release; choose an empty folder for --out")
    return ReleaseFolder(out, {"datasets": {}, "processed": {}, "files": {}})


def _check_assets(release: ReleaseFolder, sources: list[Source]) -> None:
    known = {name: (record["sha256"], release.path) for name, record in release.manifest["files"].items()}
    for folder, _ in sources:
        for name, sha256 in folder.manifest["assets"].items():
            other_sha256, home = known.setdefault(name, (sha256, folder.path))
            if other_sha256 != sha256:
                raise InputError(f"{name} differs between {home} and {folder.path}; release them to separate folders")


def _check_mergeable(release: ReleaseFolder, config: str, sources: list[Source]) -> None:
    first, *others = (source.folder for source in sources)
    for other in others:
        if (other.manifest["columns"], other.record_step_s) != (first.manifest["columns"], first.record_step_s):
            raise InputError(f"{first.path} and {other.path} differ in columns or record step; release them separately")
        scenes_differ = differences(completed(first.settings["scene"]), completed(other.settings["scene"]))
        sources_differ = changed_sources(recorded_sources(first.settings), recorded_sources(other.settings))
        if differing := ", ".join(filter(None, [scenes_differ, sources_differ])):
            logging.getLogger(__name__).warning(
                "merging %s and %s, which differ in %s", first.path, other.path, differing
            )
    if listed := release.configs.get(config) or release.unfinished.get(config):
        given = {source.folder.manifest["fingerprint"] for source in sources}
        earlier = listed.get("sources", [{"name": "another tool", "fingerprint": None}])
        if lost := [source["name"] for source in earlier if source["fingerprint"] not in given]:
            raise InputError(
                f"{release.path} already has {config} from {', '.join(lost)}, which this would replace; "
                "name all of its datasets in one command, or choose a new --out"
            )


def _withdraw(release: ReleaseFolder, configs: Iterable[str]) -> None:
    """Remove the configs' earlier exports, with the caches that were made from those."""
    processed, unfinished = release.manifest.setdefault("processed", {}), release.manifest.setdefault(UNFINISHED, {})
    gone: list[str] = []
    for config in configs:
        earlier = release.configs.pop(config, None) or unfinished.get(config, {})
        caches = earlier.get("caches", []) + [cache for cache, each in processed.items() if each["dataset"] == config]
        for cache in caches:
            logging.getLogger(__name__).warning(
                "removing processed/%s, which is now out of date; cache it again", cache
            )
            processed.pop(cache, None)
        unfinished[config] = {"sources": earlier.get("sources", []), "caches": caches}
        gone += [*(f"processed/{cache}/" for cache in caches), f"raw/{config}/"]  # until the rows go, none is stale
    files = release.manifest["files"]
    release.manifest["files"] = {name: files[name] for name in files if not name.startswith(tuple(gone))}
    release.save_manifest()
    for folder in gone:
        shutil.rmtree(inside(release.path, folder), ignore_errors=True)


def _provenance(repo_id: str | None) -> Json:
    hub = next(iter(importlib.metadata.distributions(name="huggingface_hub")), None)
    return {
        "format_version": FORMAT_VERSION,
        "repo_id": repo_id,
        "git_commit": git_commit(),
        "tool_versions": {"pyarrow": pa.__version__, "huggingface_hub": hub and hub.version},
        "parquet": {
            "compression": tables.COMPRESSION,
            "compression_level": tables.COMPRESSION_LEVEL,
            "row_group_rows": tables.ROW_GROUP_ROWS,
            "float_dtype": "float32 (time_s float64)",
            "byte_stream_split": True,
        },
    }
