"""What there is to see around a vehicle: the ground, and the obstacles tile by tile."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from collect_base.types import Floats, Integers, Places, Structured
from scenarios.channels.sight.classes import CLASSES, FOLIAGE
from terrain import Ground
from terrain.obstacles.field import TILE_M, ObstacleField
from terrain.obstacles.solids import Solids, lathed
from terrain.ruts import NO_RUTS, Ruts

# A crown's rings: each one's height as a share of the crown's, and its radius as a share of the widest
_CONIFER = np.array([(0.0, 1.0), (0.3, 0.45), (0.27, 0.78), (0.62, 0.24), (0.58, 0.48)])
_BROADLEAF = np.array([(0.0, 0.45), (0.2, 0.92), (0.45, 1.0), (0.7, 0.8), (0.9, 0.45)])
_CROWN_SIDES, _LOWEST_CROWN_M, _WIDEST_CROWN_M = 7, 3.2, 4.0

# Of scattered obstacles, or None for those that were placed
type Tile = tuple[int, int] | None


class Facets(NamedTuple):
    """`shades` tell one obstacle from the next, and are about 1. `owners` numbers the obstacles and the crowns."""

    corners_m: Floats
    classes: NDArray[np.int16]
    shades: Floats
    owners: Integers


class Scenery(NamedTuple):
    """`soils` is as `ground_classes` takes it. `ruts` gives those within a distance of a place x + iy, as of now."""

    ground: Ground
    soils: NDArray[np.int8] | None = None
    obstacles: ObstacleField | None = None
    ruts: Callable[[complex, float], Ruts] = lambda *_: NO_RUTS

    def tiles_around(self, place_m: complex, within_m: float, ways: Places | None = None) -> list[Tile]:
        """From the nearest on. With `ways`, only those that lie between these directions."""
        if not self.obstacles:
            return []
        reach_m = self.obstacles.reach_m + _WIDEST_CROWN_M
        columns, rows = self.obstacles.tiles(place_m, within_m + reach_m)
        tiles = np.add.outer(columns, 1j * np.array(rows)).ravel()
        apart_m = TILE_M * tiles - place_m
        gaps_m = np.hypot(*(np.abs([apart_m.real, apart_m.imag]) - TILE_M / 2).clip(0))
        is_wanted = gaps_m <= within_m + reach_m
        for inwards in () if ways is None else _inward_normals(ways):
            half_m = TILE_M / 2 * (abs(inwards.real) + abs(inwards.imag))
            is_wanted &= (apart_m / inwards).real >= -half_m - reach_m
        chosen = tiles[is_wanted][np.argsort(gaps_m[is_wanted], kind="stable")]
        return [None, *((int(each.real), int(each.imag)) for each in chosen.tolist())]

    def facets(self, tile: Tile) -> Facets:
        """A tree gets a crown, which nothing feels."""
        assert self.obstacles
        solids = self.obstacles.scattered(*tile) if tile else self.obstacles.placed
        numbers = np.cumsum(solids.facets["before"] == 0) - 1
        shades = (0.8 + 0.4 * _chances(solids.outlines)[0])[numbers]
        own = Facets(solids.facets["corners_m"], solids.facets["touch_class"].astype(np.int16), shades, numbers)
        pairs: Any = zip(own, _crowns(solids), strict=True)
        return Facets._make(map(np.concatenate, pairs)) if tile else own


def _inward_normals(ways: Places) -> list[complex]:
    """Of the wedge that holds these directions. There is none for a camera that looks down."""
    middle = np.exp(1j * np.angle(ways.sum()))
    angles_rad = np.angle(ways / middle)
    if np.ptp(angles_rad) > 3:
        return []
    return [1j * middle * np.exp(1j * angles_rad.min()), -1j * middle * np.exp(1j * angles_rad.max())]


def _chances(outlines: Structured) -> Floats:
    """Three numbers below 1 for each obstacle, from the digits of its yaw."""
    return np.outer([97.0, 1009.0, 7919.0], outlines["yaw_rad"]) % 1


def _crowns(solids: Solids) -> Facets:
    trees = solids.outlines[solids.outlines["class"] == CLASSES.index("tree")]
    trees = trees[trees["height_m"] > 1.5 * _LOWEST_CROWN_M]
    shade, kind, girth = _chances(trees)
    foot_m, top_m = trees["z_m"] - trees["height_m"] / 2, trees["z_m"] + trees["height_m"] / 2 + 0.8
    base_m = foot_m + np.maximum(0.36 * trees["height_m"], _LOWEST_CROWN_M + 2 * trees["width_m"])
    widest_m = ((0.16 + 0.1 * girth) * trees["height_m"]).clip(max=_WIDEST_CROWN_M / 1.25)
    rings = np.where((kind < 0.55)[:, None, None], _CONIFER, _BROADLEAF)[:, :, None]
    angles = 2 * np.pi * (np.arange(_CROWN_SIDES) - np.arange(len(_CONIFER))[:, None] / 2) / _CROWN_SIDES
    ragged = np.sin(np.multiply.outer(1e3 * trees["yaw_rad"], 1 + np.arange(angles.size).reshape(angles.shape)))
    around_m = (
        widest_m[:, None, None]
        * rings[..., 1]
        * (1 + 0.2 * ragged)
        * np.exp(1j * (angles + trees["yaw_rad"][:, None, None]))
    )
    around_m += (trees["x_m"] + 1j * trees["y_m"])[:, None, None]
    heights_m = base_m[:, None, None] + (top_m - base_m)[:, None, None] * (rings[..., 0] - 0.02 * ragged)
    poles_m = np.stack([np.column_stack([trees["x_m"], trees["y_m"], z_m]) for z_m in (base_m, top_m)], axis=1)
    vertices_m, shape = lathed(np.stack([around_m.real, around_m.imag, heights_m], axis=-1), poles_m)
    corners_m = vertices_m[:, shape.faces].reshape(-1, 3, 3)
    numbers = np.arange(len(trees)).repeat(len(shape.faces))
    classes = np.full(len(corners_m), FOLIAGE, np.int16)
    return Facets(corners_m, classes, 0.75 + 0.5 * shade[numbers], len(solids.outlines) + numbers)
