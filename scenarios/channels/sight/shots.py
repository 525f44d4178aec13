"""A sensor's picture at one row. It is taken when somebody needs it, and then waits on disk for the episode's end."""

import os
import tempfile
import weakref
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from collect_base.spool import mapped
from collect_base.types import Floats
from scenarios.channels.pictures import PICTURE

# Arrow counts a chunk's bytes in 32 bits.
_CHUNK_BYTES = 2**25


class Spool:
    """A temporary file that only grows."""

    def __init__(self) -> None:
        self.file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115 (it lives as long as its pieces)
        weakref.finalize(self, self.file.close)

    def add(self, content: bytes) -> "Piece":
        # Forks share the file's position, so seeking reserves a range that no other process gets.
        rest, end = memoryview(content), self.file.seek(len(content), os.SEEK_CUR)
        while rest:
            rest = rest[os.pwrite(self.file.fileno(), rest, end - len(rest)) :]
        return Piece(self, end - len(content), len(content))


@dataclass(frozen=True, slots=True)
class Piece:
    spool: Spool
    offset: int
    size: int

    def __bytes__(self) -> bytes:
        return os.pread(self.spool.file.fileno(), self.size, self.offset)

    def __reduce__(self) -> tuple[Any, ...]:
        return bytes, (bytes(self),)


@dataclass(eq=False, slots=True)
class Shot:
    """`rows` has what it needs of the latest rows, and `number` counts the last of them. `files` are by column."""

    number: int
    rows: Floats
    files: dict[str, Piece | bytes] | None = None


def picture_column(files: Sequence[Piece | bytes | None]) -> pa.ChunkedArray:
    """Its bytes stay on disk."""
    spool, chunks, first = Spool(), [], 0
    ends = np.cumsum([spool.add(bytes(each)).size if each else 0 for each in files], dtype=np.int64)
    content, starts = pa.py_buffer(mapped(spool.file) if ends.any() else b""), np.append(0, ends)
    while first < len(files):
        stop = max(int(np.searchsorted(ends, starts[first] + _CHUNK_BYTES, "right")), first + 1)
        offsets = (starts[first : stop + 1] - starts[first]).astype(np.int32)
        is_taken = pa.py_buffer(np.packbits(np.diff(offsets) > 0, bitorder="little"))
        buffers = [is_taken, pa.py_buffer(offsets), content.slice(int(starts[first]), int(offsets[-1]))]
        children = [pa.Array.from_buffers(pa.binary(), stop - first, buffers), pa.nulls(stop - first, pa.string())]
        chunks.append(pa.StructArray.from_buffers(PICTURE, stop - first, [is_taken], children=children))
        first = stop
    return pa.chunked_array(chunks, PICTURE)
