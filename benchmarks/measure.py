"""What the benchmarks share."""

import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil


class Cost(NamedTuple):
    wall_s: float
    peak_mb: float  # of the largest single process


def command_cost(*arguments: object, checkout: Path | None = None) -> Cost:
    """Run `python -m ...` to its end: ours, or that of another checkout."""
    python = [str(checkout.resolve() / "run"), "python"] if checkout else [sys.executable]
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


def print_header(*cells: str) -> None:
    print()
    print_row(*cells)
    print("|" + "---|" * len(cells))


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)
