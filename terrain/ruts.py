"""How soil differs from its untouched surface, at one moment, for what looks at it."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from collect_base.types import Integers

RUT_TILE = 8
# Of tiles, on each side of the ruts
_MARGIN = 2


class Ruts(NamedTuple):
    """The change of height is bilinear between nodes. `tiles_m[numbers[j, i]]` has a square of them, by y and x.

    Tile 0 is level, and stands for those beside the ruts. Further away the number is -1.
    """

    spacing_m: float
    corner_m: tuple[float, float]
    numbers: NDArray[np.int32]
    tiles_m: NDArray[np.float32]
    highest_m: float


NO_RUTS = Ruts(1.0, (0.0, 0.0), np.zeros((0, 0), np.int32), np.zeros((0, RUT_TILE, RUT_TILE), np.float32), 0.0)


def ruts_of_tiles(spacing_m: float, origin_m: complex, places: Integers, tiles_m: NDArray[Any]) -> Ruts:
    """`places` has each tile's column and row, counted from the node at `origin_m`."""
    if not len(places):
        return NO_RUTS
    first = places.min(axis=0) - _MARGIN
    i, j = (places - first).T
    numbers = np.full((j.max() + 1 + _MARGIN, i.max() + 1 + _MARGIN), -1, np.int32)
    for right, up in np.ndindex(2 * _MARGIN + 1, 2 * _MARGIN + 1):
        numbers[j + up - _MARGIN, i + right - _MARGIN] = 0
    numbers[j, i] = 1 + np.arange(len(places))
    corner_m = origin_m + RUT_TILE * spacing_m * complex(*first)
    tiles_m = np.concatenate([np.zeros((1, RUT_TILE, RUT_TILE), np.float32), tiles_m], dtype=np.float32)
    return Ruts(float(spacing_m), (corner_m.real, corner_m.imag), numbers, tiles_m, float(tiles_m.max()))


def ruts_of_grid(spacing_m: float, origin_m: complex, change_m: NDArray[Any]) -> Ruts:
    """`change_m[j, i]` is i nodes along x from `origin_m`, and j along y."""
    even_m = np.pad(change_m, [(0, -each % RUT_TILE) for each in change_m.shape])
    tiles_m = even_m.reshape(len(even_m) // RUT_TILE, RUT_TILE, -1, RUT_TILE).swapaxes(1, 2)
    is_changed = tiles_m.any(axis=(2, 3))
    return ruts_of_tiles(spacing_m, origin_m, np.argwhere(is_changed)[:, ::-1], tiles_m[is_changed])
