"""Check a collector's folder, and set aside what is bad."""

import hashlib
import itertools
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa

from collect_base.types import Json
from collectors.errors import InputError
from collectors.health import Inspector
from collectors.read.sources import kind_of_folder
from collectors.store.files import file_sha256, inside
from collectors.store.folder import MANIFEST, QUARANTINE, DatasetFolder, fingerprint, written_folders
from collectors.store.names import UnsafeError, check_links, check_notes
from collectors.store.shard import Shard, footer_sidecar
from collectors.store.spec import split_of
from collectors.store.tables import describe_schema, read_parquet
from collectors.tools import with_bar
from collectors.tools.verify.rows import Findings, Problem, row_problem


def check_dataset(folder: DatasetFolder) -> Findings:
    findings = Findings()
    if fingerprint(folder.settings) != folder.manifest["fingerprint"]:
        findings.problems.append(Problem(folder.path / MANIFEST, "has settings that do not match its fingerprint"))
        return findings
    try:
        check_links(folder.path, written_folders(folder.path))
    except UnsafeError as error:
        findings.problems.append(Problem(error.file, error.problem, has_remedy=True))
    for name, sha256 in folder.manifest["assets"].items():
        path = inside(folder.path, name)
        if not path.is_file() or file_sha256(path) != sha256:
            findings.problems.append(Problem(path, "is missing or does not match its checksum", (path,)))

    if folder.shard_numbers() and not folder.planned_sizes() and not folder.is_recorded:
        plans = folder.path / "plans"
        findings.problems.append(Problem(plans, "is missing, so nothing says whether episodes are", (plans,)))

    episodes = []
    indexed: dict[int, Json] = {}
    for number in folder.shard_numbers():
        indexed[number], problems = _read_index(folder, folder.shard(number))
        findings.problems += problems
        episodes += [(number, each) for each in sorted(folder.shard(number).sidecar_ids() | indexed[number].keys())]
    homes: dict[str, Path] = {}
    inspector = Inspector(folder.path, findings.health)
    for number, episode_id in with_bar(episodes, "Verifying"):
        shard = folder.shard(number)
        found = _episode_problem(folder, number, episode_id, indexed[number].get(episode_id), inspector)
        if not found and homes.setdefault(episode_id, shard.path) != shard.path:
            found = shard.sidecar_path(episode_id), f"repeats an id of {homes[episode_id].name}"
        if found:
            files = shard.index_path, shard.sidecar_path(episode_id), shard.rows_path(episode_id)
            findings.problems.append(Problem(*found, (shard.index_path,) if found[0] == shard.index_path else files))
    findings.episodes = len(episodes)
    findings.complete = not findings.problems and folder.is_complete()
    return findings


def set_aside(dataset: Path, problems: list[Problem]) -> None:
    for problem in problems:
        for path in filter(Path.exists, problem.set_aside):
            target = dataset / QUARANTINE / path.relative_to(dataset)
            target.parent.mkdir(parents=True, exist_ok=True)
            path.rename(next(name for name in _names_like(target) if not name.exists()))


def _names_like(path: Path) -> Iterator[Path]:
    yield path
    yield from (path.with_name(f"{path.name}.{number}") for number in itertools.count(1))


def _read_index(folder: DatasetFolder, shard: Shard) -> tuple[Json, list[Problem]]:
    """What the index says of each episode, and what is wrong with it or with the resolved config."""
    problems = []
    if shard.config_path.exists() or shard.index_path.exists() or shard.sidecar_ids():
        try:
            sound = shard.config()["fingerprint"] == folder.manifest["fingerprint"]
        except (InputError, FileNotFoundError):
            sound = False
        if not sound:
            files = shard.index_path, shard.config_path
            problems.append(Problem(shard.config_path, "is missing, damaged or from another dataset", files))
    try:
        if (index := shard.index()) is None:
            return {}, problems
        listed = {
            each["episode_id"]: each | {"sha256": index["sha256"][each["episode_id"]]} for each in index["episodes"]
        }
        for episode_id, end_reason in index.get("end_reasons", {}).items():
            listed[episode_id]["end_reason"] = end_reason
        if len(listed) == len(index["episodes"]) == len(index["sha256"]) == index["episode_count"]:
            return listed, problems
    except UnsafeError as error:
        return {}, [*problems, Problem(error.file, error.problem, (error.file,))]
    except (InputError, AttributeError, KeyError, TypeError):
        pass
    return {}, [*problems, Problem(shard.index_path, "is damaged", (shard.index_path,))]


def _episode_problem(
    folder: DatasetFolder, number: int, episode_id: str, listed: Json | None, inspector: Inspector
) -> tuple[Path, str] | None:
    shard = folder.shard(number)
    sidecar_path, rows_path = shard.sidecar_path(episode_id), shard.rows_path(episode_id)
    try:
        sidecar, content = shard.sidecar(episode_id), rows_path.read_bytes()
        check_notes(sidecar_path, kind_of_folder(folder.manifest), sidecar)
    except FileNotFoundError as error:
        return Path(error.filename), "is missing"
    except UnsafeError as error:
        return error.file, error.problem
    except InputError:
        return sidecar_path, "is damaged"
    if hashlib.sha256(content).hexdigest() != sidecar["sha256"]:
        return rows_path, "does not match its checksum"
    if sidecar.get("fingerprint") != folder.manifest["fingerprint"]:
        return sidecar_path, "is from another dataset"
    if (sidecar["episode_id"], sidecar.get("shard")) != (episode_id, number):
        return sidecar_path, f"is a stray copy of {sidecar['episode_id']} of shard {sidecar.get('shard')}"
    if sidecar["split"] != split_of(episode_id, folder.settings["validation_ratio"]):
        return sidecar_path, f"has the split {sidecar['split']}, which is not that of its id"
    try:
        table = read_parquet(pa.BufferReader(content))
        if describe_schema(table.schema) != folder.manifest["columns"]:
            return rows_path, "has other columns or types than the dataset"
        if message := row_problem(table, sidecar, folder.record_step_s):
            return rows_path, message
        if footer_sidecar(content) | {"sha256": sidecar["sha256"]} != sidecar:
            return sidecar_path, "was changed after it was written"
        if message := inspector.inspect(sidecar, table):
            return rows_path, message
    except MemoryError:  # Arrow's is one of its exceptions too, and no fault of the file
        raise
    except (pa.ArrowException, OSError, KeyError, TypeError, ValueError):
        return rows_path, "is not an episode file"
    for extra in sidecar.get("files", {}).values():
        try:
            shard.file(extra)
        except InputError:
            return shard.path / extra["path"], "is missing or does not match its checksum"
    if listed and any(sidecar.get(key) != value for key, value in listed.items()):
        return shard.index_path, f"disagrees with the sidecar of {episode_id}"
    return None
