"""Runs of rows for training: by their number, or all of them in a shuffled order that is quick to read."""

import logging
import math
import operator
import sys
from collections import OrderedDict, defaultdict
from collections.abc import Callable, Hashable, Iterator
from contextlib import suppress
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from collectors.errors import InputError

if TYPE_CHECKING:
    from collectors.read.dataset import StoredEpisode

# A shuffle may decode this much for each window that it gives. What one pass does not need buys better mixing.
_DECODED_BYTES = 4096
_MOST_PASSES = 16
# A pool draws on this many blocks if it can, since a block's episodes may all be of one kind.
_BLOCKS_IN_A_POOL = 32
_WASTED_READS = 200
_CHUNK = 4096


class Windows:
    """A map-style dataset for PyTorch's DataLoader. An item is an array of shape (length, columns).

    Each process keeps the episodes that it used last in memory, up to `cache_bytes`.
    """

    def __init__(
        self,
        episodes: list["StoredEpisode"],
        block: Callable[["StoredEpisode"], Hashable],
        length: int,
        columns: list[str],
        stride: int,
        cache_bytes: int,
    ) -> None:
        self._episodes, self._block = [each for each in episodes if each.rows >= length], block
        self._length, self._columns, self._stride, self._cache_bytes = length, columns, stride, cache_bytes
        self._starts = np.cumsum([0, *((episode.rows - length) // stride + 1 for episode in self._episodes)])
        self._cache: OrderedDict[int, NDArray[Any]] = OrderedDict()
        self._free_bytes, self._last_index, self._wasted_reads = cache_bytes, 0, 0

    def __len__(self) -> int:
        return int(self._starts[-1])

    def __getitem__(self, index: int) -> NDArray[Any]:
        index = range(len(self))[operator.index(index)]
        number = int(np.searchsorted(self._starts, index, side="right")) - 1
        first = (index - self._starts[number]) * self._stride
        rows, self._last_index = self._rows(number, going_back=index < self._last_index), index
        return rows[first : first + self._length].copy()

    def shuffled(self, seed: int) -> "ShuffledWindows":
        """Every window once, at any size of dataset. Use a new seed for each epoch."""
        if not isinstance(seed, int | np.integer) or seed < 0:
            raise InputError(f"seed={seed!r} should be a whole number, 0 or more")
        return ShuffledWindows(self, seed)

    def _rows(self, number: int, going_back: bool) -> NDArray[Any]:
        if number not in self._cache:
            self._cache[number] = self._episodes[number].numpy(self._columns)
            self._free_bytes -= self._cache[number].nbytes
            if going_back and self._free_bytes < 0:
                self._note_waste()
        self._cache.move_to_end(number)
        while self._free_bytes < 0 and len(self._cache) > 1:
            self._free_bytes += self._cache.popitem(last=False)[1].nbytes
        return self._cache[number]

    def _note_waste(self) -> None:
        self._wasted_reads += 1
        if self._wasted_reads == _WASTED_READS:
            logging.getLogger(__name__).warning(
                "these windows do not fit in cache_bytes, so random access is slow; "
                "give the loader windows.shuffled(seed) in place of shuffle=True"
            )


class ShuffledWindows:
    """An iterable dataset. It loads a pool of episodes that fits in memory, shuffles their windows, and goes on.

    An epoch has several passes, each with new pools and with every so many windows of each episode. A loader's workers
    take the pools in turn.
    """

    def __init__(self, windows: Windows, seed: int) -> None:
        self._windows, self._seed = windows, seed
        blocks = defaultdict(list)
        for number, episode in enumerate(windows._episodes):
            blocks[windows._block(episode)].append(number)
        self._blocks = list(blocks.values())
        self._row_bytes = windows._episodes[0].numpy(windows._columns)[0].nbytes if blocks else 1
        with suppress(ImportError):
            from torch.utils.data import IterableDataset

            IterableDataset.register(ShuffledWindows)

    def __len__(self) -> int:
        return len(self._windows)

    def __iter__(self) -> Iterator[NDArray[Any]]:
        worker, workers = _worker()
        for number, (pool, turn, passes) in enumerate(self._pools(workers)):
            if number % workers == worker:
                yield from self._mixed(pool, turn, passes, np.random.default_rng([self._seed, 1 + number]))

    def _pools(self, workers: int) -> Iterator[tuple[list[int], int, int]]:
        """The episodes' numbers in their stored order, the number of the pass, and how many passes there are."""
        windows, rng = self._windows, np.random.default_rng([self._seed, 0])
        if not self._blocks:
            return
        # With each window's place in the order
        sizes = np.array([each.rows for each in windows._episodes]) * self._row_bytes + 8 * np.diff(windows._starts)
        pools = min(math.ceil(sizes.sum() / max(windows._cache_bytes - sizes.max(), 1)), len(sizes))
        spare = max(_DECODED_BYTES // (self._row_bytes * windows._stride), 1) if pools > 1 else 1
        parts = min(math.ceil(_BLOCKS_IN_A_POOL * pools / len(self._blocks)), spare, max(map(len, self._blocks)))
        passes = min(spare // parts, _MOST_PASSES)
        if passes * pools < 8 * workers:  # so that none is left with much more to do
            passes = math.ceil(passes / workers) * workers
        for turn in range(passes):
            runs = [run for block in self._blocks for run in np.array_split(rng.permutation(block), parts)]
            order = np.concatenate([runs[each] for each in rng.permutation(len(runs))])
            numbers = (sizes[order].cumsum() - sizes[order]) * pools // sizes.sum()
            for pool in np.split(order, np.flatnonzero(np.diff(numbers)) + 1):
                yield sorted(pool.tolist()), turn, passes

    def _mixed(self, pool: list[int], turn: int, passes: int, rng: np.random.Generator) -> Iterator[NDArray[Any]]:
        windows, rows, end, firsts = self._windows, None, 0, []
        for number in pool:
            own = windows._episodes[number].numpy(windows._columns)
            if rows is None:
                rows = np.empty((sum(windows._episodes[each].rows for each in pool), own.shape[1]), own.dtype)
            rows[end : end + len(own)] = own
            firsts.append(
                range(end, end + len(own) - windows._length + 1, windows._stride)[(turn + number) % passes :: passes]
            )
            end += len(own)
        assert rows is not None
        order = np.fromiter(chain(*firsts), np.int64, sum(map(len, firsts)))
        rng.shuffle(order)
        for chunk in range(0, len(order), _CHUNK):
            for first in order[chunk : chunk + _CHUNK].tolist():
                yield rows[first : first + windows._length].copy()


def _worker() -> tuple[int, int]:
    """This process's number among a loader's workers, and how many they are."""
    loading = sys.modules.get("torch.utils.data")
    worker = loading and loading.get_worker_info()
    return (worker.id, worker.num_workers) if worker else (0, 1)
