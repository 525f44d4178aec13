"""One episode's obstacles. Ground may have no edge, so they are scattered tile by tile, where somebody looks."""

import functools
import hashlib
import itertools
import math
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from collect_base.types import Floats, Places, Structured
from terrain.base import Ground
from terrain.obstacles.settings import Obstacles
from terrain.obstacles.solids import CLASSES, FacetTree, Solids, joined, solids_of, tree_of

OBSTACLES = "obstacles.csv"
TILE_M, _HECTARE_M2 = 32.0, 1e4
_RECORDED_WITHIN_M = 20.0
# Rocks that follow each other lie in the same strip, which keeps the tree's boxes small.
_STRIP_M = 8.0
_HEADROOM_M = 1.0
# Round coordinates lie on edges, where a vertical line would cross both facets.
_OFF_EDGES_M = complex(math.pi, math.e) * 1e-7

# From one point to another, as x + iy
type Way = tuple[complex, complex]


class ObstacleField:
    def __init__(self, obstacles: Obstacles, ground: Ground, episode_id: str, clear_ways: Iterable[Way] = ()) -> None:
        self.obstacles, self._ground, self._clear_ways = obstacles, ground, list(clear_ways)
        self._key = tuple(np.frombuffer(hashlib.sha256(episode_id.encode()).digest(), "<u4").tolist())
        self.placed = joined([each.on(ground, obstacles.friction) for each in obstacles.placed])
        self.scattered, self._tree = functools.lru_cache(64)(self._scatter), functools.lru_cache(4)(self._tree_of)
        self.reach_m = max((each.reach_m for each in obstacles.scatters), default=0.0)
        self._outlines: dict[tuple[int, int], Structured] = {}

    def near(self, place_m: complex, within_m: float) -> FacetTree:
        """With at least all that reach into the square about this place, and always in the same order."""
        return self._tree(*self.tiles(place_m, within_m + self.reach_m))

    def floor_m(self, place_m: complex, ground_m: float) -> float:
        """The lowest surface at this place with room above it: under a roof, but on top of a platform."""
        corners_m = self.near(place_m, 0.0).facets["corners_m"]
        around_m = corners_m[..., 0] + 1j * corners_m[..., 1] - place_m - _OFF_EDGES_M
        weights = (np.roll(around_m, -1, axis=1).conj() * np.roll(around_m, 1, axis=1)).imag
        crossed = (weights > 0).all(axis=1) | (weights < 0).all(axis=1)
        areas = weights[crossed].sum(axis=1)
        heights_m = (weights[crossed] * corners_m[crossed, :, 2]).sum(axis=1) / areas
        floor_m, solids_entered = ground_m, 0
        for height_m, is_top in sorted(zip(heights_m.tolist(), (areas > 0).tolist(), strict=True)):
            if is_top:
                floor_m = max(floor_m, height_m)
            elif solids_entered <= 0 and height_m > floor_m + _HEADROOM_M:
                break
            solids_entered += -1 if is_top else 1
        return floor_m

    def table(self, path_m: Places) -> bytes:
        """As CSV: all that were placed, and those that were scattered near this path."""
        stations_m = np.unique(path_m.round())
        tiles = sorted(
            {tile for each in stations_m for tile in itertools.product(*self.tiles(each, _RECORDED_WITHIN_M))}
        )
        rows = [self.placed.outlines]
        for tile in tiles:
            outlines = self._outlines[tile] if tile in self._outlines else self.scattered(*tile).outlines
            near_m = stations_m[np.abs(stations_m - TILE_M * complex(*tile)) < TILE_M + _RECORDED_WITHIN_M]
            apart_m = np.abs(np.subtract.outer(outlines["x_m"] + 1j * outlines["y_m"], near_m))
            rows.append(outlines[apart_m.min(axis=1, initial=math.inf) <= _RECORDED_WITHIN_M])
        lines = [
            ",".join([CLASSES[kind], *map("{:.3f}".format, sizes)]) for kind, *sizes in np.concatenate(rows).tolist()
        ]
        return "\n".join([",".join(rows[0].dtype.names or ()), *lines, ""]).encode()

    def tiles(self, place_m: complex, within_m: float) -> tuple[range, range]:
        if not self.obstacles.scatters:
            return range(0), range(0)
        columns, rows = (
            range(round((each - within_m) / TILE_M), round((each + within_m) / TILE_M) + 1)
            for each in (place_m.real, place_m.imag)
        )
        return columns, rows

    def _tree_of(self, columns: range, rows: range) -> FacetTree:
        return tree_of(
            joined([self.placed, *itertools.starmap(self.scattered, itertools.product(columns, rows))]).facets
        )

    def _scatter(self, column: int, row: int) -> Solids:
        parts = []
        for scatter in self.obstacles.scatters:
            key = *self._key, CLASSES.index(scatter.CLASS), column % 2**32, row % 2**32
            random = np.random.RandomState(np.random.PCG64(np.random.SeedSequence(self.obstacles.seed, spawn_key=key)))
            count = random.poisson(scatter.per_hectare * TILE_M**2 / _HECTARE_M2)
            x_m, y_m = TILE_M * (random.uniform(-0.5, 0.5, (2, count)) + np.array([[column], [row]]))
            places_m = np.column_stack([x_m, y_m, self._ground.heights_at(x_m, y_m)])[
                np.lexsort([x_m, y_m // _STRIP_M])
            ]
            yaws_rad = random.uniform(-math.pi, math.pi, count)
            vertices_m, shape = scatter.draw(places_m, yaws_rad, self._ground, random)
            kept = self._are_clear(places_m, vertices_m)
            parts.append(solids_of(vertices_m[kept], shape, yaws_rad[kept], scatter.CLASS, self.obstacles.friction))
        solids = joined(parts)
        self._outlines[column, row] = solids.outlines
        return solids

    def _are_clear(self, places_m: Floats, vertices_m: Floats) -> NDArray[np.bool_]:
        middles_m = places_m[:, 0] + 1j * places_m[:, 1]
        reaches_m = np.linalg.norm((vertices_m - places_m[:, None])[..., :2], axis=2).max(axis=1)
        clear = np.ones(len(places_m), bool)
        for from_m, to_m in self._clear_ways:
            shares = ((middles_m - from_m) / (to_m - from_m)).real.clip(0, 1) if to_m != from_m else 0.0
            clear &= np.abs(middles_m - from_m - shares * (to_m - from_m)) > self.obstacles.clear_m + reaches_m
        return clear


def room_m(obstacles: Obstacles, ground: Ground, places_m: Places) -> Floats:
    """How far these points are from the outline of the nearest obstacle that was placed."""
    outlines = joined([each.on(ground, obstacles.friction) for each in obstacles.placed]).outlines
    own_m = np.subtract.outer(places_m, outlines["x_m"] + 1j * outlines["y_m"]) * np.exp(-1j * outlines["yaw_rad"])
    beyond_m = np.abs(own_m.real) - outlines["length_m"] / 2, np.abs(own_m.imag) - outlines["width_m"] / 2
    return np.hypot(*np.maximum(beyond_m, 0)).min(axis=-1, initial=math.inf)
