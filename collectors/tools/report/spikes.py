"""Find the columns whose variance sits in a few rows. Normalising by it would squash all the other rows."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from collect_base.types import Floats

FEW_ROWS = 0.001
_MOST_OF_THE_VARIANCE = 0.5


class Spiky(NamedTuple):
    column: str
    share: float
    largest: float


class Spikes:
    """Takes the rows an episode at a time, and keeps only sums and the extremes. `rows` is how many will come."""

    def __init__(self, columns: list[str], rows: int) -> None:
        self._columns, self._few = columns, math.floor(FEW_ROWS * rows)
        self._rows, self._extremes = 0, np.zeros((len(columns), 0))
        self._mean, self._squares = np.zeros(len(columns)), np.zeros(len(columns))

    def add(self, rows: Floats) -> None:
        if not (len(rows) and self._few):
            return
        values = np.ascontiguousarray(rows.T, dtype=float)
        shift, share = values.mean(axis=1) - self._mean, len(rows) / (self._rows + len(rows))
        self._squares += len(rows) * values.var(axis=1) + self._rows * share * shift**2
        self._mean += share * shift
        self._rows += len(rows)
        ordered = np.sort(np.hstack([self._extremes, values]))
        self._extremes = np.delete(ordered, np.s_[self._few : -self._few], axis=1)

    def found(self) -> Iterator[Spiky]:
        """The worst first."""
        if not self._rows:
            return
        squares = np.sort(np.square(self._extremes - self._mean[:, None]))[:, -self._few :]
        shares = squares.sum(axis=1) / np.maximum(self._squares, 1e-12)
        for number in np.argsort(-shares, kind="stable"):
            if shares[number] > _MOST_OF_THE_VARIANCE:
                yield Spiky(self._columns[number], shares[number], np.abs(self._extremes[number]).max())
