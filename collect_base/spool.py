"""Temporary files that Arrow reads as if they were in memory."""

import mmap
import weakref
from typing import IO

_mapped: weakref.WeakSet[mmap.mmap] = weakref.WeakSet()


def mapped(file: IO[bytes]) -> mmap.mmap:
    """It outlives the file's closing."""
    _mapped.add(content := mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
    return content


def release_pages() -> None:
    """What has been read would count as this process's memory."""
    for content in _mapped:
        content.madvise(mmap.MADV_DONTNEED)
