"""What `submit` must know of SLURM."""

import logging
import os
import re
import subprocess
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from collectors.errors import InputError

_DEFAULT_MAX_ARRAY_SIZE = 1001
# SLURM refuses an index list of over 4,096 characters.
_LONGEST_LIST = 4000
_MEMORY = r"--mem(-per-[cg]pu)?(=|\s|$)"


class Array(NamedTuple):
    """The task of index i runs the piece `first` + i, and every `stride`-th after it up to `last`."""

    first: int
    last: int
    stride: int
    indices: list[int]

    @property
    def text(self) -> str:
        runs = [list(run) for _, run in groupby(enumerate(self.indices), lambda pair: pair[1] - pair[0])]
        return ",".join(f"{run[0][1]}-{run[-1][1]}" if len(run) > 1 else str(run[0][1]) for run in runs)


def array_of(pieces: Sequence[int], among: range, most_indices: int, most_tasks: int | None) -> Array:
    """One that reaches all of `pieces`. Its indices wrap round where the cluster or the user allows no more."""
    first, last, stride = among[0], among[-1], most_indices
    while True:
        array = Array(first, last, stride, sorted({(piece - first) % stride for piece in pieces}))
        if most_tasks and len(array.indices) > most_tasks:
            stride = most_tasks
        elif len(array.text) > _LONGEST_LIST:
            stride = stride * 3 // 4
        else:
            return array


def asks_for_memory(options: Sequence[str], script: Path) -> bool:
    """An option of ours on the command line would override the script and the environment."""
    in_script = re.search(rf"^#SBATCH[^#\n]*\s{_MEMORY}".encode(), script.read_bytes(), re.MULTILINE)
    in_environment = any(os.environ.get(f"SBATCH_MEM_PER_{each}") for each in ("NODE", "CPU", "GPU"))
    return bool(in_script) or in_environment or any(re.match(_MEMORY, each) for each in options)


def sbatch(command: Sequence[str]) -> str:
    """Returns the job's number. With a full queue sbatch tries again for minutes, and says so."""
    said, warn = [], logging.getLogger(__name__).warning
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, errors="replace") as run:
        assert run.stdout
        assert run.stderr
        try:
            for line in map(str.strip, run.stderr):
                if "retrying" in line.lower():
                    warn("%s (if your site caps queued jobs, stop with Ctrl-C and add --tasks N)", line)
                else:
                    said.append(line)
            answer, status = run.stdout.read(), run.wait()
        finally:
            run.kill()
    if status:
        capped = re.search("submit.*limit|MaxSubmit|temporarily unavailable", " ".join(said), re.IGNORECASE)
        remedy = "queue fewer with --tasks N" if capped else "change the options and submit again"
        raise InputError(f"SLURM refused the job ({' '.join(said)}); {remedy}")
    for line in said:
        warn(line)
    return answer.strip().partition(";")[0]


def max_array_size() -> int:
    try:
        config = subprocess.run(["scontrol", "show", "config"], capture_output=True, text=True, timeout=30).stdout
    except (OSError, subprocess.TimeoutExpired):
        config = ""
    limits = re.findall(r"(?:^MaxArraySize\s*=\s*|max_array_tasks=)(\d+)", config, re.MULTILINE)
    return max(min(map(int, limits), default=_DEFAULT_MAX_ARRAY_SIZE), 1)
