"""One shard's folder."""

import hashlib
import io
import json
import re
import tempfile
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from types import MappingProxyType
from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet as pq

from collect_base.text import stored_json
from collect_base.types import Json
from collectors.errors import InputError
from collectors.store.files import (
    checked_content,
    inside,
    json_bytes,
    last_bytes,
    list_names,
    read_file,
    read_json,
    sweep_drafts,
    write_file,
)
from collectors.store.names import check_episode
from collectors.store.tables import parquet_writer, read_parquet, write_rows

REPAIR = "run python -m collectors verify --repair on the dataset, then the collector again"
# It writes a quarter faster than a release's level, and 2% more bytes.
_COMPRESSION_LEVEL = 1
_LARGEST_IN_MEMORY = 2**25
_FOOTER_KEY = b"chrono_collect.sidecar"
# Only the outermost brace is not indented.
_CLOSED = re.compile(rb"[^ {]\}\s*\Z")


@dataclass(frozen=True)
class Shard:
    path: Path

    @property
    def index_path(self) -> Path:
        return self.path / "dataset_index.json"

    @property
    def config_path(self) -> Path:
        return self.path / "collector_config.resolved.json"

    def rows_path(self, episode_id: str) -> Path:
        return self.path / "episodes" / f"{episode_id}.parquet"

    def sidecar_path(self, episode_id: str) -> Path:
        return self.path / "episodes" / f"{episode_id}.json"

    def failure_path(self, episode_id: str) -> Path:
        return self.path / "failures" / f"{episode_id}.json"

    def sidecar_ids(self) -> set[str]:
        return _stems(list_names(self.path / "episodes"), ".json")

    def done_ids(self) -> set[str]:
        names = list_names(self.path / "episodes")
        return _stems(names, ".json") & _stems(names, ".parquet")

    def whole_ids(self) -> set[str]:
        """The done episodes whose files end as they should. A crash or a broken copy can cut one short."""
        folder = f"{self.path}/episodes"
        return {
            each
            for each in self.done_ids()
            if last_bytes(f"{folder}/{each}.parquet", 4) == b"PAR1"
            and _CLOSED.search(last_bytes(f"{folder}/{each}.json", 8))
        }

    def failed_ids(self) -> set[str]:
        recorded = _stems(list_names(self.path / "failures"), ".json")
        return recorded and recorded - self.done_ids()

    def sidecar(self, episode_id: str) -> Json:
        keys = "episode_id", "split", "rows", "end_reason", "sha256", "spec"
        sidecar = read_json(path := self.sidecar_path(episode_id), REPAIR, *keys)
        check_episode(path, sidecar)
        return sidecar

    def index(self) -> Json | None:
        try:
            index = read_json(self.index_path, REPAIR, "dataset_name", "episodes", "sha256")
        except FileNotFoundError:
            return None
        entries = index["episodes"]
        if not (isinstance(entries, list) and all(isinstance(each, dict) for each in entries)):
            raise InputError(f"{self.index_path} is damaged; {REPAIR}")
        for entry in entries:
            check_episode(self.index_path, entry)
        return index

    def config(self) -> Json:
        return read_json(self.config_path, REPAIR, "dataset_name", "fingerprint", "scenarios")

    def dataset_name(self) -> str:
        return (self.index() or self.config())["dataset_name"]

    def entries(self, index_keys: Iterable[str]) -> list[Json]:
        """The finished episodes' index entries: in the index's order if it is current, and otherwise by id."""
        index, done = self.index(), self.done_ids()
        if index and index["sha256"].keys() == done:
            return index["episodes"]
        return [{key: sidecar[key] for key in index_keys} for sidecar in map(self.sidecar, sorted(done))]

    def is_complete(self, planned: int, done: set[str]) -> bool:
        index = self.index()
        return index is not None and len(index["sha256"]) == planned and index["sha256"].keys() <= done

    def write(self, path: Path, content: bytes | IO[bytes], *, replace: bool = True) -> bool:
        return write_file(path, content, replace=replace, within=self.path.parent)

    def commit(self, table: pa.Table, sidecar: Json, files: Mapping[str, bytes] = MappingProxyType({})) -> Json:
        """Write an episode, and return its sidecar.

        Twin runs on different processors can make different bytes, and one's sidecar must never describe the other's
        rows. So the first Parquet file stays, and carries its sidecar in the footer for whoever comes second.
        For the same reason, the episode's other `files` have their checksums in their names.
        """
        for name, extra in files.items():
            sha256 = hashlib.sha256(extra).hexdigest()
            path = f"files/{sidecar['episode_id']}.{sha256[:8]}.{name}"
            self.write(self.path / path, extra)
            sidecar = sidecar | {"files": sidecar.get("files", {}) | {name: {"path": path, "sha256": sha256}}}
        rows_path = self.rows_path(sidecar["episode_id"])
        with _encoded(table, sidecar) as content:
            digest = hashlib.file_digest(content, "sha256")
            if not self.write(rows_path, content, replace=False):
                existing = read_file(rows_path)
                footer = _sound_footer(existing)
                if footer and all(footer[key] == sidecar[key] for key in ("spec", "fingerprint")):
                    digest, sidecar = hashlib.sha256(existing), footer
                else:
                    self.write(rows_path, content)
        sidecar = sidecar | {"sha256": digest.hexdigest()}
        self.write(self.sidecar_path(sidecar["episode_id"]), json_bytes(sidecar))
        self.failure_path(sidecar["episode_id"]).unlink(missing_ok=True)
        return sidecar

    def file(self, listed: Json) -> bytes:
        """One of those under a sidecar's `files`."""
        return checked_content(inside(self.path, listed["path"]), listed["sha256"], REPAIR)

    def record_failure(self, episode_id: str, errors: list[str]) -> None:
        self.write(self.failure_path(episode_id), json_bytes({"episode_id": episode_id, "errors": errors}))

    def write_index(
        self, header: Json, entries: list[Json], sha256: dict[str, str], end_reasons: dict[str, str]
    ) -> None:
        """Mark the shard complete. `header` starts with `dataset_name`."""
        listing = {"episode_count": len(entries), "episodes": entries, "sha256": sha256, "end_reasons": end_reasons}
        generated = {"dataset_name": header["dataset_name"], "generated_at_utc": datetime.now(UTC).isoformat()}
        self.write(self.index_path, json_bytes(generated | listing | header))

    def tidy(self) -> None:
        """Clear a complete shard of what killed and failed attempts left."""
        for folder in (self.path, self.path / "episodes", self.path / "files"):
            sweep_drafts(folder)
        with suppress(OSError):
            for leftover in (self.path / "failures").iterdir():
                leftover.unlink()
            (self.path / "failures").rmdir()


def is_from(metadata: pq.FileMetaData, fingerprint: str) -> bool:
    """Whether the dataset of this fingerprint wrote the episode file."""
    return fingerprint.encode() in (metadata.metadata or {}).get(_FOOTER_KEY, b"")


def footer_sidecar(content: bytes) -> Json:
    """The sidecar that an episode file carries, which lacks only the file's own checksum."""
    return stored_json(pq.read_metadata(pa.BufferReader(content)).metadata[_FOOTER_KEY])


def _stems(names: Iterable[str], suffix: str) -> set[str]:
    return {name.removesuffix(suffix) for name in names if name.endswith(suffix) and not name.startswith(".")}


def _encoded(table: pa.Table, sidecar: Json) -> Any:
    """A file at its start. One with many pictures is on disk."""
    sink = tempfile.TemporaryFile() if table.nbytes > _LARGEST_IN_MEMORY else io.BytesIO()  # noqa: SIM115 (the caller closes it)
    with parquet_writer(sink, table.schema, _COMPRESSION_LEVEL) as writer:
        write_rows(writer, table)
        writer.add_key_value_metadata({_FOOTER_KEY: json.dumps(sidecar, allow_nan=False)})
    sink.seek(0)
    return sink


def _sound_footer(content: bytes) -> Json | None:
    try:
        read_parquet(pa.BufferReader(content))
        return footer_sidecar(content)
    except (pa.ArrowException, OSError, KeyError, TypeError, ValueError):
        return None
