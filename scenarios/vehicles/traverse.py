"""The designed routes of NeDM's traversal study: groups of twelve, each between one start and one goal."""

import cmath
import hashlib
import itertools
import json
import math
from collections.abc import Iterator
from functools import lru_cache
from typing import Annotated, Literal, NamedTuple

import numpy as np
from pydantic import Field
from pydantic.dataclasses import dataclass

from collect_base.fields import CHECKED, Count, Seed
from collect_base.types import Floats, Json, Places
from drivers.base import Recipe, integer_seed
from terrain.arena import CELL_M, SIZE_M, Landform, arena_map

_PUBLISHED_SEED = 20260912104
_DURATION_S = 120.0
# To the left, and None for the speed that rises from 2 to 6 m/s and falls again
_BOWS_M, _SPEEDS_MPS = (0.0, -4.0, 4.0), (2.0, 4.0, 6.0, None)
_ROUTES = len(_BOWS_M) * len(_SPEEDS_MPS)
_FREE_FAMILIES = "long_traverse", "roughness_transfer"
_PATIENCE, _MOST_ATTEMPTS = 1000, 100_000
_GOALS_WITHIN_M, _OUTLINES_WITHIN_M = 35.0, 36.0
_PAD_M = np.add.outer(np.linspace(-3, 3, 13), 1j * np.linspace(-1.5, 1.5, 7)).ravel()
_OUTLINE_M = np.array([complex(x_m, y_m) for x_m in (-2.7, 2.7) for y_m in (-1.4, 1.4)])


class _Group(NamedTuple):
    family: str
    start_m: complex
    goal_m: complex

    @property
    def key(self) -> str:
        return json.dumps(
            np.round([self.start_m.real, self.start_m.imag, self.goal_m.real, self.goal_m.imag], 1).tolist()
        )

    @property
    def is_held_out(self) -> bool:
        """The study halves these into validation and test."""
        return int.from_bytes(hashlib.sha256(self.key.encode()).digest()[:4]) % 100 < 10

    def path_m(self, bow_m: float) -> Places:
        chord_m = self.goal_m - self.start_m
        shares = np.linspace(0, 1, max(33, math.ceil(abs(chord_m) / 0.5) + 1))
        return self.start_m + chord_m * (shares + 1j * bow_m / abs(chord_m) * np.sin(math.pi * shares) ** 2)


@dataclass(frozen=True, config=CHECKED)
class TraverseRecipe(Recipe):
    """`arena` and `arenas` are the terrain's `number` and `map_count`."""

    arena: Seed = 104
    arenas: Literal[1] = 1
    shards: Count = 24
    groups_per_shard: Annotated[Count, Field(le=5000)] = 50

    @property
    def episodes_per_shard(self) -> int:  # type: ignore[override]
        return _ROUTES * self.groups_per_shard

    def episode_split(self, shard: int, number: int, seed: int | None) -> str:
        group = _designer(self.arena, seed).group(shard * self.groups_per_shard + number // _ROUTES)
        return "val" if group.is_held_out else "train"

    def scenarios(self, shard: int, seed: int | None) -> list[Json]:
        numbers = range(shard * self.groups_per_shard, (shard + 1) * self.groups_per_shard)
        designer, prefix = _designer(self.arena, seed), self._prefix(seed)
        return [
            each for number in numbers for each in _scenarios(f"{prefix}_group_{number:04d}", designer.group(number))
        ]

    def dataset_name(self, shard: int, seed: int | None) -> str:
        return f"{self._prefix(seed)}_s{shard:03d}"

    def generator(self, shard: int, seed: int | None) -> Json:
        return {"seed": _seed_of(seed), "first_group": shard * self.groups_per_shard, "groups": self.groups_per_shard}

    def _prefix(self, seed: int | None) -> str:
        return f"f{self.arena}_v2" + ("" if seed is None else f"_seed{seed}")


def _seed_of(seed: int | None) -> int:
    return _PUBLISHED_SEED if seed is None else integer_seed(np.random.SeedSequence(seed, spawn_key=(_PUBLISHED_SEED,)))


def _scenarios(name: str, group: _Group) -> Iterator[Json]:
    start_m = group.start_m
    start = {
        "x_m": round(start_m.real, 4),
        "y_m": round(start_m.imag, 4),
        "yaw_rad": round(cmath.phase(group.goal_m - start_m), 4),
    }
    for number, (bow_m, speed_mps) in enumerate(itertools.product(_BOWS_M, _SPEEDS_MPS)):
        path_m = group.path_m(bow_m)
        along_m = np.append(0, np.abs(np.diff(path_m)).cumsum())
        ramps = (np.subtract.outer(along_m / along_m[-1], (0.12, 0.58)) / 0.25).clip(0, 1)
        speeds_mps = np.minimum(
            speed_mps or 2 + ramps**2 * (3 - 2 * ramps) @ (4, -4), 2 * np.sqrt(along_m[-1] - along_m)
        )
        route = {"waypoints": np.column_stack([path_m.real, path_m.imag, speeds_mps]).round(3).tolist()}
        timing = {"duration_s": _DURATION_S, "warmup_s": 0.0}
        yield {
            "name": f"{name}_route_{number:02d}",
            "family": group.family,
            **timing,
            "start": start,
            "driver": {"route": route},
        }


class _Designer:
    """All groups come from one stream of random numbers, in the study's order. So each needs those before it."""

    def __init__(self, arena: int, seed: int) -> None:
        self._arena, self._rng = arena_map(arena), np.random.default_rng(seed)
        self._layers = self._arena.heights_m, *np.gradient(self._arena.heights_m, CELL_M)
        along_m = np.arange(-34.0, 35.0)
        grid_m = np.add.outer(1j * along_m, along_m).ravel()
        self._level_m: list[complex] = grid_m[self._slopes(grid_m) < math.tan(math.radians(7))].tolist()
        self._basis = np.column_stack([_PAD_M.real, _PAD_M.imag, np.ones(len(_PAD_M))])
        self._fit = np.linalg.pinv(self._basis)
        self._groups: list[_Group] = []
        self._keys: set[str] = set()

    def group(self, number: int) -> _Group:
        while len(self._groups) <= number:
            self._groups.append(group := self._next_group())
            self._keys.add(group.key)
        return self._groups[number]

    def _next_group(self) -> _Group:
        """They take turns at the arena's landforms and at two free traverses."""
        targets: list[Landform | str] = [*self._arena.landforms, *_FREE_FAMILIES]
        cycle, turn = divmod(len(self._groups), len(targets))
        for attempt in range(_MOST_ATTEMPTS):
            start_m = self._level_place_m() + complex(*self._rng.uniform(-0.35, 0.35, 2))
            target = targets[(turn + attempt // _PATIENCE) % len(targets)]
            group = self._free(target, start_m) if isinstance(target, str) else self._past(target, start_m, cycle)
            if not (group and 24 <= abs(group.goal_m - start_m) <= 85 and self._has_a_pad(group)):
                continue
            if group.key not in self._keys and all(_is_drivable(group.path_m(bow_m)) for bow_m in _BOWS_M):
                return group
        raise ValueError("this arena has no room for the study's routes; choose another terrain.number")

    def _level_place_m(self) -> complex:
        return self._level_m[self._rng.integers(len(self._level_m))]

    def _free(self, family: str, start_m: complex) -> _Group | None:
        goal_m = self._level_place_m()
        return _Group(family, start_m, goal_m) if abs(goal_m - start_m) >= 42 else None

    def _past(self, landform: Landform, start_m: complex, cycle: int) -> _Group | None:
        """Over its middle, or along its left or right flank."""
        way_m, widths = landform.centre_m - start_m, (0.0, 0.65, -0.65)[cycle % 3]
        if not 9 <= abs(way_m) <= 36:
            return None
        aim_m = way_m * (1 + 1j * widths * landform.width_m / abs(way_m))
        heading = aim_m / abs(aim_m)
        axes = (start_m.real, heading.real), (start_m.imag, heading.imag)
        room_m = min((math.copysign(_GOALS_WITHIN_M, rate) - from_m) / rate for from_m, rate in axes if rate)
        length_m = min(room_m, abs(aim_m) + self._rng.uniform(10, 23))
        family = landform.kind + ("_cross_slope" if widths else "_entry_cross_exit")
        return _Group(family, start_m, start_m + length_m * heading) if length_m >= abs(aim_m) + 5 else None

    def _has_a_pad(self, group: _Group) -> bool:
        chord_m = group.goal_m - group.start_m
        pad_m = group.start_m + chord_m / abs(chord_m) * _PAD_M
        if self._slopes(pad_m).max() > math.tan(math.radians(12)):
            return False
        heights_m = self._sampled(0, pad_m)
        plane = self._fit @ heights_m
        is_even = np.ptp(heights_m) <= 0.65 and np.abs(heights_m - self._basis @ plane).max() <= 0.2
        return bool(is_even and math.hypot(*plane[:2]) <= math.tan(math.radians(6)))

    def _slopes(self, places_m: Places) -> Floats:
        return np.hypot(self._sampled(1, places_m), self._sampled(2, places_m))

    def _sampled(self, layer: int, places_m: Places) -> Floats:
        """Between the cells' middles, as the study's planner reads its map."""
        from scipy.ndimage import map_coordinates

        cells = (np.array([places_m.imag, places_m.real]) + SIZE_M / 2) / CELL_M - 0.5
        return map_coordinates(self._layers[layer], cells, order=1, mode="nearest")


@lru_cache(maxsize=2)
def _designer(arena: int, seed: int | None) -> _Designer:
    return _Designer(arena, _seed_of(seed))


def _is_drivable(path_m: Places) -> bool:
    steps_m, tangents_m = np.diff(path_m), np.gradient(path_m)
    curvatures_per_m = 2 * np.abs(np.sin(np.angle(steps_m[1:] / steps_m[:-1])) / (path_m[2:] - path_m[:-2]))
    outlines_m = path_m[:, None] + np.outer(tangents_m / np.abs(tangents_m), _OUTLINE_M)
    return bool(curvatures_per_m.max() <= 0.1 and np.abs(outlines_m.view(float)).max() <= _OUTLINES_WITHIN_M)
