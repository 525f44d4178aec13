"""Turn a release into the tree of per-episode CSV files that the published tools read."""

import logging
import tarfile
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from collectors.errors import InputError, suggestion
from collectors.read.sources import release_dataset
from collectors.store.files import inside, streamed_file, sweep_drafts, write_file
from collectors.store.release_folder import REDO, ReleaseFolder
from collectors.store.tables import spread
from collectors.tools import user_path, with_bar
from collectors.tools.frames import picture_columns


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("release", type=user_path)
    parser.add_argument("--out", type=user_path, required=True, help="the folder that gets one tree for each config")
    parser.add_argument("--config", action="append", help="only this config; may be repeated")
    parser.add_argument("--shard", action="append", help="only this shard's rows, such as shard_017; may be repeated")


def run(arguments: Namespace) -> int:
    release, out = ReleaseFolder.open(arguments.release), arguments.out
    configs = [release.choose(config) for config in arguments.config or release.configs]
    if tabletop := [config for config in configs if release_dataset(release, config).kind == "tabletop"]:
        raise InputError(f"{tabletop[0]} has no CSV form; unpack its zip files, or choose another --config")
    shards = {shard for config in configs for shard in release.configs[config]["shards"]}
    for shard in arguments.shard or []:
        if shard not in shards:
            raise InputError(f"{release.path} has no shard {shard}; {suggestion(shard, shards)}")
    shards = set(arguments.shard or shards)

    _check_files(release, configs, shards)
    # Rehydrating again resumes. That is safe only where the metadata shows that the same release was here before.
    for path, content in _metadata(release, configs, out):
        if path.exists() and path.read_bytes() != content:
            raise InputError(f"{path} exists and belongs to other data; choose an empty folder for --out")
    for path, content in _metadata(release, configs, out):
        if not path.exists():
            write_file(path, content)
    for config in configs:
        print(
            f"{_write_rows(release, config, shards, out):,} episodes of {config} are in {_tree(release, config, out)}"
        )
    return 0


def _tree(release: ReleaseFolder, config: str, out: Path) -> Path:
    return inside(out, Path(release.configs[config]["raw_dir"]).name)


def _check_files(release: ReleaseFolder, configs: list[str], shards: set[str]) -> None:
    def needed(name: str) -> bool:
        parts = name.split("/")
        return parts[0] == "raw" and parts[1] in configs and (len(parts) == 3 or Path(name).stem in shards)

    for name in with_bar(list(filter(needed, release.manifest["files"])), "Checksums", "file"):
        if problem := release.file_problem(name):
            raise InputError(f"{release.path / name} {problem}; {REDO}")


def _metadata(release: ReleaseFolder, configs: list[str], out: Path) -> Iterator[tuple[Path, bytes]]:
    """The bundles' members and the release's assets, with their places under `out`."""
    for config in configs:
        with tarfile.open(path := release.raw_path(config, "metadata.tar.gz"), "r|gz") as bundle:
            for member in bundle:
                if not member.isfile() or not (file := bundle.extractfile(member)):
                    raise InputError(f"{path} holds {member.name}, which is not a regular file; do not trust it")
                yield inside(out, member.name.removeprefix("plans/")), file.read()
    for name in release.manifest["files"]:
        if name.startswith("assets/") and not release.file_problem(name):
            yield inside(out, name), (release.path / name).read_bytes()


def _write_rows(release: ReleaseFolder, config: str, shards: set[str], out: Path) -> int:
    sharded, tree = release.configs[config]["sharded"], _tree(release, config, out)
    episodes = release_dataset(release, config).filter(where=lambda episode: episode.entry["source_shard"] in shards)
    folders, pictures = set(), picture_columns(episodes)
    if pictures:
        logging.getLogger(__name__).warning("CSV cannot hold %s; read those from the release", ", ".join(pictures))
    columns = [name for name in episodes.columns if name not in pictures]
    for episode in with_bar(episodes, f"Writing {config}"):
        path = inside(tree, f"{episode.entry['source_shard'] if sharded else '.'}/episodes/{episode.id}.csv")
        folders.add(path.parent)
        if not path.exists():
            with streamed_file(path) as draft, draft.open("wb") as file:
                pyarrow.csv.write_csv(_without_formulas(spread(episode.table(columns))), file)
    for folder in folders:
        sweep_drafts(folder)
    return len(episodes)


def _without_formulas(table: pa.Table) -> pa.Table:
    """A spreadsheet would compute a cell that starts so, even between quotes. After an apostrophe it is text."""

    def guarded(texts: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
        return pc.replace_substring_regex(texts.cast(pa.string()), r"^(\s*[=+\-@]|[\t\r])", r"'\1", max_replacements=1)

    def is_text(kind: pa.DataType) -> bool:
        return pa.types.is_dictionary(kind) or pa.types.is_string(kind) or pa.types.is_large_string(kind)

    columns = [guarded(column) if is_text(column.type) else column for column in table.columns]
    return pa.table(columns, names=guarded(pa.array(table.column_names)).to_pylist())
