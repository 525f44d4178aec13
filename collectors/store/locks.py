"""One command at a time in a folder that several may write to, such as a release."""

import errno
import fcntl
import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from collectors.errors import InputError

_NO_FLOCK = errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP


@contextmanager
def alone_in(folder: Path) -> Iterator[None]:
    """It makes the folder. The lock dies with its process, and its file is gone afterwards."""
    path = folder / ".lock"
    while True:
        folder.mkdir(parents=True, exist_ok=True)
        with open(path, "a", opener=_not_through_a_link) as file:  # NFS locks only what is open for writing
            locked = _wait_for(file.fileno(), folder)
            if locked and not _is_still(path, file.fileno()):
                continue
            if not locked:
                _claim(folder / ".busy")
            try:
                yield
            finally:
                with suppress(OSError):
                    path.unlink()
                    (folder / ".busy").rmdir()
            return


def _not_through_a_link(path: str, flags: int) -> int:
    return os.open(path, flags | os.O_NOFOLLOW, 0o666)


def _wait_for(descriptor: int, folder: Path) -> bool:
    """False on a file system without locks."""
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        logging.getLogger(__name__).warning("waiting for another command that is writing to %s", folder)
        fcntl.flock(descriptor, fcntl.LOCK_EX)
    except OSError as error:
        if error.errno in _NO_FLOCK:
            return False
        raise
    return True


def _is_still(path: Path, descriptor: int) -> bool:
    """Whoever held the lock before has deleted its file."""
    with suppress(OSError):
        return os.path.samestat(path.stat(), os.fstat(descriptor))
    return False


def _claim(marker: Path) -> None:
    try:
        marker.mkdir()
    except FileExistsError:
        raise InputError(
            f"another command is writing to {marker.parent}; wait for it, or if none is, delete {marker}"
        ) from None
