"""The soil's memory: nodes on a square grid, of which only those that have changed are kept.

They are kept in small tiles, which a hash table finds. Kernels work on `nodes`, a cache that wraps round and so always
has room for the vehicle's surroundings.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from collect_base.jit import inline, kernel, subroutine
from collect_base.types import Floats, Integers, Structured
from terrain.nearest import Mesh
from terrain.ruts import RUT_TILE
from terrain.scm.settings import RIGID
from terrain.surface import surface

TILE = RUT_TILE
# A tile's two layers: the soil that has been heaped there less what was dug away, and how far it has been compacted
RAISED, PRESSED = range(2)
# `touch` is its place in the last step's list, if it is in that.
NODE = np.dtype(
    [
        ("key", np.int64),
        ("surface_m", float),
        ("untouched_m", float),
        ("raised_m", np.float32),
        ("pressed_m", np.float32),
        ("soil", np.int32),
        ("touch", np.int32),
    ]
)
_OFFSET, _SHIFT = 2**30, 31
_ROW_BITS = 2**_SHIFT - 1
_SCRAMBLE = 0x9E3779B97F4A7C15 - 2**64


class Grid(NamedTuple):
    """The first `used[0]` of `tiles` and of their `keys` are real. A slot is a tile's key and its number, or zeros.

    `top` is the untouched surface, and `soil_numbers` are those of a `SoilMap`.
    """

    spacing_m: float
    nodes: Structured
    tiles: NDArray[np.float32]
    keys: Integers
    used: Integers
    slots: Integers
    top: Mesh
    soil_numbers: NDArray[np.int8]
    soil_cell_m: tuple[float, float]


@inline
def key_of(i: int, j: int) -> int:
    return (i + _OFFSET) << _SHIFT | (j + _OFFSET)


def places_of(keys: Integers) -> Integers:
    """Each tile's column and row."""
    return np.column_stack([keys >> _SHIFT, keys & _ROW_BITS]) - _OFFSET


@kernel
def tiles_within(keys: Integers, place: complex, reach: float) -> Integers:
    """The numbers of the tiles whose middles are within reach. Both `place` and `reach` count in tiles."""
    is_near = np.empty(len(keys), np.bool_)
    for number, key in enumerate(keys):
        x, y = (key >> _SHIFT) - _OFFSET + 0.5 - place.real, (key & _ROW_BITS) - _OFFSET + 0.5 - place.imag
        is_near[number] = x * x + y * y < reach * reach
    return np.flatnonzero(is_near)


@inline
def node_at(grid: Grid, i: int, j: int) -> Any:
    wrap = len(grid.nodes) - 1
    node = grid.nodes[np.uintp(j & wrap), np.uintp(i & wrap)]
    if node.key != key_of(i, j):
        _fetch(grid, node, i, j)
    return node


@inline
def soil_at(grid: Grid, x_m: float, y_m: float) -> int:
    rows, columns = grid.soil_numbers.shape
    row = min(max(math.floor(y_m / grid.soil_cell_m[1] + rows / 2), 0), rows - 1)
    column = min(max(math.floor(x_m / grid.soil_cell_m[0] + columns / 2), 0), columns - 1)
    return grid.soil_numbers[row, column]


@subroutine
def _fetch(grid: Grid, node: Any, i: int, j: int) -> None:
    x_m, y_m = i * grid.spacing_m, j * grid.spacing_m
    node.key, node.soil, node.touch = key_of(i, j), soil_at(grid, x_m, y_m), 0
    node.untouched_m = surface(grid.top[0], grid.top[1], grid.top[2], x_m, y_m)[0]
    node.raised_m, node.pressed_m = _kept_m(grid, i, j)
    node.surface_m = -math.inf if node.soil == RIGID else node.untouched_m + node.raised_m - node.pressed_m


@inline
def _kept_m(grid: Grid, i: int, j: int) -> tuple[float, float]:
    slot = grid.slots[_slot_of(grid.slots, key_of(i // TILE, j // TILE))]
    if not slot[0]:
        return 0.0, 0.0
    kept_m = grid.tiles[slot[1], j % TILE, i % TILE]
    return float(kept_m[RAISED]), float(kept_m[PRESSED])


@inline
def reshape(grid: Grid, i: int, j: int, raised_m: float, pressed_m: float) -> None:
    """Set a node's two layers."""
    node, key = node_at(grid, i, j), key_of(i // TILE, j // TILE)
    slot = grid.slots[_slot_of(grid.slots, key)]
    if not slot[0]:
        if grid.used[0] == len(grid.tiles):  # only a vehicle that has blown up gets so far at once
            return
        slot[0], slot[1], grid.keys[grid.used[0]] = key, grid.used[0], key
        grid.used[0] += 1
    node.raised_m, node.pressed_m = raised_m, pressed_m
    node.surface_m = node.untouched_m + node.raised_m - node.pressed_m
    kept_m = grid.tiles[slot[1], j % TILE, i % TILE]
    kept_m[RAISED], kept_m[PRESSED] = node.raised_m, node.pressed_m


@inline
def _slot_of(slots: Integers, key: int) -> int:
    """The one that has this key, or the empty one where it belongs."""
    wrap = len(slots) - 1
    slot = (key * _SCRAMBLE) >> 36 & wrap
    while slots[slot, 0] != 0 and slots[slot, 0] != key:
        slot = slot + 1 & wrap
    return slot


@kernel
def fill_slots(slots: Integers, keys: Integers) -> None:
    for tile, key in enumerate(keys):
        slot = _slot_of(slots, key)
        slots[slot, 0], slots[slot, 1] = key, tile


@kernel
def add_changes(grid: Grid, corner_m: complex, step_m: complex, grid_m: Floats) -> None:
    """To heights that `terrain.surface.sample_grid` has found. They are bilinear between the nodes."""
    for row in range(grid_m.shape[0]):
        for column in range(grid_m.shape[1]):
            place = (corner_m + complex(row, column) * step_m) / grid.spacing_m
            first_i, first_j = math.floor(place.real), math.floor(place.imag)
            for i in (first_i, first_i + 1):
                for j in (first_j, first_j + 1):
                    raised_m, pressed_m = _kept_m(grid, i, j)
                    grid_m[row, column] += (
                        (1 - abs(place.real - i)) * (1 - abs(place.imag - j)) * (raised_m - pressed_m)
                    )
