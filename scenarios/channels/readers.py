"""A sensor reads an episode's rows stretch by stretch, and gives the same however they are cut."""

import copy
from collections.abc import Iterable
from typing import Protocol, Self

import numpy as np

from collect_base.fields import Number
from collect_base.types import Columns, Floats

Mount = tuple[Number, Number, Number]


class Reader(Protocol):
    """It replaces its attributes and never alters them in place, so that a shallow copy is a snapshot."""

    def read(self, columns: Columns) -> Columns:
        """Its columns for the next one or more rows."""


class Readers:
    """An episode's sensors. `latest` has their columns for the last stretch that they read."""

    def __init__(self, readers: Iterable[Reader] = ()) -> None:
        self._readers = list(readers)
        self.latest: Columns = {}

    def __bool__(self) -> bool:
        return bool(self._readers)

    def read(self, columns: Columns) -> Columns:
        with np.errstate(all="ignore"):  # rows that have blown up are cut off later
            self.latest = {name: each for reader in self._readers for name, each in reader.read(columns).items()}
        return self.latest

    def copy(self) -> Self:
        twin = copy.copy(self)
        twin._readers = list(map(copy.copy, self._readers))
        return twin


def components(pattern: str, vectors: Floats) -> Columns:
    return {pattern.format(axis): vectors[:, k] for k, axis in enumerate("xyz")}


def running_sum(so_far: Floats, values: Floats) -> Floats:
    return np.concatenate([so_far[None], values]).cumsum(axis=0)[1:]
