"""What the benchmarks share."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import psutil


class Cost(NamedTuple):
    wall_s: float
    peak_mb: float  # of the largest single process


def _python(checkout: Path | None) -> list[str]:
    return [str(checkout.resolve() / "run"), "python"] if checkout else [sys.executable]


def printed_by(code: str, checkout: Path | None = None, avx2: bool = False) -> float:
    """In a process of its own with one thread, as a worker is. With `avx2`, kernels are compiled as for a Haswell."""
    processor = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx2,+fma"} if avx2 else {}
    variables = os.environ | {"OMP_NUM_THREADS": "1", "LP_NUM_THREADS": "0"} | processor
    return float(subprocess.check_output([*_python(checkout), "-c", code], cwd=checkout, env=variables))


def command_cost(*arguments: object, checkout: Path | None = None) -> Cost:
    """Run `python -m ...` to its end: ours, or that of another checkout."""
    python = _python(checkout)
    peak_bytes, started_s = 0, time.perf_counter()
    with tempfile.TemporaryFile() as log:
        process = psutil.Popen([*python, "-m", *map(str, arguments)], stdout=log, stderr=log, cwd=checkout)
        family, listed_s = [process], 0.0
        while process.poll() is None:
            with suppress(psutil.Error):
                if time.perf_counter() - listed_s > 0.5:  # listing children is the slow part
                    family, listed_s = [process, *process.children()], time.perf_counter()
                peak_bytes = max(peak_bytes, *(each.memory_info().rss for each in family))
            time.sleep(0.02)
        if process.returncode:
            log.seek(0)
            raise subprocess.SubprocessError(log.read().decode())
    return Cost(time.perf_counter() - started_s, peak_bytes / 1e6)


@contextmanager
def empty_kernel_cache() -> Iterator[None]:
    """For the commands that are started meanwhile."""
    with (
        tempfile.TemporaryDirectory() as folder,
        mock.patch.dict(os.environ, NUMBA_CACHE_DIR=folder, XDG_CACHE_HOME=folder),
    ):
        yield


def print_header(*cells: str) -> None:
    print()
    print_row(*cells)
    print("|" + "---|" * len(cells))


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)
