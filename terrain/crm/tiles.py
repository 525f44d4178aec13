"""Soil that exists only where wheels have come near, in square tiles."""

import copy
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from collect_base.eights import ROW
from terrain.crm.particles import Rows
from terrain.crm.settings import Crm

type Tile = tuple[int, int]

_COLUMNS = 8


class Tiles:
    """`soil` and `walls_m` are the particles and markers of the open tiles, in world coordinates.

    `untouched` makes both for some columns of the lattice.
    """

    def __init__(self, bed: Crm, untouched: Callable[[NDArray[np.int64]], tuple[Rows, Rows]]) -> None:
        self._bed, self._size_m, self._untouched = bed, _COLUMNS * bed.spacing_m, untouched
        self._corner_m = np.array([-bed.length_m, -bed.width_m]) / 2
        self._walls_m: dict[Tile, Rows] = {}
        self._created: set[Tile] = set()
        self._shelved: dict[Tile, list[Rows]] = defaultdict(list)
        self.soil, self.walls_m = np.zeros((0, ROW)), np.zeros((0, 3))

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """Shelved soil never changes, and is most of a long drive's memory. So copies share it."""
        memo.update({id(rows): rows for parts in self._shelved.values() for rows in parts})
        twin = memo[id(self)] = copy.copy(self)
        vars(twin).update(copy.deepcopy(vars(self), memo))
        return twin

    def with_untouched(self, untouched: Callable[[NDArray[np.int64]], tuple[Rows, Rows]]) -> Self:
        twin = copy.copy(self)
        twin._untouched = untouched
        return twin

    def open_around(self, centres_m: Rows, reaches_m: Rows) -> None:
        """Open the tiles that these upright boxes touch, and shelve all others."""
        spans = zip(
            self._tiles_at(centres_m - reaches_m).tolist(), self._tiles_at(centres_m + reaches_m).tolist(), strict=True
        )
        wanted = {(i, j) for low, high in spans for i in range(low[0], high[0] + 1) for j in range(low[1], high[1] + 1)}
        if wanted == self._walls_m.keys():
            return
        parts = [self._shelve_all_but(wanted)]
        for tile in sorted(wanted - self._walls_m.keys()):
            fresh, self._walls_m[tile] = self._untouched(self._columns(tile))
            parts += [*([] if tile in self._created else [fresh]), *self._shelved.pop(tile, [])]
        self._created |= wanted
        self._walls_m = {tile: self._walls_m[tile] for tile in sorted(wanted)}
        self.soil, self.walls_m = np.concatenate(parts), np.concatenate(list(self._walls_m.values()))

    def all_soil(self) -> Iterator[Rows]:
        yield self.soil
        for parts in self._shelved.values():
            yield from parts

    def shelved_within(self, centre_m: Rows, reach_m: float) -> Iterator[Rows]:
        """The soil of the closed tiles that this upright square touches."""
        (left, near), (right, far) = self._tiles_at(np.array([centre_m - reach_m, centre_m + reach_m])).tolist()
        for (i, j), parts in self._shelved.items():
            if left <= i <= right and near <= j <= far:
                yield from parts

    def extent_m(self) -> Rows:
        """The least and the largest x and y of the soil that has been created."""
        created = np.reshape(list(self._created) or [(0, 0)], (-1, 2))
        return self._corner_m + self._size_m * np.array([created.min(axis=0), created.max(axis=0) + 1])

    def touched(self, points_m: Rows) -> NDArray[np.bool_]:
        """Whether the soil has been created at each (x, y)."""
        return np.isin(_codes(self._tiles_at(points_m)), _codes(np.reshape(list(self._created), (-1, 2))))

    def _tiles_at(self, points_m: Rows) -> Rows:
        return np.floor((points_m - self._corner_m + self._bed.spacing_m / 2) / self._size_m).astype(np.int64)

    def _shelve_all_but(self, wanted: Iterable[Tile]) -> Rows:
        """A particle goes to the tile where it is now, which need not exist yet. Returns those that stay."""
        homes = self._tiles_at(self.soil[:, :2])
        codes = _codes(homes)
        first = np.flatnonzero(np.diff(codes, prepend=codes[:1] - 1))  # runs of one tile: far fewer than particles
        kept = np.repeat(np.isin(codes[first], _codes(np.array(list(wanted)))), np.diff(first, append=len(codes)))
        leaving = np.flatnonzero(~kept)
        for code in np.unique(codes[leaving]):
            own = leaving[codes[leaving] == code]
            self._shelved[tuple(homes[own[0]].tolist())].append(self.soil[own])
        return self.soil.compress(kept, axis=0)

    def _columns(self, tile: Tile) -> NDArray[np.int64]:
        j, i = np.indices((_COLUMNS, _COLUMNS)).reshape(2, -1)
        return np.column_stack([i, j]) + np.multiply(tile, _COLUMNS)


def _codes(tiles: Rows) -> Rows:
    return tiles[:, 0] * 2**32 + tiles[:, 1]
