"""The arenas of NeDM's traversal study: hills and craters on rough ground, as 8-bit maps."""

import math
from dataclasses import asdict
from functools import lru_cache
from typing import Annotated, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import Field
from pydantic.dataclasses import dataclass

from collect_base.fields import CHECKED, Count, Seed
from collect_base.types import Floats
from terrain.base import Friction, Ground, Terrain, map_index

SIZE_M, _CELLS = 80.0, 512
CELL_M = SIZE_M / _CELLS
_CENTRES_WITHIN_M, _PLACING_TRIES, _SPACING_WIDTHS = 32.0, 200, 1.2
# By kind: the range of their widths, and of their heights or depths
_SIZES_M = {"hill": ((4.0, 7.0), (2.5, 4.5)), "crater": ((2.0, 4.0), (1.2, 2.5))}
_SMOOTHING_PASSES = 30
_RANGE_STEPS_PER_M = 20


class Landform(NamedTuple):
    """`width_m` is its Gaussian's deviation, and `centre_m` is x + iy."""

    kind: str
    centre_m: complex
    width_m: float


class ArenaMap(NamedTuple):
    """`levels` is the picture, whose top row has the largest y."""

    levels: NDArray[np.uint8]
    height_range_m: tuple[float, float]
    landforms: list[Landform]
    heights_m: Floats


@dataclass(frozen=True, config=CHECKED)
class Arena(Terrain):
    """An arena's number is its seed. Episodes are shared among `map_count` of them, from `number` on."""

    number: Annotated[Seed, Field(lt=2**32)] = 104
    map_count: Count = 1
    friction: Friction = 0.9
    fixed_keys = "number", "map_count"

    def ground(self, episode_id: str) -> Ground:
        index = map_index(episode_id, self.map_count)
        arena, notes = (
            arena_map(self.number + index),
            {"height_map_index": index, "height_map": f"f{self.number + index}"},
        )
        return Ground(arena.heights_m, SIZE_M, SIZE_M, self.friction, 1.0, arena.height_range_m, notes)

    def maps_label(self) -> str:
        return f"f{self.number}" + (f"_to{self.number + self.map_count - 1}" if self.map_count > 1 else "")

    def published_config(self) -> dict[str, Any]:
        return {"type": "rigid_arena", "length_m": SIZE_M, "width_m": SIZE_M, **asdict(self)}


@lru_cache(maxsize=32)
def arena_map(number: int) -> ArenaMap:
    """The draws are in the study's order, so that its pictures come out byte for byte."""
    family = np.random.default_rng(number)
    steepest = math.tan(math.radians(family.uniform(25, 32)))
    roughness_m, blur_m = family.uniform(0.15, 0.28), family.uniform(2, 3)
    kinds = [kind for kind in _SIZES_M for _ in range(family.integers(5, 8))]

    rng = np.random.default_rng(number)
    landforms = _placed(kinds, [rng.uniform(*_SIZES_M[kind][0]) for kind in kinds], rng)
    along_m = (np.arange(_CELLS) + 0.5) * CELL_M - SIZE_M / 2
    heights_m = np.zeros((_CELLS, _CELLS))
    for kind, centre_m, width_m in landforms:
        size_m = min(rng.uniform(*_SIZES_M[kind][1]), 0.95 * math.sqrt(math.e) * width_m * steepest)
        widths = np.abs(np.add.outer(1j * along_m, along_m) - centre_m) / width_m
        bell = np.exp(-np.square(widths) / 2)
        heights_m += size_m * (bell if kind == "hill" else 0.25 * np.exp(-2 * np.square(widths - 1.6)) - bell)
    noise = _blurred(rng.standard_normal(heights_m.shape), blur_m / CELL_M)
    heights_m = _no_steeper_than(heights_m + roughness_m / noise.std() * noise, steepest)

    low_m = math.floor(heights_m.min() * _RANGE_STEPS_PER_M) / _RANGE_STEPS_PER_M
    high_m = math.ceil(heights_m.max() * _RANGE_STEPS_PER_M) / _RANGE_STEPS_PER_M
    levels = np.round((heights_m - low_m) / (high_m - low_m) * 255).astype(np.uint8)
    # The first row becomes the picture's top, which mirrors the world.
    mirrored = [each._replace(centre_m=each.centre_m.conjugate()) for each in landforms]
    return ArenaMap(levels, (low_m, high_m), mirrored, low_m + levels[::-1] / 255 * (high_m - low_m))


def _placed(kinds: list[str], widths_m: list[float], rng: np.random.Generator) -> list[Landform]:
    """Each at the first place that is clear of those before it, or else at the roomiest."""
    placed: list[Landform] = []
    for kind, width_m in zip(kinds, widths_m, strict=True):
        rooms_m: dict[complex, float] = {}
        while len(rooms_m) < _PLACING_TRIES and max(rooms_m.values(), default=-1) < 0:
            place_m = complex(*rng.uniform(-_CENTRES_WITHIN_M, _CENTRES_WITHIN_M, 2))
            gaps_m = (abs(place_m - each.centre_m) - _SPACING_WIDTHS * (width_m + each.width_m) for each in placed)
            rooms_m[place_m] = min(gaps_m, default=0.0)
        placed.append(Landform(kind, max(rooms_m, key=rooms_m.__getitem__), width_m))
    return placed


def _no_steeper_than(heights_m: Floats, steepest: float) -> Floats:
    for _ in range(_SMOOTHING_PASSES):
        slopes = np.hypot(*np.gradient(heights_m, CELL_M))
        if np.quantile(slopes, 0.999) <= steepest and slopes.max() <= 1.2 * steepest:
            break
        shares = np.minimum(_blurred((slopes > 0.98 * steepest).astype(float), 2.0) / 0.05, 1) / 2
        heights_m = heights_m + shares * (_blurred(heights_m, 1 / CELL_M) - heights_m)
    return heights_m


def _blurred(values: Floats, deviation_cells: float) -> Floats:
    from scipy.ndimage import gaussian_filter

    return gaussian_filter(values, deviation_cells, mode="mirror", radius=math.ceil(3 * deviation_cells))
