"""Compile kernels with numba, and cache them where many processes can share them safely."""

import functools
import hashlib
import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

import llvmlite.binding
import numba
import numpy as np
import platformdirs

_ROOT = Path(__file__).resolve().parents[1]
# Each may import only those before it.
_LAYERS = "collect_base", "drivers", "terrain", "scenarios"
_COMPILER_SETTINGS = "CPU_NAME", "CPU_FEATURES", "ENABLE_AVX", "OPT", "BOUNDSCHECK", "DISABLE_INTEL_SVML"


def inline[F: Callable[..., Any]](function: F) -> F:
    """For functions that only kernels call. They cannot allocate, which spares them counting references."""
    return numba.njit(error_model="numpy", forceinline=True, _nrt=False)(function)


def subroutine[F: Callable[..., Any]](function: F) -> F:
    """As `inline`, for a long function that several places call."""
    return numba.njit(error_model="numpy", _nrt=False)(function)


def kernel[F: Callable[..., Any]](function: F) -> F:
    """For functions that Python calls, each with one signature. Division by zero gives inf or NaN."""
    return _cached(function, parallel=False)


def threaded_kernel[F: Callable[..., Any]](function: F) -> F:
    """A kernel whose `prange` loops are shared among NUMBA_NUM_THREADS threads."""
    return _cached(function, parallel=True)


def with_fixed_types[F: Callable[..., Any]](compiled: F) -> F:
    """For a kernel that gets the same types at every call: finding those of a record takes longer than a step."""
    entry_point = None

    def call(*arguments: Any) -> Any:
        nonlocal entry_point
        entry_point = entry_point or cast(Any, compiled).compile(tuple(map(_type_of, arguments)))
        return entry_point(*arguments)

    return cast(F, call)


def _type_of(argument: Any) -> Any:
    if isinstance(argument, np.void):
        return _record_type(argument.dtype)
    if isinstance(argument, np.ndarray) and argument.dtype.names and argument.flags.carray:
        return numba.types.Array(_record_type(argument.dtype), argument.ndim, "C")
    return numba.typeof(argument)


_record_type = functools.cache(numba.from_dtype)


def _cached[F: Callable[..., Any]](function: F, parallel: bool) -> F:
    folder = cache_folder(Path(function.__code__.co_filename).resolve().parent)
    previous, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
    try:
        return numba.njit(error_model="numpy", cache=folder is not None, parallel=parallel)(function)
    finally:
        numba.config.CACHE_DIR = previous


@functools.cache
def cache_folder(package: Path) -> Path | None:
    """A folder for exactly this source and processor.

    numba checks only a kernel's own file, so it would serve stale code after a change to a function that the kernel
    calls, or to a constant that it bakes in. And processes on different processors that fill one folder at once can
    mix up its files.
    """
    processor = llvmlite.binding.get_host_cpu_name() + llvmlite.binding.get_host_cpu_features().flatten()
    compiler = numba.__version__, llvmlite.__version__, *(getattr(numba.config, name) for name in _COMPILER_SETTINGS)
    digest = hashlib.sha256(f"{compiler} {np.__version__} {processor}".encode())
    layer = next((number for number, name in enumerate(_LAYERS) if package.is_relative_to(_ROOT / name)), None)
    importable = [_ROOT / name for name in _LAYERS[: None if layer is None else layer + 1]]
    for source in sorted({*package.glob("*.py"), *(file for folder in importable for file in folder.rglob("*.py"))}):
        digest.update(source.read_bytes())
    chosen = os.environ.get("NUMBA_CACHE_DIR")
    folder = (Path(chosen) if chosen else platformdirs.user_cache_path("chrono-collect")) / digest.hexdigest()[:16]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return None
    return folder
