"""M113 manoeuvres, drawn episode by episode or as the published plan."""

import functools
import random

import numpy as np
from pydantic.dataclasses import dataclass

from collect_base.fields import CHECKED, NonNegative
from collect_base.types import Json
from drivers.base import Driver, DurationRange, Recipe, integer_seed, python_random
from drivers.templates import Family, check_mix, draw_name, ranges
from drivers.tracked_families import PUBLISHED

_PUBLISHED_SEED = 20260801
_WARMUP_S = 1.0


@dataclass(frozen=True, config=CHECKED)
class TrackedManeuvers(Driver):
    """Each episode draws a family by its weight."""

    families: dict[str, NonNegative]
    warmup_s: NonNegative = _WARMUP_S
    duration_s_range: DurationRange | None = None

    def __post_init__(self) -> None:
        check_mix(self.families, list(self._by_name().values()), self.warmup_s)

    def scenario(self, name: str, seeds: np.random.SeedSequence) -> Json:
        rng = python_random(seeds)
        return self._by_name()[draw_name(self.families, rng)].scenario(name, self.warmup_s, rng)

    def _by_name(self) -> dict[str, Family]:
        duration = ranges(duration_s=self.duration_s_range) if self.duration_s_range else {}
        return {each.name: Family(each.name, each.template, {**each.settings, **duration}) for each, _ in PUBLISHED}


@dataclass(frozen=True, config=CHECKED)
class TrackedRecipe(Recipe):
    """The published plan: one generator for all episodes, a shuffle, and then 36 to a shard."""

    shards = 60
    episodes_per_shard = 36

    def scenarios(self, shard: int, seed: int | None) -> list[Json]:
        return _whole_plan(seed)[shard * self.episodes_per_shard : (shard + 1) * self.episodes_per_shard]

    def dataset_name(self, shard: int, seed: int | None) -> str:
        return "tracked_vehicle_drive_v2" + ("" if seed is None else f"_seed{seed}")

    def generator(self, shard: int, seed: int | None) -> Json:
        families = [family.described(_prefix(family, seed), count) for family, count in PUBLISHED]
        plan_seed = _plan_seed(seed)
        return {"seed": plan_seed, "shuffle_seed": plan_seed + 1, "warmup_s": _WARMUP_S, "families": families}


def _plan_seed(seed: int | None) -> int:
    return _PUBLISHED_SEED if seed is None else integer_seed(np.random.SeedSequence(seed, spawn_key=(_PUBLISHED_SEED,)))


def _prefix(family: Family, seed: int | None) -> str:
    return family.name if seed is None else f"seed{seed}_{family.name}"


@functools.lru_cache(maxsize=1)
def _whole_plan(seed: int | None) -> list[Json]:
    rng = random.Random(_plan_seed(seed))
    scenarios = [
        family.scenario(f"{_prefix(family, seed)}_{index:05d}", _WARMUP_S, rng)
        for family, count in PUBLISHED
        for index in range(count)
    ]
    random.Random(_plan_seed(seed) + 1).shuffle(scenarios)
    return scenarios
