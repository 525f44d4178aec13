"""The rows of two datasets, on one clock."""

import math
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from collectors.errors import InputError
from collectors.read.dataset import Dataset
from collectors.read.episode import checked_columns
from collectors.read.sources import record_step_s
from collectors.read.transitions import Singles, finite_numbers

_CLOCKS = "time_s", "sample_index"


class Both:
    """Side 0 is A, and side 1 is B. The finer one is thinned to the other's step."""

    def __init__(self, first: Dataset, second: Dataset, columns: Sequence[str] | None) -> None:
        self.datasets, self.steps_s = (first, second), (record_step_s(first), record_step_s(second))
        self.step_s = max(self.steps_s)
        self.skips = [round(self.step_s / each) for each in self.steps_s]
        if not math.isclose(min(self.steps_s) * max(self.skips), self.step_s, rel_tol=1e-3):
            raise InputError("the rows are {} and {} s apart; make one a multiple of the other".format(*self.steps_s))
        own, other = _numbers(first), _numbers(second)
        self._clock = [name for name in _CLOCKS if name in own and name in other][:1]
        if columns is not None:
            self.names = list(dict.fromkeys(checked_columns(checked_columns(columns, own), other)))
        else:
            self.names = [name for name in own if name in other and name not in (*_CLOCKS, "episode_id")]
        if not self.names:
            raise InputError(f"{first.path} and {second.path} share no column of numbers; compare data of one scene")

    def rows(self, side: int, episode_id: str) -> Singles:
        return finite_numbers(self.datasets[side][episode_id], self.names)[:: self.skips[side]]

    def pair(self, episode_id: str) -> tuple[list[Singles], list[Singles]]:
        """Each side's rows, and those of the moments that both have. A file may hold a stretch of an episode."""
        whole, ticks = [], []
        for dataset, skip in zip(self.datasets, self.skips, strict=True):
            numbers = finite_numbers(dataset[episode_id], [*self.names, *self._clock])
            whole.append(numbers[:, : len(self.names)])
            if "time_s" in self._clock:
                ticks.append(np.rint(numbers[:, -1] / min(self.steps_s)))
            else:
                index = numbers[:, -1].astype(int) if self._clock else np.arange(len(numbers))
                # A thinned file may keep its rows' old numbers.
                ticks.append(index * (max(self.skips) // skip) / max(np.gcd.reduce(np.diff(index)), 1))
        _, *shared = np.intersect1d(ticks[0], ticks[1], return_indices=True)
        return (
            [rows[::skip] for rows, skip in zip(whole, self.skips, strict=True)],
            [rows[chosen] for rows, chosen in zip(whole, shared, strict=True)],
        )


def _numbers(dataset: Dataset) -> list[str]:
    return [each.name for each in dataset.schema if pa.types.is_floating(each.type) or pa.types.is_integer(each.type)]
