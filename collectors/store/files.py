"""Files that appear whole or not at all, whoever else is writing them and whenever we are killed."""

import errno
import hashlib
import io
import json
import os
import re
import secrets
import shutil
from collections.abc import Callable, Container, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any, cast

from collect_base.text import stored_json
from collectors.errors import InputError
from collectors.store.locks import alone_in
from collectors.store.urls import Place

_DRAFT = re.compile(r"\.(?P<target>.+)\.[0-9a-f]{12}\.tmp")
_NO_HARD_LINKS = (errno.EPERM, errno.EOPNOTSUPP, errno.ENOSYS)
# NFS says ESTALE where a local disk says ENOENT, or would have kept a replaced file open.
_STALE, _VANISHED = (errno.ESTALE,), (errno.ENOENT, errno.ESTALE)
_COPIED_BYTES = 2**22
_RETRIES = 50


def draft_path(path: Path) -> Path:
    return path.with_name(f".{path.name}.{secrets.token_hex(6)}.tmp")


def write_file(path: Path, content: bytes | IO[bytes], *, replace: bool = True, within: Path | None = None) -> bool:
    """Returns False, having changed nothing, if the file exists and `replace` is off.

    It makes the file's folders, but not `within`: a dataset that has been moved must not grow again at its old place.
    """

    def attempt() -> bool:
        with _drafting(path, within) as draft:
            with draft.open("xb") as file:
                source = io.BytesIO(content) if isinstance(content, bytes) else content
                source.seek(0)
                shutil.copyfileobj(source, file, _COPIED_BYTES)
                file.flush()
                os.fsync(file.fileno())
            return _publish(draft, path, replace)

    return _retried(attempt, _VANISHED)  # a twin run may sweep our draft away


def _retried[T](action: Callable[[], T], errors: Container[int | None]) -> T:
    for _ in range(_RETRIES):
        try:
            return action()
        except OSError as error:
            if error.errno not in errors:
                raise
    return action()


@contextmanager
def blamed_on(path: Path, *stand_ins: Path) -> Iterator[None]:
    """Give this file's name to a failure that names none, or one that the user does not know."""
    try:
        yield
    except OSError as error:
        if error.errno and error.filename in (None, *map(str, stand_ins)):
            raise OSError(error.errno, os.strerror(error.errno), str(path)) from None
        raise


@contextmanager
def streamed_file(path: Path) -> Iterator[Path]:
    """Yields a temporary name to write to, which becomes `path` if the block succeeds."""
    with _drafting(path) as draft:
        yield draft
        publish_file(draft, path)


def publish_file(finished: Path, path: Path) -> None:
    _sync(finished)
    path.parent.mkdir(parents=True, exist_ok=True)
    _publish(finished, path, replace=True)


def missing_folders(path: Path) -> list[Path]:
    """Those that making `path` would create, innermost first."""
    return [folder for folder in (path, *path.parents) if not folder.exists()]


@contextmanager
def staging_folder(parent: Path) -> Iterator[Path]:
    """Scratch space in `parent` for files that are to appear together. If the block fails, nothing new remains.

    Another command that wants it waits for the block to end.
    """
    created, staging = missing_folders(parent), parent / ".staging"
    try:
        with alone_in(parent):
            shutil.rmtree(staging, ignore_errors=True)  # a killed attempt's
            try:
                staging.mkdir()
                with blamed_on(parent):
                    yield staging
            except OSError as error:
                if error.filename and Path(error.filename).is_relative_to(staging):
                    error.filename = str(parent / Path(error.filename).relative_to(staging))
                raise
            finally:
                shutil.rmtree(staging, ignore_errors=True)
    finally:
        for folder in created:
            with suppress(OSError):
                folder.rmdir()


def visible_names(folder: Path) -> set[str]:
    if folder.is_file():
        raise InputError(f"{folder} is a file; choose a folder")
    return {name for name in list_names(folder) if not name.startswith(".")}


def inside[P: Place](root: P, relative: str) -> P:
    """For paths that come from a file, which may have been downloaded."""
    if PurePosixPath(relative).is_absolute() or ".." in PurePosixPath(relative).parts:
        raise InputError(f"the path {relative!r} leads out of {root}; do not trust the data that names it")
    return cast(P, root / relative)


def sweep_drafts(folder: Path, *, only_superseded: bool = False) -> None:
    """Remove what killed writers left. A live writer that loses its draft to this writes it again."""
    for name in list_names(folder):
        if (match := _DRAFT.fullmatch(name)) and (not only_superseded or (folder / match["target"]).exists()):
            _retried(partial((folder / name).unlink, missing_ok=True), _STALE)


def list_names(folder: Path) -> set[str]:
    try:
        return set(_retried(lambda: os.listdir(folder), _STALE))  # noqa: PTH208 (Path objects cost more)
    except FileNotFoundError:
        return set()


def read_file(path: Place) -> bytes:
    """One that a run on another machine may just be replacing."""
    return _retried(path.read_bytes, _STALE)


def last_bytes(path: str, count: int) -> bytes:
    """Empty if the file is not there."""

    def attempt() -> bytes:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            return os.pread(descriptor, count, max(os.fstat(descriptor).st_size - count, 0))
        finally:
            os.close(descriptor)

    try:
        return _retried(attempt, _STALE)
    except FileNotFoundError:
        return b""


def json_bytes(value: Any, *, sort_keys: bool = False) -> bytes:
    return (json.dumps(value, indent=2, sort_keys=sort_keys, allow_nan=False) + "\n").encode()


def read_json(path: Place, remedy: str, *keys: str) -> dict[str, Any]:
    """A JSON object that has at least these keys."""
    content = read_file(path)
    try:
        value = stored_json(content)
    except ValueError:
        value = None
    if not isinstance(value, dict) or not value.keys() >= set(keys):
        raise InputError(f"{path} is damaged; {remedy}")
    return value


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def checked_content(path: Place, sha256: str, remedy: str) -> bytes:
    if not path.is_file() or hashlib.sha256(content := path.read_bytes()).hexdigest() != sha256:
        raise InputError(f"{path} is missing or does not match its checksum; {remedy}")
    return content


@contextmanager
def _drafting(path: Path, within: Path | None = None) -> Iterator[Path]:
    draft = draft_path(path)
    try:
        with blamed_on(path, draft):
            if within is None:
                path.parent.mkdir(parents=True, exist_ok=True)
            elif not within.is_dir():
                raise moved(within)
            else:
                for folder in path.relative_to(within).parents[-2::-1]:
                    (within / folder).mkdir(exist_ok=True)
            yield draft
    finally:
        with suppress(OSError):
            draft.unlink()


def moved(dataset: Path) -> OSError:
    return OSError(f"{dataset} was moved or deleted during the run, and out= should name its new place")


def _publish(draft: Path, path: Path, replace: bool) -> bool:
    if replace:
        draft.replace(path)
    else:
        try:
            path.hardlink_to(draft)  # unlike a rename, it fails if the file exists, over NFS too
        except FileExistsError:
            return False
        except OSError as error:
            if error.errno not in _NO_HARD_LINKS:
                raise
            if path.exists():
                return False
            draft.replace(path)
    with suppress(OSError):  # some file systems cannot sync a folder
        _sync(path.parent)
    return True


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
