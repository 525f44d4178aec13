"""Compiled code on disk. Loading it runs it, so a file counts only if it is whole and nobody else could write it."""

import functools
import hashlib
import logging
import os
import stat
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import llvmlite.binding
import numba
import numpy as np
import platformdirs

from collect_base import compiling

_ROOT = Path(__file__).resolve().parents[1]
# Each may import only those before it.
_LAYERS = "collect_base", "drivers", "terrain", "scenarios"
_COMPILER_SETTINGS = "CPU_NAME", "CPU_FEATURES", "ENABLE_AVX", "OPT", "BOUNDSCHECK", "DISABLE_INTEL_SVML"
_CHECKSUM_BYTES = 32


class KernelCache(NamedTuple):
    """It reads from each of `folders` in turn, and writes to the last. `version` is that of source and processor."""

    version: str
    folders: tuple[Path, ...]

    def read(self, name: str) -> bytes | None:
        for folder in self.folders:
            with suppress(OSError), (folder / name).open("rb") as file:
                if _is_private(os.fstat(file.fileno())):
                    checksum, content = file.read(_CHECKSUM_BYTES), file.read()
                    if checksum == self._checksum(name, content):
                        return content
        return None

    def write(self, name: str, content: bytes) -> None:
        """A cache that cannot be written only costs time."""
        for folder in self.folders[-1:]:
            with suppress(OSError), tempfile.NamedTemporaryFile(dir=folder, delete_on_close=False) as draft:
                draft.write(self._checksum(name, content) + content)
                draft.close()
                Path(draft.name).chmod(0o644)
                Path(draft.name).replace(folder / name)
                compiling.note_cached(len(content))

    def _checksum(self, name: str, content: bytes) -> bytes:
        """With the name, so that a sound file in the wrong place fails too."""
        return hashlib.sha256(f"{self.version}/{name}".encode() + content).digest()


@functools.cache
def cache_for(package: Path) -> KernelCache:
    """NUMBA_CACHE_DIR, and the user's own cache where that is unset, read-only or another user's."""
    version, folders = _version_of(package), []
    roots = os.environ.get("NUMBA_CACHE_DIR"), platformdirs.user_cache_path("chrono-collect")
    for folder in (Path(root, version) for root in roots if root):
        with suppress(OSError):
            folder.mkdir(0o755, parents=True, exist_ok=True)
            if not _is_private(folder.stat()):
                message = "another user can write to %s, so its kernels are not used; set NUMBA_CACHE_DIR to your own"
                logging.getLogger(__name__).warning(message, folder)
                continue
            folders.append(folder)
            tempfile.TemporaryFile(dir=folder).close()
            break
    return KernelCache(version, tuple(folders))


def _version_of(package: Path) -> str:
    """A kernel bakes in the functions and constants of every file that it can import."""
    processor = llvmlite.binding.get_host_cpu_name() + llvmlite.binding.get_host_cpu_features().flatten()
    compiler = numba.__version__, llvmlite.__version__, *(getattr(numba.config, name) for name in _COMPILER_SETTINGS)
    digest = hashlib.sha256(f"{sys.implementation.cache_tag} {compiler} {np.__version__} {processor}".encode())
    layer = next((number for number, name in enumerate(_LAYERS) if package.is_relative_to(_ROOT / name)), None)
    importable = [_ROOT / name for name in _LAYERS[: None if layer is None else layer + 1]]
    for source in sorted({*package.glob("*.py"), *(file for folder in importable for file in folder.rglob("*.py"))}):
        digest.update(source.read_bytes())
    return digest.hexdigest()[:16]


def _is_private(status: os.stat_result) -> bool:
    """Root's counts too, as in a container's image."""
    return status.st_uid in (os.geteuid(), 0) and not status.st_mode & (stat.S_IWGRP | stat.S_IWOTH)
