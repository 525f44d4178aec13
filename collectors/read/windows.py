"""Runs of rows for training: by their number, or all of them in a shuffled order that is quick to read."""

import logging
import math
import operator
import sys
from collections import OrderedDict, defaultdict
from collections.abc import Callable, Hashable, Iterator
from contextlib import suppress
from itertools import chain, groupby
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from collectors.errors import InputError

if TYPE_CHECKING:
    from collectors.read.dataset import StoredEpisode

# A shuffle may decode this much for each window that it gives. What one pass does not need buys better mixing.
_DECODED_BYTES = 2048
_MOST_PASSES = 16
# Episodes are cut into stretches until a pool draws on this many, or a stretch is only a few windows long.
_EPISODES_IN_A_POOL, _WINDOWS_IN_A_STRETCH = 1024, 4
_WASTED_READS = 200
_CHUNK = 4096


# Some windows of some episodes: by an episode's number, the rows at which they start
type _Pool = dict[int, range]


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
    """An iterable dataset. It loads a pool of rows that fits in memory, shuffles their windows, and goes on.

    An epoch has several passes over the files, each of which takes some windows of every episode. A loader's workers
    take the pools in turn.
    """

    def __init__(self, windows: Windows, seed: int) -> None:
        self._windows, self._seed = windows, seed
        blocks = defaultdict(list)
        for number, episode in enumerate(windows._episodes):
            blocks[windows._block(episode)].append(number)
        self._blocks = list(blocks.values())
        self._row = windows._episodes[0].numpy(windows._columns)[0].copy() if blocks else np.empty(0)
        with suppress(ImportError):
            from torch.utils.data import IterableDataset

            IterableDataset.register(ShuffledWindows)

    def __len__(self) -> int:
        return len(self._windows)

    def __iter__(self) -> Iterator[NDArray[Any]]:
        worker, workers = _worker()
        for number, pool in enumerate(self._pools(workers)):
            if number % workers == worker:
                yield from self._mixed(pool, np.random.default_rng([self._seed, 1 + number]))

    def _pools(self, workers: int) -> Iterator[_Pool]:
        windows, rng = self._windows, np.random.default_rng([self._seed, 0])
        if not self._blocks:
            return
        stretches, combs = self._cuts(workers)
        passes = stretches * combs
        offsets = rng.integers(passes, size=len(windows._episodes)).tolist()
        for turn in range(passes):
            taken: _Pool = {}
            for number in chain(*(self._blocks[each] for each in rng.permutation(len(self._blocks)))):
                comb, stretch = divmod((turn + offsets[number]) % passes, stretches)
                firsts = range(0, windows._episodes[number].rows - windows._length + 1, windows._stride)
                low, high = (len(firsts) * each // stretches for each in (stretch, stretch + 1))
                if chosen := firsts[low:high][comb::combs]:
                    taken[number] = chosen
            yield from self._even_pools(taken)

    def _cuts(self, workers: int) -> tuple[int, int]:
        """A pass takes one of so many stretches of an episode, and in that every so many windows."""
        windows, rows = self._windows, [each.rows for each in self._windows._episodes]
        fills = (sum(rows) * self._row.nbytes + 8 * len(windows)) / max(windows._cache_bytes, 1)
        passes = min(max(_DECODED_BYTES // (self._row.nbytes * windows._stride), 1), _MOST_PASSES) if fills > 1 else 1
        longest = max(sum(rows) // len(rows) // (_WINDOWS_IN_A_STRETCH * windows._length), 1)
        stretches = min(passes, longest, math.ceil(_EPISODES_IN_A_POOL * fills / len(rows)))
        combs = passes // stretches
        if combs * fills < 4 * workers:  # so that none is left with much more to do
            combs = math.ceil(combs / workers) * workers
        return stretches, combs

    def _even_pools(self, taken: _Pool) -> Iterator[_Pool]:
        if not taken:
            return
        sizes = np.array([self._bytes(firsts) for firsts in taken.values()])
        room = self._windows._cache_bytes - sizes.max()
        pools = 1 if sizes.sum() <= self._windows._cache_bytes else math.ceil(sizes.sum() / max(room, 1))
        places = ((sizes.cumsum() - sizes) * (pools / sizes.sum())).astype(int)
        for _, members in groupby(zip(places.tolist(), taken, strict=True), operator.itemgetter(0)):
            yield {number: taken[number] for _, number in members}

    def _span(self, firsts: range) -> range:
        return range(firsts[0], firsts[-1] + self._windows._length)

    def _bytes(self, firsts: range) -> int:
        """Of the rows, and of each window's place in the order."""
        return len(self._span(firsts)) * self._row.nbytes + 8 * len(firsts)

    def _mixed(self, pool: _Pool, rng: np.random.Generator) -> Iterator[NDArray[Any]]:
        windows, end, places = self._windows, 0, []
        rows = np.empty((sum(len(self._span(firsts)) for firsts in pool.values()), *self._row.shape), self._row.dtype)
        for number, firsts in pool.items():
            span = self._span(firsts)
            rows[end : end + len(span)] = windows._episodes[number].numpy(windows._columns)[span.start : span.stop]
            places.append(range(end, end + len(firsts) * firsts.step, firsts.step))
            end += len(span)
        order = np.fromiter(chain(*places), np.int64, sum(map(len, places)))
        rng.shuffle(order)
        for chunk in range(0, len(order), _CHUNK):
            for first in order[chunk : chunk + _CHUNK].tolist():
                yield rows[first : first + windows._length].copy()


def _worker() -> tuple[int, int]:
    """This process's number among a loader's workers, and how many they are."""
    loading = sys.modules.get("torch.utils.data")
    worker = loading and loading.get_worker_info()
    return (worker.id, worker.num_workers) if worker else (0, 1)
