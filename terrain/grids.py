"""Grids that may be too large to keep in a worker's memory, of which a vehicle touches little."""

import math
import mmap
import tempfile
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from collect_base.types import Floats

_MOST_BYTES_IN_MEMORY = 2**27
_BLOCK_VALUES = 2**18
_WRITTEN_BYTES = 2**20


class NoRoomError(ValueError):
    pass


def new_zeros(shape: tuple[int, ...], kind: DTypeLike, purpose: str) -> NDArray[Any]:
    """A large array lives in a nameless temporary file. If that finds no room, the error names its `purpose`."""
    size = math.prod(shape) * np.dtype(kind).itemsize
    if size <= _MOST_BYTES_IN_MEMORY:
        return np.zeros(shape, kind)
    try:
        with tempfile.TemporaryFile() as file:
            # A full disk is an error now, and would be a crash once the file is mapped.
            for _ in range(0, size, _WRITTEN_BYTES):
                file.write(bytes(_WRITTEN_BYTES))
            file.flush()
            return np.ndarray(shape, kind, mmap.mmap(file.fileno(), 0))
    except OSError as error:
        raise NoRoomError(
            f"{purpose} needs {size / 1e6:.0f} MB in {tempfile.gettempdir()} ({error.strerror}); "
            "set TMPDIR to a folder with room"
        ) from None


def new_grid(rows: int, columns: int) -> Floats:
    return new_zeros((rows, columns), float, f"a map of {rows:,} x {columns:,} pixels")


def raised(heights_m: Floats, by_m: float) -> Floats:
    copy_m = new_grid(*heights_m.shape)
    for block in blocks(heights_m, copy_m):
        copy_m[block] = heights_m[block] + by_m
    return copy_m


def blocks(grid: NDArray[Any], *others: NDArray[Any]) -> Iterator[slice]:
    """A few of its rows at a time. In between, it and the others leave the memory, if they are in files."""
    step = _BLOCK_VALUES // math.prod(grid.shape[1:]) + 1
    for first in range(0, len(grid), step):
        yield slice(first, min(first + step, len(grid)))
        for each in (grid, *others):
            page_out(each)


def page_out(grid: NDArray[Any]) -> None:
    """If it is in a file, what has been used of it no longer counts as this process's memory."""
    memory = grid.base.base if isinstance(grid.base, np.ndarray) else grid.base
    if isinstance(memory, mmap.mmap):
        memory.madvise(mmap.MADV_DONTNEED)
