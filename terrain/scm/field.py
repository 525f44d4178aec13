"""One episode's soil: the memory that its kernels get, its snapshots and its map."""

import math
import os
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from collect_base.spool import new_zeros, release_pages
from collect_base.types import Floats, Integers, Structured
from terrain.base import Ground
from terrain.grids import blocks
from terrain.ruts import Ruts, ruts_of_tiles
from terrain.scm.grid import NODE, PRESSED, RAISED, TILE, Grid, add_changes, fill_slots, places_of, tiles_within
from terrain.scm.law import SOIL, SPOIL, TALLY, TOUCH, Bed
from terrain.scm.moving import recall_touches
from terrain.scm.settings import Scm, SoilMap
from terrain.soil import rut_map_file

# All that the largest vehicle touches at once, or changes between two calls of `make_room`, lies in such a square.
_SQUARE_M = 12.8
_MOST_MAP_POINTS = 4096**2


class _Saved(NamedTuple):
    tiles: NDArray[np.float32]
    keys: Integers
    touches: Structured
    spoils: Structured
    tally: Structured


class Field:
    # A fork shares a store that is in a file. So after one, both processes move to their own before they write.
    _forks = 0

    @classmethod
    def count_fork(cls) -> None:
        cls._forks += 1

    def __init__(self, soil: Scm, soils: SoilMap, top: Ground, bodies: int, step_s: float) -> None:
        side = 2 ** math.ceil(math.log2(_SQUARE_M / soil.spacing_m))
        self._top, self._spare_tiles, self._stored_at_fork = top, (side // TILE) ** 2, self._forks
        grid = Grid(
            spacing_m=float(soil.spacing_m),
            nodes=np.zeros((side, side), NODE),
            tiles=np.zeros((0, TILE, TILE, 2), np.float32),
            keys=np.zeros(0, int),
            used=np.zeros(1, int),
            slots=np.zeros((1, 2), int),
            top=top.mesh,
            soil_numbers=soils.numbers,
            soil_cell_m=soils.cell_m,
        )
        values = [tuple(getattr(each, name) for name in SOIL.names or ()) for each in soils.soils]
        touches, tally = np.zeros((2, side**2 // 2), TOUCH), np.zeros(1, TALLY)
        self.bed = Bed(
            grid,
            np.array(values, SOIL),
            touches,
            np.zeros(bodies, SPOIL),
            tally,
            float(step_s),
            soil.pressure == "upright",
        )
        self.make_room()

    def make_room(self) -> None:
        """Grow the store, since kernels cannot allocate. If it is in a file, also let go of its pages."""
        grid = self.bed.grid
        release_pages(grid.tiles)
        if len(grid.tiles) - grid.used[0] < self._spare_tiles or self._stored_at_fork != self._forks:
            self._store(*self._in_use())

    def add_changes(self, corner_m: complex, step_m: complex, grid_m: Floats) -> None:
        add_changes(self.bed.grid, corner_m, step_m, grid_m)

    def ruts(self, place_m: complex, within_m: float) -> Ruts:
        (tiles, keys), spacing_m = self._in_use(), self.bed.grid.spacing_m
        near = tiles_within(keys, complex(place_m) / (TILE * spacing_m), within_m / (TILE * spacing_m) + 1)
        return ruts_of_tiles(spacing_m, 0j, places_of(keys[near]), _changes_m(tiles[near]))

    def snapshot(self) -> _Saved:
        _, _, touches, spoils, tally, *_ = self.bed
        (tiles, keys), touched = self._in_use(), touches[:, : tally["counts"].max()].copy()
        return _Saved(_copied(tiles), keys.copy(), touched, spoils.copy(), tally.copy())

    def restore(self, saved: _Saved) -> None:
        self._store(saved.tiles, saved.keys)
        grid, _, touches, spoils, tally, *_ = self.bed
        touches[:, : saved.touches.shape[1]], spoils[:], tally[:] = saved.touches, saved.spoils, saved.tally
        grid.nodes["key"] = 0
        recall_touches(self.bed)

    def rut_map(self, is_uneven: bool) -> bytes:
        """It is NaN away from the ruts. A map that would be too large has larger cells, each with its lowest node."""
        (tiles, keys), spacing_m = self._in_use(), self.bed.grid.spacing_m
        corners = TILE * places_of(keys)
        first, last = (corners.min(axis=0), corners.max(axis=0) + TILE - 1) if len(keys) else np.zeros((2, 2), int)
        stride = math.ceil(math.sqrt(math.prod((last - first + TILE).tolist()) / _MOST_MAP_POINTS))
        columns, rows = (last - first) // stride + 2
        change_m = np.full((rows, columns), np.nan, np.float32)
        for block in blocks(tiles):
            i, j = (((corners[block, axis, None] - first[axis] + np.arange(TILE)) // stride) for axis in range(2))
            np.fmin.at(change_m, (j[:, :, None], i[:, None]), _changes_m(tiles[block]))
        x_m, y_m = (
            spacing_m * (first[axis] + stride * np.arange(count) + (stride - 1) / 2)
            for axis, count in enumerate((columns, rows))
        )
        return rut_map_file(x_m, y_m, change_m, self._top if is_uneven else None)

    def _in_use(self) -> tuple[NDArray[np.float32], Integers]:
        grid = self.bed.grid
        return grid.tiles[: grid.used[0]], grid.keys[: grid.used[0]]

    def _store(self, tiles: NDArray[np.float32], keys: Integers) -> None:
        """In a new store, with room to grow."""
        used, spare = len(tiles), len(tiles) // 2 + 2 * self._spare_tiles
        slots = np.zeros((2 ** (3 * (used + spare) // 2).bit_length(), 2), int)
        fill_slots(slots, keys)
        tiles, keys = _copied(tiles, spare), np.pad(keys, (0, spare))
        grid = self.bed.grid._replace(tiles=tiles, keys=keys, used=np.array([used]), slots=slots)
        self.bed, self._stored_at_fork = self.bed._replace(grid=grid), self._forks


os.register_at_fork(before=Field.count_fork)


def _changes_m(tiles: NDArray[np.float32]) -> NDArray[np.float32]:
    return tiles[..., RAISED] - tiles[..., PRESSED]


def _copied(tiles: NDArray[np.float32], spare: int = 0) -> NDArray[np.float32]:
    copy = new_zeros((len(tiles) + spare, *tiles.shape[1:]), tiles.dtype, "the store of a long drive's ruts")
    for block in blocks(tiles, copy):
        copy[block] = tiles[block]
    return copy
