"""Temporary files that NumPy and Arrow use as if they were memory."""

import math
import mmap
import tempfile
import weakref
from typing import IO, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

_MOST_BYTES_IN_MEMORY = 2**27
_WRITTEN_BYTES = 2**20
# Unlike a WeakSet, it can be listed while another thread adds to it.
_mapped: weakref.WeakValueDictionary[int, mmap.mmap] = weakref.WeakValueDictionary()


class NoRoomError(ValueError):
    pass


def is_large(size_bytes: int) -> bool:
    return size_bytes > _MOST_BYTES_IN_MEMORY


def new_zeros(shape: tuple[int, ...], kind: DTypeLike, purpose: str) -> NDArray[Any]:
    """A large array lives in a nameless temporary file. If that finds no room, the error names its `purpose`."""
    size = math.prod(shape) * np.dtype(kind).itemsize
    if not is_large(size):
        return np.zeros(shape, kind)
    try:
        with tempfile.TemporaryFile() as file:
            # A full disk is an error now, and would be a crash once the file is mapped.
            for _ in range(0, size, _WRITTEN_BYTES):
                file.write(bytes(_WRITTEN_BYTES))
            file.flush()
            return np.ndarray(shape, kind, mapped(file, mmap.ACCESS_WRITE))
    except OSError as error:
        raise NoRoomError(
            f"{purpose} needs {size / 1e6:.0f} MB in {tempfile.gettempdir()} ({error.strerror}); "
            "set TMPDIR to a folder with room"
        ) from None


def mapped(file: IO[bytes], access: int = mmap.ACCESS_READ) -> mmap.mmap:
    """It outlives the file's closing."""
    content = mmap.mmap(file.fileno(), 0, access=access)
    _mapped[id(content)] = content
    return content


def release_pages(*arrays: NDArray[Any]) -> None:
    """Pages that have been used would count as this process's memory. It releases those of `arrays`, or else all."""
    owners = (each.base.base if isinstance(each.base, np.ndarray) else each.base for each in arrays)
    for content in owners if arrays else (each() for each in _mapped.valuerefs()):
        if isinstance(content, mmap.mmap):
            content.madvise(mmap.MADV_DONTNEED)
