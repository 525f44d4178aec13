"""Plans: which episodes each shard holds. They are pure functions of config and seed, and need no PyChrono."""

import dataclasses
import itertools
import math
import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from collect_base.types import Json
from collectors.store.spec import EpisodeSpec, split_of
from drivers import Driver, Recipe

EPISODES_PER_SHARD = 256
# Other kinds of randomness get other streams, so that adding one never changes the manoeuvres.
_DRIVER_STREAM = 0


@dataclass(frozen=True)
class Plan(ABC):
    name: str
    validation_ratio: float

    @abstractmethod
    def shard_sizes(self) -> list[int]: ...

    @abstractmethod
    def scenarios(self, shard: int) -> Iterator[Json]: ...

    def episode_ids(self, shard: int) -> list[str]:
        return [scenario["name"] for scenario in self.scenarios(shard)]

    def specs(self, shard: int) -> Iterator[EpisodeSpec]:
        for scenario in self.scenarios(shard):
            yield EpisodeSpec(scenario["name"], split_of(scenario["name"], self.validation_ratio), shard, scenario)

    def grown_to(self, episodes: int) -> Self:
        """The plan with at least this many episodes, where it can grow. Each shard starts as it did."""
        return self

    def dataset_name(self, shard: int) -> str:
        return f"{self.name}_s{shard:03d}"

    def config_sections(self, shard: int) -> Json:
        """What else the shard's resolved config says about the plan."""
        return {}

    def index_order(self, shard: int) -> list[str]:
        return self.episode_ids(shard)


@dataclass(frozen=True)
class _Numbered(Plan):
    """An episode's shard follows from its number alone, so that a plan can grow without moving any."""

    episodes: int
    shards: int | None

    def numbers(self, shard: int) -> range:
        if self.shards:
            return range(shard, self.episodes, self.shards)
        return range(self.episodes)[shard * EPISODES_PER_SHARD : (shard + 1) * EPISODES_PER_SHARD]

    def shard_sizes(self) -> list[int]:
        return [
            len(self.numbers(shard)) for shard in range(self.shards or math.ceil(self.episodes / EPISODES_PER_SHARD))
        ]


@dataclass(frozen=True)
class DrawnPlan(_Numbered):
    """`stream` names the scene, terrain and driver: the same seed on other ground must not repeat the manoeuvres,
    or a merged release would have near copies of its train episodes in val.
    """

    driver: Driver
    seed: int
    stream: str

    def episode_ids(self, shard: int) -> list[str]:
        return [f"{self.name}_{number:06d}" for number in self.numbers(shard)]

    def scenarios(self, shard: int) -> Iterator[Json]:
        for number, episode_id in zip(self.numbers(shard), self.episode_ids(shard), strict=True):
            key = zlib.crc32(self.stream.encode()), number, _DRIVER_STREAM
            yield self.driver.scenario(episode_id, np.random.SeedSequence(self.seed, spawn_key=key))

    def grown_to(self, episodes: int) -> Self:
        return dataclasses.replace(self, episodes=max(self.episodes, episodes))


@dataclass(frozen=True)
class ListedPlan(_Numbered):
    listed: list[Json]

    def scenarios(self, shard: int) -> Iterator[Json]:
        return (self.listed[number] for number in self.numbers(shard))


@dataclass(frozen=True)
class RecipePlan(Plan):
    recipe: Recipe
    seed: int | None

    def shard_sizes(self) -> list[int]:
        return self.recipe.shard_sizes()

    def scenarios(self, shard: int) -> Iterator[Json]:
        split = self.recipe.split(shard)
        for scenario in self.recipe.scenarios(shard, self.seed):
            # A split always follows from the id, so a recipe that fixes it gets the first ending that gives it.
            names = (f"{scenario['name']}_{ending}" for ending in itertools.count())
            fitting = (name for name in names if split_of(name, self.validation_ratio) == split)
            yield scenario | {"name": next(fitting)} if split else scenario

    def dataset_name(self, shard: int) -> str:
        return self.recipe.dataset_name(shard, self.seed)

    def config_sections(self, shard: int) -> Json:
        return {"scenario_generator": self.recipe.generator(shard, self.seed)}

    def index_order(self, shard: int) -> list[str]:
        episode_ids = self.episode_ids(shard)
        return sorted(episode_ids) if self.recipe.index_by_id else episode_ids
