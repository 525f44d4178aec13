"""Shuffled windows of frames from full-length episodes, on one core, beside reading a column for each window."""

import argparse
import tempfile
import time
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

import numpy as np

from benchmarks.measure import print_header, print_row
from collectors import collect, open_dataset
from collectors.read.dataset import Dataset
from collectors.read.frames import decoded

_LENGTH, _WINDOWS = 16, 300


def frames_per_s(windows: Iterable[object], count: int) -> float:
    started_s = time.process_time()
    return _LENGTH * sum(1 for _ in islice(windows, count)) / (time.process_time() - started_s)


def reread(dataset: Dataset, columns: list[str]) -> Iterable[object]:
    rng = np.random.default_rng(0)
    while True:
        table = dataset[rng.integers(len(dataset))].table(columns)
        yield [[decoded(cell) for cell in each] for each in table.slice(rng.integers(1000), _LENGTH).columns]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", nargs="?", type=Path, help="default: collect three episodes of flashlight_box")
    path = parser.parse_args().dataset
    with tempfile.TemporaryDirectory() as scratch:
        dataset = open_dataset(path) if path else collect("tabletop", "dataset=flashlight_box", shard=3, out=scratch)
        print_header("columns", "cache (MB)", "frames a second", "rereading")
        for columns, cache_mb in ((["ego"], 512), (["ego"], 8), (["ego", "contact_splat"], 512), (["ego_depth"], 512)):
            if set(columns) <= set(dataset.columns):
                windows = dataset.windows(_LENGTH, [*columns, "action_0", "contacts"], cache_bytes=cache_mb << 20)
                speeds = frames_per_s(windows.shuffled(0), _WINDOWS), frames_per_s(reread(dataset, columns), 30)
                print_row(" and ".join(columns), cache_mb, *(f"{each:,.0f}" for each in speeds))


if __name__ == "__main__":
    main()
