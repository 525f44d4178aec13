"""Columns that grow a few rows at a time, and move to temporary files as they get large."""

import copy
import math
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from collect_base.spool import is_large, new_zeros, release_pages
from collect_base.types import Columns

# An array of one row takes many times the memory of its numbers.
_MOST_LOOSE = 256
_ALIGNMENT_BYTES = 64
_WORTH_RELEASING_BYTES = 2**16


class Pile:
    """`types` are those of a row's cells. No part is ever altered, so snapshots and forks can share them."""

    last: Columns

    def __init__(self, types: Mapping[str, np.dtype[Any]], matrix: str) -> None:
        """The column `matrix` is laid out so that each of its own columns is contiguous."""
        self._types, self._matrix = types, matrix
        self._row_bytes = sum(kind.itemsize for kind in types.values() if not kind.hasobject)
        # From the oldest rows to the newest
        self._filed: tuple[Columns, ...] = ()
        self._packed: tuple[Columns, ...] = ()
        self._loose: tuple[Columns, ...] = ()
        self._unfiled_rows = 0

    def add(self, part: Columns) -> None:
        self.last, self._loose = part, (*self._loose, part)
        self._unfiled_rows += len(part[self._matrix])
        if is_large(self._unfiled_rows * self._row_bytes):
            self._keep_only(*self._filed, self._joined(self._packed + self._loose))
        elif len(self._loose) == _MOST_LOOSE:
            self._packed, self._loose = (*self._packed, self._joined(self._loose)), ()

    def whole(self) -> Columns:
        whole = self._joined(self._filed + self._packed + self._loose)
        self._keep_only(whole)  # so that the parts are freed
        return whole

    def snapshot(self) -> Self:
        return copy.copy(self)

    def _keep_only(self, *filed: Columns) -> None:
        self._filed, self._packed, self._loose, self._unfiled_rows = filed, (), (), 0

    def _joined(self, parts: Sequence[Columns]) -> Columns:
        joined, first = self._blank(sum(len(part[self._matrix]) for part in parts)), 0
        for part in parts:
            stop = first + len(part[self._matrix])
            for name, column in joined.items():
                assert len(part[name]) == stop - first, f"{name} has another number of rows"  # one would be broadcast
                column[first:stop] = part[name]
                if part[name].nbytes > _WORTH_RELEASING_BYTES:
                    release_pages(part[name], column)
            first = stop
        return joined

    def _blank(self, rows: int) -> Columns:
        """All its numbers are in one block of memory."""
        offsets, size_bytes = {}, 0
        for name, kind in self._types.items():
            if not kind.hasobject:
                offsets[name] = size_bytes
                size_bytes += math.ceil(rows * kind.itemsize / _ALIGNMENT_BYTES) * _ALIGNMENT_BYTES
        memory = new_zeros((size_bytes,), np.uint8, "the store of a long episode's rows")

        def column(name: str, kind: np.dtype[Any]) -> NDArray[Any]:
            if kind.hasobject:
                return np.empty(rows, object)
            shape = rows, *kind.shape
            return np.ndarray(shape, kind.base, memory, offsets[name], order="F" if name == self._matrix else "C")

        return {name: column(name, kind) for name, kind in self._types.items()}
