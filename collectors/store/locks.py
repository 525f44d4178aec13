"""One process at a time in a folder that several may write to, such as a release."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

_POLL_S, _SILENT_S = 0.005, 1.0


@contextmanager
def alone_in(folder: Path) -> Iterator[None]:
    """It makes the folder. The lock dies with its process, and its file is gone afterwards."""
    lock = FileLock(path := folder / ".lock", poll_interval=_POLL_S)
    try:
        lock.acquire(timeout=_SILENT_S)
    except Timeout:
        logging.getLogger(__name__).warning("waiting for another command that is writing to %s", folder)
        lock.acquire()
    try:
        yield
    finally:
        path.unlink(missing_ok=True)  # while it is held: filelock takes no lock on a deleted file
        lock.release()
