"""Files that appear whole or not at all, whoever else is writing them and whenever we are killed."""

import errno
import hashlib
import json
import os
import re
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath
from typing import Any

from collectors.errors import InputError

_DRAFT = re.compile(r"\.(?P<target>.+)\.[0-9a-f]{12}\.tmp")
_NO_HARD_LINKS = (errno.EPERM, errno.EOPNOTSUPP, errno.ENOSYS)


def draft_path(path: Path) -> Path:
    return path.with_name(f".{path.name}.{secrets.token_hex(6)}.tmp")


def write_file(path: Path, content: bytes, *, replace: bool = True) -> bool:
    """Returns False, having changed nothing, if the file exists and `replace` is off."""
    while True:
        with _drafting(path) as draft:
            with draft.open("xb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            with suppress(FileNotFoundError):  # a twin run swept our draft away, so write another
                return _publish(draft, path, replace)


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
    """Scratch space in `parent` for files that are to appear together. If the block fails, nothing new remains."""
    created = missing_folders(parent)
    staging = parent / ".staging"
    shutil.rmtree(staging, ignore_errors=True)  # a killed attempt's
    try:
        staging.mkdir(parents=True)
        yield staging
    finally:
        shutil.rmtree(staging, ignore_errors=True)
        for folder in created:
            with suppress(OSError):
                folder.rmdir()


def visible_names(folder: Path) -> set[str]:
    if folder.is_file():
        raise InputError(f"{folder} is a file; choose a folder")
    return {name for name in list_names(folder) if not name.startswith(".")}


def inside(root: Path, relative: str) -> Path:
    """For paths that come from a file, which may have been downloaded."""
    if PurePosixPath(relative).is_absolute() or ".." in PurePosixPath(relative).parts:
        raise InputError(f"the path {relative!r} leads out of {root}; do not trust the data that names it")
    return root / relative


def sweep_drafts(folder: Path, *, only_superseded: bool = False) -> None:
    """Remove what killed writers left. A live writer that loses its draft to this writes it again."""
    for name in list_names(folder):
        if (match := _DRAFT.fullmatch(name)) and (not only_superseded or (folder / match["target"]).exists()):
            (folder / name).unlink(missing_ok=True)


def list_names(folder: Path) -> set[str]:
    try:
        return set(os.listdir(folder))  # noqa: PTH208 (Path objects cost more than the listing)
    except FileNotFoundError:
        return set()


def json_bytes(value: Any, *, sort_keys: bool = False) -> bytes:
    return (json.dumps(value, indent=2, sort_keys=sort_keys, allow_nan=False) + "\n").encode()


def read_json(path: Path, remedy: str, *keys: str) -> dict[str, Any]:
    """A JSON object that has at least these keys."""
    try:
        value = json.loads(path.read_bytes())
    except ValueError:
        value = None
    if not isinstance(value, dict) or not value.keys() >= set(keys):
        raise InputError(f"{path} is damaged; {remedy}")
    return value


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def checked_content(path: Path, sha256: str, remedy: str) -> bytes:
    if not path.is_file() or hashlib.sha256(content := path.read_bytes()).hexdigest() != sha256:
        raise InputError(f"{path} is missing or does not match its checksum; {remedy}")
    return content


@contextmanager
def _drafting(path: Path) -> Iterator[Path]:
    draft = draft_path(path)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield draft
    except OSError as error:
        if error.errno and error.filename in (None, str(draft)):  # name the file that the user knows
            raise OSError(error.errno, os.strerror(error.errno), str(path)) from None
        raise
    finally:
        with suppress(OSError):
            draft.unlink()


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
