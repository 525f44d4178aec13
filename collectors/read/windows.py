"""Runs of rows for training: by their number, or all of them in a shuffled order that is quick to read."""

import logging
import math
import operator
from bisect import bisect_right
from collections import OrderedDict, defaultdict
from collections.abc import Callable, Hashable, Iterator
from contextlib import suppress
from itertools import chain, groupby
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from collectors.errors import InputError
from collectors.read.episode import StoredEpisode
from collectors.read.frames import arrays_of, is_frame_data, longest_list
from collectors.read.shares import ALL, Share, ranks_share, workers_share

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

    With pictures or lists among the columns, it is a dict with an entry for each. `form` makes it something else.

    Each process keeps the episodes that it used last in memory, up to `cache_bytes`.
    """

    def __init__(
        self,
        episodes: list[StoredEpisode],
        block: Callable[[StoredEpisode], Hashable],
        offsets: range,
        columns: list[str],
        stride: int,
        cache_bytes: int,
        form: Callable[[NDArray[Any]], Any] = np.ndarray.copy,
    ) -> None:
        self._form = form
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

    def shuffled(
        self, seed: int, *, rank: int | None = None, world_size: int | None = None, drop_last: bool = False
    ) -> "ShuffledWindows":
        """Every window once in an epoch, at any size of dataset. The keywords are those of a `DistributedSampler`."""
        for key, value in {"seed": seed, "rank": rank or 0, "world_size": world_size or 0}.items():
            if not isinstance(value, int | np.integer) or value < 0:
                raise InputError(f"{key}={value!r} should be a whole number, 0 or more")
        if rank is None and world_size is None:
            return ShuffledWindows(self, seed, None, drop_last)
        if rank is None or world_size is None or rank >= world_size:
            raise InputError(f"rank={rank} should go with a larger world_size={world_size}; give both, or neither")
        return ShuffledWindows(self, seed, Share(rank, world_size), drop_last)

    def _window(self, rows: Rows, first: int) -> Any:
        if self._as_dicts:
            return arrays_of(rows, range(first, first + self._length, self._skip), self._longest)
        return self._form(rows[first : first + self._length : self._skip])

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

    An epoch has several passes over the files, each of which takes some windows of every episode. Its order is cut into
    a run for each rank, and that into a run for each of the loader's workers. All ranks get equally many windows, or
    they would wait for each other for ever.
    """

    def __init__(self, windows: Windows, seed: int, rank: Share | None, drop_last: bool) -> None:
        self._windows, self._seed, self._rank, self._drop_last = windows, seed, rank, drop_last
        self._epoch: Any = np.zeros(1, np.int64)
        blocks = defaultdict(list)
        for number, episode in enumerate(windows._episodes):
            blocks[windows._block(episode)].append(number)
        self._blocks = list(blocks.values())
        first = windows._read(0) if blocks else np.empty((1, 0))
        self._row_bytes = first.nbytes // len(first)
        with suppress(ImportError, RuntimeError):
            import torch.utils.data

            torch.utils.data.IterableDataset.register(ShuffledWindows)
            self._epoch = torch.from_numpy(self._epoch).share_memory_()  # so that persistent workers see it change

    def set_epoch(self, epoch: int) -> None:
        """Each epoch has an order of its own. Call it on every rank, before the epoch."""
        if not isinstance(epoch, int | np.integer) or epoch < 0:
            raise InputError(f"epoch={epoch!r} should be a whole number, 0 or more")
        self._epoch[0] = epoch

    def __len__(self) -> int:
        """This rank's."""
        whole, rest = divmod(len(self._windows), (self._rank or ranks_share() or ALL).of)
        return whole + (rest > 0 and not self._drop_last)

    def __getstate__(self) -> dict[str, Any]:
        """A spawned worker knows of no process group."""
        return vars(self) | {"_rank": self._rank or ranks_share()}

    def __iter__(self) -> Iterator[Any]:
        epoch, first = int(self._epoch[0]), (self._rank or ranks_share() or ALL).number * len(self)
        wanted = workers_share().part_of(range(first, first + len(self)))
        # To even the ranks out, the last ones go on into the epoch's start.
        laps = range(wanted.start // len(self._windows), (wanted.stop - 1) // len(self._windows) + 1) if wanted else ()
        for lap in laps:
            start = lap * len(self._windows)
            for number, pool in enumerate(self._pools(np.random.default_rng([self._seed, epoch, 0]))):
                stop = start + sum(map(len, pool.values()))
                if start < wanted.stop and wanted.start < stop:
                    own = slice(max(wanted.start - start, 0), wanted.stop - start)
                    yield from self._mixed(pool, np.random.default_rng([self._seed, epoch, 1 + number]), own)
                start = stop

    def _pools(self, rng: np.random.Generator) -> Iterator[_Pool]:
        windows = self._windows
        stretches, combs = self._cuts()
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

    def _cuts(self) -> tuple[int, int]:
        """A pass takes one of so many stretches of an episode, and in that every so many windows."""
        windows, rows = self._windows, [each.rows for each in self._windows._episodes]
        fills = (sum(rows) * self._row_bytes + 8 * len(windows)) / max(windows._cache_bytes, 1)
        # Reading a picture costs a hundredth of decoding it.
        affordable = _MOST_PASSES if windows._as_dicts else _DECODED_BYTES // (self._row_bytes * windows._stride)
        passes = min(max(affordable, 1), _MOST_PASSES) if fills > 1 else 1
        longest = max(sum(rows) // len(rows) // (_WINDOWS_IN_A_STRETCH * windows._length), 1)
        stretches = min(passes, longest, math.ceil(_EPISODES_IN_A_POOL * fills / len(rows)))
        return stretches, passes // stretches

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

    def _mixed(self, pool: _Pool, rng: np.random.Generator, own: slice) -> Iterator[Any]:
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
        order = order[own]
        firsts = chain.from_iterable(order[chunk : chunk + _CHUNK].tolist() for chunk in range(0, len(order), _CHUNK))
        if parts:
            for first in firsts:
                part = bisect_right(ends, first)
                yield windows._window(parts[part], first - starts[part])
            return
        rows, length, skip, form = self._joined(pool, starts, ends), windows._length, windows._skip, windows._form
        for first in firsts:
            yield form(rows[first : first + length : skip])

    def _joined(self, pool: _Pool, starts: list[int], ends: list[int]) -> NDArray[Any]:
        """Filled an episode at a time, so that nothing is held twice."""
        rows = np.empty(0)
        for (number, firsts), start, end in zip(pool.items(), starts, ends, strict=True):
            part = self._windows._read(number, self._span(firsts))
            rows = rows if start else np.empty((ends[-1], *part.shape[1:]), part.dtype)
            rows[start:end] = part
        return rows
