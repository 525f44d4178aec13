"""Runs of rows for training: by their number, or all of them in a shuffled order that is quick to read."""

import logging
import math
import operator
import sys
from bisect import bisect_right
from collections import OrderedDict, defaultdict
from collections.abc import Callable, Hashable, Iterator
from contextlib import suppress
from itertools import chain, groupby
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from collectors.errors import InputError
from collectors.read.frames import arrays_of, is_frame_data, longest_list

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
# An array of numbers, or an Arrow table
type Rows = Any


class Windows:
    """A map-style dataset for PyTorch's DataLoader. An item is an array of shape (length, columns).

    With pictures or lists among the columns, it is a dict with an entry for each.

    Each process keeps the episodes that it used last in memory, up to `cache_bytes`.
    """

    def __init__(
        self,
        episodes: list["StoredEpisode"],
        block: Callable[["StoredEpisode"], Hashable],
        offsets: range,
        columns: list[str],
        stride: int,
        cache_bytes: int,
    ) -> None:
        length, self._skip = offsets[-1] + 1, offsets.step
        self._episodes, self._block = [each for each in episodes if each.rows >= length], block
        self._length, self._columns, self._stride, self._cache_bytes = length, columns, stride, cache_bytes
        self._starts = np.cumsum([0, *((episode.rows - length) // stride + 1 for episode in self._episodes)])
        self._cache: OrderedDict[int, Rows] = OrderedDict()
        self._free_bytes, self._last_index, self._wasted_reads = cache_bytes, 0, 0
        schema = self._episodes[0].table(columns).schema if self._episodes else pa.schema([])
        self._as_dicts = any(map(is_frame_data, schema.types))
        # Lists are padded alike in all windows, so that a loader can stack them.
        self._longest = dict.fromkeys((field.name for field in schema if pa.types.is_list(field.type)), 0)
        for table in (each.table(list(self._longest)) for each in self._episodes if self._longest):
            self._longest = {name: max(most, longest_list(table[name])) for name, most in self._longest.items()}

    def __len__(self) -> int:
        return int(self._starts[-1])

    def __getitem__(self, index: int) -> Any:
        index = range(len(self))[operator.index(index)]
        number = int(np.searchsorted(self._starts, index, side="right")) - 1
        first = (index - self._starts[number]) * self._stride
        rows, self._last_index = self._rows(number, going_back=index < self._last_index), index
        return self._window(rows, int(first))

    def shuffled(self, seed: int) -> "ShuffledWindows":
        """Every window once, at any size of dataset. Use a new seed for each epoch."""
        if not isinstance(seed, int | np.integer) or seed < 0:
            raise InputError(f"seed={seed!r} should be a whole number, 0 or more")
        return ShuffledWindows(self, seed)

    def _window(self, rows: Rows, first: int) -> Any:
        if self._as_dicts:
            return arrays_of(rows, range(first, first + self._length, self._skip), self._longest)
        return rows[first : first + self._length : self._skip].copy()

    def _read(self, number: int, span: range | None = None) -> Rows:
        """Pictures stay encoded."""
        episode = self._episodes[number]
        span = span or range(episode.rows)
        if self._as_dicts:  # a copy, since a slice would keep all that was read
            return episode.table(list(dict.fromkeys(self._columns))).take(np.array(span))
        return episode.numpy(self._columns)[span.start : span.stop]

    def _rows(self, number: int, going_back: bool) -> Rows:
        if number not in self._cache:
            self._cache[number] = self._read(number)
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
        first = windows._read(0) if blocks else np.empty((1, 0))
        self._row_bytes = first.nbytes // len(first)
        with suppress(ImportError):
            from torch.utils.data import IterableDataset

            IterableDataset.register(ShuffledWindows)

    def __len__(self) -> int:
        return len(self._windows)

    def __iter__(self) -> Iterator[Any]:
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
        fills = (sum(rows) * self._row_bytes + 8 * len(windows)) / max(windows._cache_bytes, 1)
        # Reading a picture costs a hundredth of decoding it.
        affordable = _MOST_PASSES if windows._as_dicts else _DECODED_BYTES // (self._row_bytes * windows._stride)
        passes = min(max(affordable, 1), _MOST_PASSES) if fills > 1 else 1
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
        return len(self._span(firsts)) * self._row_bytes + 8 * len(firsts)

    def _mixed(self, pool: _Pool, rng: np.random.Generator) -> Iterator[Any]:
        windows = self._windows
        parts = (
            [windows._read(number, self._span(firsts)) for number, firsts in pool.items()] if windows._as_dicts else []
        )
        ends = np.cumsum([len(self._span(firsts)) for firsts in pool.values()]).tolist()
        starts = [0, *ends[:-1]]
        places = [
            range(start, start + len(each) * each.step, each.step)
            for start, each in zip(starts, pool.values(), strict=True)
        ]
        order = np.fromiter(chain(*places), np.int64, sum(map(len, places)))
        rng.shuffle(order)
        firsts = chain.from_iterable(order[chunk : chunk + _CHUNK].tolist() for chunk in range(0, len(order), _CHUNK))
        if parts:
            for first in firsts:
                part = bisect_right(ends, first)
                yield windows._window(parts[part], first - starts[part])
            return
        rows, length, skip = self._joined(pool, starts, ends), windows._length, windows._skip
        for first in firsts:
            yield rows[first : first + length : skip].copy()

    def _joined(self, pool: _Pool, starts: list[int], ends: list[int]) -> NDArray[Any]:
        """Filled an episode at a time, so that nothing is held twice."""
        rows = np.empty(0)
        for (number, firsts), start, end in zip(pool.items(), starts, ends, strict=True):
            part = self._windows._read(number, self._span(firsts))
            rows = rows if start else np.empty((ends[-1], *part.shape[1:]), part.dtype)
            rows[start:end] = part
        return rows


def _worker() -> tuple[int, int]:
    """This process's number among a loader's workers, and how many they are."""
    loading = sys.modules.get("torch.utils.data")
    worker = loading and loading.get_worker_info()
    return (worker.id, worker.num_workers) if worker else (0, 1)
