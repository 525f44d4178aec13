"""HMMWV manoeuvres, drawn episode by episode or as the published shards."""

import random
from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field, StrictBool
from pydantic.dataclasses import dataclass

from collect_base.fields import CHECKED, Count, NonNegative
from collect_base.types import Json
from drivers.base import Driver, DurationRange, Recipe, asking_to_suit, integer_seed, python_random, shard_suffix
from drivers.hmmwv_families import FAMILY_NAMES, PUBLISHED_SHARES, Band, family
from drivers.templates import Family, check_mix, draw_name


@dataclass(frozen=True, config=CHECKED)
class HmmwvManeuvers(Driver):
    """Each episode draws a family by its weight and one of `bands`."""

    families: dict[str, NonNegative]
    bands: Annotated[list[Band], Field(min_length=1)]
    warmup_s: NonNegative = 2.5
    duration_s_range: DurationRange | None = None
    suit_vehicle: StrictBool = False

    def __post_init__(self) -> None:
        families = [family(name, band, self.duration_s_range) for name in FAMILY_NAMES for band in self.bands]
        check_mix(self.families, families, self.warmup_s)

    def scenario(self, name: str, seeds: np.random.SeedSequence) -> Json:
        rng = python_random(seeds)
        chosen = draw_name(self.families, rng)
        scenario = family(chosen, rng.choice(self.bands), self.duration_s_range).scenario(name, self.warmup_s, rng)
        return asking_to_suit(scenario) if self.suit_vehicle else scenario


@dataclass(frozen=True, config=CHECKED)
class HmmwvRecipe(Recipe):
    """The published plan: one generator per shard, the speed bands in turn, and a final shuffle."""

    name: str
    id_prefix: str
    published_seed: int
    shards: Count
    episodes_per_shard: Count
    warmup_s: NonNegative = 2.5
    index_by_id: ClassVar[bool] = True
    _BANDS: ClassVar[tuple[Band, ...]] = "low", "medium", "fast", "mixed"

    def scenarios(self, shard: int, seed: int | None) -> list[Json]:
        shard_seed = self._shard_seed(shard, seed)
        rng = random.Random(shard_seed)
        scenarios = [
            each.scenario(f"{self._prefix(each, shard, seed)}_{index:05d}", self.warmup_s, rng)
            for each, count in self._families(shard)
            for index in range(count)
        ]
        random.Random(shard_seed + 1).shuffle(scenarios)
        return scenarios

    def dataset_name(self, shard: int, seed: int | None) -> str:
        return self.name + self._suffix(shard, seed)

    def generator(self, shard: int, seed: int | None) -> Json:
        shard_seed = self._shard_seed(shard, seed)
        families = [each.described(self._prefix(each, shard, seed), count) for each, count in self._families(shard)]
        return {
            "seed": shard_seed,
            "shuffle_seed": shard_seed + 1,
            "warmup_s": self.warmup_s,
            "speed_band": self._band(shard),
            "families": families,
        }

    def _shard_seed(self, shard: int, seed: int | None) -> int:
        if seed is None:
            return self.published_seed + 17 * shard
        return integer_seed(np.random.SeedSequence(seed, spawn_key=(self.published_seed, shard)))

    def _prefix(self, of: Family, shard: int, seed: int | None) -> str:
        return f"{self.id_prefix}{self._suffix(shard, seed)}_{of.name}"

    def _families(self, shard: int) -> list[tuple[Family, int]]:
        counts = [int(self.episodes_per_shard * share) for share in PUBLISHED_SHARES.values()]
        counts[-1] += self.episodes_per_shard - sum(counts)
        return [
            (family(name, self._band(shard)), count)
            for name, count in zip(PUBLISHED_SHARES, counts, strict=True)
            if count
        ]

    def _band(self, shard: int) -> Band:
        return self._BANDS[shard % len(self._BANDS)]

    def _suffix(self, shard: int, seed: int | None) -> str:
        return shard_suffix(shard, seed)


@dataclass(frozen=True, config=CHECKED)
class HmmwvSoilRecipe(HmmwvRecipe):
    """The published soil plan: shorter episodes, in one shard that its names do not mention."""

    _BANDS: ClassVar[tuple[Band, ...]] = ("crm_mixed",)

    def _suffix(self, shard: int, seed: int | None) -> str:
        return shard_suffix(shard, seed).removesuffix("_s000")
