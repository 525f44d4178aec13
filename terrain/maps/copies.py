"""The copies of map files that a dataset keeps, and the digests by which its record names them."""

import hashlib
import io
import warnings
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from collect_base.types import Floats


class Version(NamedTuple):
    """Tells whether a file is still the same. Where keys are randomised, each episode has a terrain of its own."""

    path: Path
    stamp: tuple[int, ...]

    @classmethod
    def of(cls, path: Path) -> Self:
        status = path.stat()
        return cls(path.absolute(), (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns))


def joint_digest(files: Iterable[tuple[str, str]]) -> str:
    """Of some files' names and SHA-256 digests."""
    return hashlib.sha256(b"".join(name.encode() + bytes.fromhex(each) for name, each in sorted(files))).hexdigest()


def digest_of(paths: Iterable[Path]) -> str:
    return _digest_of(tuple(map(Version.of, paths)))


@lru_cache(maxsize=8)
def _digest_of(files: tuple[Version, ...]) -> str:
    def one(path: Path) -> str:
        with path.open("rb") as content:
            return hashlib.file_digest(content, "sha256").hexdigest()

    return joint_digest((path.name, one(path)) for path, _ in files)


def as_npy(grid: Floats) -> bytes:
    np.save(buffer := io.BytesIO(), np.ascontiguousarray(grid[::-1], np.float32))
    return buffer.getvalue()


def as_tiff(grid: Floats, cell_m: tuple[float, float] | None) -> bytes:
    """Uncompressed and without a coordinate system, whose bytes would follow the libraries' versions."""
    from rasterio import Affine, MemoryFile

    rows, columns = grid.shape
    transform = Affine.scale(cell_m[0], -cell_m[1]) * Affine.translation(-columns / 2, -rows / 2) if cell_m else None
    with warnings.catch_warnings(action="ignore"), MemoryFile() as memory:
        with memory.open("GTiff", columns, rows, 1, transform=transform, dtype="float64", blockysize=1) as file:
            file.write(grid[::-1], 1)
        return memory.read()
