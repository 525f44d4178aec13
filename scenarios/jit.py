"""Compile kernels with numba, and cache them where many processes can share them safely."""

import functools
import hashlib
import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import llvmlite.binding
import numba
import numpy as np
import platformdirs

import terrain

# A numpy structured scalar: one argument that carries many named arrays into a kernel.
type Record = Any


def inline[F: Callable[..., Any]](function: F) -> F:
    """For functions that only kernels call."""
    return numba.njit(error_model="numpy", forceinline=True)(function)


def kernel[F: Callable[..., Any]](function: F) -> F:
    """For functions that Python calls, each with one signature. Division by zero gives inf or NaN."""
    folder = _cache_folder()
    previous, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
    try:
        return numba.njit(error_model="numpy", cache=folder is not None)(function)
    finally:
        numba.config.CACHE_DIR = previous


def record(**fields: Any) -> Record:
    """A record of these numbers, arrays and records."""
    values = {name: np.asarray(value) for name, value in fields.items()}
    result = np.zeros(1, np.dtype([(name, value.dtype, value.shape) for name, value in values.items()], align=True))
    for name, value in values.items():
        result[name] = value
    return result.view(np.recarray)[0]


@functools.cache
def _cache_folder() -> Path | None:
    """A folder for exactly this source and processor.

    numba checks only a kernel's own file, so it would serve stale code after a change to a function that the kernel
    calls. And processes on different processors that fill one folder at once can mix up its files.
    """
    processor = llvmlite.binding.get_host_cpu_name() + llvmlite.binding.get_host_cpu_features().flatten()
    digest = hashlib.sha256(f"{numba.__version__} {np.__version__} {processor}".encode())
    for package in (Path(__file__).parent, Path(terrain.__file__).parent):
        for source in sorted(package.rglob("*.py")):
            digest.update(source.read_bytes())
    chosen = os.environ.get("NUMBA_CACHE_DIR")
    folder = (Path(chosen) if chosen else platformdirs.user_cache_path("chrono-collect")) / digest.hexdigest()[:16]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return None
    return folder
