"""Grids of doubles that may be too large to keep in a worker's memory, of which a vehicle touches little."""

import mmap
import tempfile
from collections.abc import Iterator

import numpy as np

from collect_base.types import Floats

_MOST_BYTES_IN_MEMORY = 2**27
_BLOCK_VALUES = 2**18


def new_grid(rows: int, columns: int) -> Floats:
    """A large one lives in a nameless temporary file."""
    if 8 * rows * columns <= _MOST_BYTES_IN_MEMORY:
        return np.empty((rows, columns))
    try:
        with tempfile.TemporaryFile() as file:
            for _ in range(rows):  # a full disk is an error now, and would be a crash once it is mapped
                file.write(bytes(8 * columns))
            file.flush()
            return np.ndarray((rows, columns), buffer=mmap.mmap(file.fileno(), 0))
    except OSError as error:
        raise NoRoomError(
            f"a map of {rows:,} x {columns:,} pixels needs {8e-6 * rows * columns:.0f} MB in {tempfile.gettempdir()} "
            f"({error.strerror}); set TMPDIR to a folder with room"
        ) from None


def raised(heights_m: Floats, by_m: float) -> Floats:
    copy_m = new_grid(*heights_m.shape)
    for block, _ in zip(blocks(copy_m), blocks(heights_m), strict=True):
        copy_m[block] = heights_m[block] + by_m
    return copy_m


class NoRoomError(ValueError):
    pass


def blocks(grid: Floats) -> Iterator[slice]:
    """A few of its rows at a time. In between, what is in a file leaves the memory."""
    memory = grid.base.base if isinstance(grid.base, np.ndarray) else grid.base
    step = _BLOCK_VALUES // grid.shape[1] + 1
    for first in range(0, len(grid), step):
        yield slice(first, min(first + step, len(grid)))
        if isinstance(memory, mmap.mmap):
            memory.madvise(mmap.MADV_DONTNEED)
