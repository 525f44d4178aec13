"""Which episodes are compared, and how chance alone could have shared them out between the two sides."""

import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from collect_base.types import Floats, Integers
from collectors.errors import InputError
from collectors.read.dataset import Dataset, group_numbers
from collectors.read.episode import StoredEpisode
from collectors.store.urls import Url

_RUNS = 10
# Of the smaller side's episodes, the share that must have a partner for the rest to be left out
_MOSTLY = 0.9
_SHUFFLES, _SHUFFLES_AT_ONCE = 1000, 100
# Channels and ends are tested apart, so two like datasets get any finding at all one time in twenty.
_FALSE_ALARMS = 0.025


@dataclass(frozen=True)
class Sample:
    """If it `is_paired`, both sides have the ids of `pairs`, in that order."""

    sides: tuple[list[StoredEpisode], list[StoredEpisode]]
    pairs: list[str]
    is_paired: bool

    @cached_property
    def units(self) -> list[Integers]:
        """For each side, the number of each episode's group."""
        return [group_numbers(own) for own in (self.sides[0], self.sides[not self.is_paired])]

    def beyond_chance(self, sums: list[Floats], difference: Callable[[Floats, Floats], Floats]) -> Floats:
        """Each difference where it is beyond the largest that shuffling the sides gives to any, and else 0.

        `sums` has each side's, for each episode. `difference` takes their totals, with a first axis for the shuffles.
        This is Westfall and Young's test, which holds however many figures are tested and however they correlate.
        """
        flat = np.concatenate([each.reshape(len(each), -1) for each in sums])
        total, shape = flat.sum(axis=0), (-1, *sums[0].shape[1:])
        with np.errstate(all="ignore"):
            firsts = (each @ flat for each in self._shuffles())
            found = np.concatenate([difference(each.reshape(shape), (total - each).reshape(shape)) for each in firsts])
            found = np.nan_to_num(found, nan=0, posinf=0, neginf=0)
            scores = np.abs(found - found.mean(axis=0)) / (found.std(axis=0) + 1e-6)
        limit = np.quantile(scores.reshape(len(scores), -1).max(axis=1), 1 - _FALSE_ALARMS, method="higher")
        return np.where(scores[0] > limit * (1 + 1e-6), found[0], 0)

    def _shuffles(self) -> Iterator[Floats]:
        """Which episodes are on the first side: first as they are. Pairs swap, and otherwise groups are dealt anew."""
        (own, other), rng = self.units, np.random.default_rng(0)
        yield np.repeat([1.0, 0.0], [len(own), len(other)])[None]
        groups = np.repeat([1.0, 0.0], [own.max() + 1, other.max() + 1])
        for _ in range(_SHUFFLES // _SHUFFLES_AT_ONCE):
            if self.is_paired:
                stays = rng.integers(2, size=(_SHUFFLES_AT_ONCE, own.max() + 1))[:, own]
                yield np.hstack([stays, 1 - stays]).astype(float)
            else:
                dealt = rng.permuted(np.tile(groups, (_SHUFFLES_AT_ONCE, 1)), axis=1)
                yield dealt[:, np.concatenate([own, own.max() + 1 + other])]


def mostly_pair_up(first: Dataset, second: Dataset) -> bool:
    return sum(each.id in second for each in first) >= _MOSTLY * min(len(first), len(second))


def draw(first: Dataset, second: Dataset, most: int, fewest_rows: int, paired: bool, in_runs: bool = True) -> Sample:
    """The same every time. If `paired`, only the ids that both have are compared."""
    sides = [[each for each in dataset if each.rows >= fewest_rows] for dataset in (first, second)]
    for dataset, own in zip((first, second), sides, strict=True):
        if not own:
            raise InputError(f"{dataset.path} has no episode of {max(fewest_rows, 1)} rows or more; collect more")
    far = [in_runs and isinstance(each.path, Url) for each in (first, second)]
    ordered, other = sides[far[1]], {each.id for each in sides[not far[1]]}
    shared = [each.id for each in ordered if each.id in other]
    pairs = _some(shared, most, any(far))
    if paired and pairs:
        return Sample(([first[each] for each in pairs], [second[each] for each in pairs]), pairs, True)
    return Sample((_some(sides[0], most, far[0]), _some(sides[1], most, far[1])), pairs, False)


def _some[T](items: list[T], most: int, in_runs: bool) -> list[T]:
    """In their order. Neighbours share a row group, so from a URL they are fetched in a few runs, evenly spread."""
    if len(items) <= most or not in_runs:
        return [items[each] for each in sorted(random.Random(0).sample(range(len(items)), min(len(items), most)))]
    runs = zip(np.array_split(range(len(items)), _RUNS), np.array_split(range(most), _RUNS), strict=True)
    return [items[each] for part, taken in runs for each in part[(len(part) - len(taken)) // 2 :][: len(taken)]]
