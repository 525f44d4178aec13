"""Shuffled windows from a release of HMMWV episodes that is ten times the memory budget, through PyTorch's loader."""

import argparse
import tempfile
import time
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from torch.utils.data import DataLoader

from benchmarks.measure import command_cost, print_header, print_row
from collectors import open_dataset
from scenarios.vehicles.columns import COMMANDS
from scenarios.vehicles.wheeled.columns import COLUMNS

_BATCH = 256
_PAPERS = [*COLUMNS.observed[3:], *COMMANDS]


def rate(loader: DataLoader[Any], most_batches: int | None = None) -> float:
    """Windows a second for each process, with the workers' start."""
    started_s = time.perf_counter()
    windows = sum(map(len, islice(loader, most_batches)))
    return windows / (time.perf_counter() - started_s) / max(loader.num_workers, 1)


def measure(release: Path) -> None:
    dataset = open_dataset(release)
    every = dataset.columns[dataset.columns.index("time_s") + 1 :]
    print(f"{len(dataset):,} episodes, {dataset.rows:,} rows")
    print_header("columns", "length", "stride", "budget (MB)", "shuffle=True", "shuffled", "1 worker", "each of 2")
    for columns, length, stride in ((_PAPERS, 16, 1), (_PAPERS, 128, 1), (_PAPERS, 16, 16), (every, 16, 1)):
        budget = 4 * len(columns) * dataset.rows // 10
        windows = dataset.windows(length, columns, stride=stride, cache_bytes=budget)
        rates = [rate(DataLoader(windows, _BATCH, shuffle=True), 1)]
        rates += [rate(DataLoader(windows.shuffled(0), _BATCH, num_workers=workers)) for workers in (0, 1, 2)]
        print_row(len(columns), length, stride, f"{budget / 1e6:.0f}", *(f"{each:,.0f}" for each in rates))

    windows = dataset.windows(1, _PAPERS, cache_bytes=4 * len(_PAPERS) * dataset.rows // 10)
    episodes = {row.tobytes(): number for number, each in enumerate(dataset) for row in each.numpy(_PAPERS)}
    drawn = np.array([episodes[each.tobytes()] for each in windows.shuffled(0)])
    print_header("order", f"episodes in a batch of {_BATCH}", "episodes in a tenth of an epoch")
    for name, order in (("shuffled", drawn), ("perfect shuffle", np.random.default_rng(0).permutation(drawn))):
        sizes = [
            np.mean([len(set(part)) for part in np.array_split(order, parts)]) for parts in (len(order) // _BATCH, 10)
        ]
        print_row(name, *(f"{each:.0f}" for each in sizes))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--release", type=Path, help="one to read, in place of collecting 512 episodes")
    release = parser.parse_args().release
    with tempfile.TemporaryDirectory() as folder:
        if not release:
            command_cost("collectors.hmmwv", "episodes=512", f"out={folder}/data")
            command_cost("collectors", "release", f"{folder}/data", "--out", release := Path(folder, "release"))
        measure(release)


if __name__ == "__main__":
    main()
