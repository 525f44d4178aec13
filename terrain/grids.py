"""Grids that may be too large to keep in a worker's memory, of which a vehicle touches little."""

import math
from collections.abc import Iterator
from typing import Any

from numpy.typing import NDArray

from collect_base.spool import new_zeros, release_pages
from collect_base.types import Floats

_BLOCK_VALUES = 2**18


def new_grid(rows: int, columns: int) -> Floats:
    return new_zeros((rows, columns), float, f"a map of {rows:,} x {columns:,} pixels")


def raised(heights_m: Floats, by_m: float) -> Floats:
    copy_m = new_grid(*heights_m.shape)
    for block in blocks(heights_m, copy_m):
        copy_m[block] = heights_m[block] + by_m
    return copy_m


def blocks(grid: NDArray[Any], *others: NDArray[Any]) -> Iterator[slice]:
    """A few of its rows at a time. In between, it and the others leave the memory, if they are in files."""
    step = _BLOCK_VALUES // math.prod(grid.shape[1:]) + 1
    for first in range(0, len(grid), step):
        yield slice(first, min(first + step, len(grid)))
        release_pages(grid, *others)
