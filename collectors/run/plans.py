"""Plans: which episodes each shard holds. They are pure functions of config and seed, and need no PyChrono."""

import dataclasses
import math
import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from collect_base.names import is_ours, name_of, targets_in, trust
from collect_base.types import Json
from collectors.run.distributions import Distribution
from collectors.store.spec import EpisodeSpec, name_in_split, split_of
from drivers import Driver, Recipe

EPISODES_PER_SHARD = 256
# Other kinds of randomness get other streams, so that adding one never changes the manoeuvres.
_DRIVER_STREAM, _START_STREAM, _BRANCH_POINT_STREAM, _BRANCH_STREAM = range(4)
# How far through its parent a branch point is drawn
_BRANCH_SHARES = 0.2, 0.8


def with_start(scenario: Json, start: object) -> Json:
    """A vehicle's start keeps the keys that this one leaves out."""
    own = scenario.get("start")
    return scenario | {"start": own | start if isinstance(own, dict) and isinstance(start, dict) else start}


@dataclass(frozen=True)
class Plan(ABC):
    name: str
    validation_ratio: float
    # Whether its first episodes are a fair sample of all
    DRAWS_ALIKE: ClassVar[bool] = False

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
    start: Mapping[str, Distribution] = dataclasses.field(default_factory=dict)
    # Its scenarios then hold the policy itself, and not only its settings. They cannot be saved.
    keeps_policy: bool = False
    DRAWS_ALIKE = True

    def episode_ids(self, shard: int) -> list[str]:
        return list(map(self.episode_id, self.numbers(shard)))

    def episode_id(self, number: int) -> str:
        return f"{self.name}_{number:06d}"

    def scenarios(self, shard: int) -> Iterator[Json]:
        return map(self.scenario, self.numbers(shard))

    def scenario(self, number: int) -> Json:
        """Of any number, also beyond `episodes`."""
        scenario = self.drawn(self.episode_id(number), number, _DRIVER_STREAM)
        start = {
            key: each.at(self.share(number, _START_STREAM, zlib.crc32(key.encode())))
            for key, each in self.start.items()
        }
        return with_start(scenario, start) if start else scenario

    def drawn(self, name: str, *key: int) -> Json:
        scenario = self.driver.scenario(name, self._seeds(*key))
        if self.keeps_policy and "policy" in scenario.get("driver", {}):
            return scenario | {"driver": scenario["driver"] | {"policy": self.driver}}
        if not is_ours(name_of(type(self.driver))):  # what the user's own driver names is the user's too
            trust(targets_in(scenario))
        return scenario

    def share(self, *key: int) -> float:
        return int(self._seeds(*key).generate_state(1)[0]) / 2**32

    def grown_to(self, episodes: int) -> Self:
        return dataclasses.replace(self, episodes=max(self.episodes, episodes))

    def _seeds(self, *key: int) -> np.random.SeedSequence:
        return np.random.SeedSequence(self.seed, spawn_key=(zlib.crc32(self.stream.encode()), *key))


@dataclass(frozen=True)
class BranchedPlan(Plan):
    """Each of the `parents`, followed by its branches. `timing` has the keys of `Branch` that all of them share."""

    parents: DrawnPlan
    branches: int
    timing: Json
    DRAWS_ALIKE = True

    def shard_sizes(self) -> list[int]:
        return [size * (1 + self.branches) for size in self.parents.shard_sizes()]

    def episode_ids(self, shard: int) -> list[str]:
        return [name for parent in self.parents.episode_ids(shard) for name in (parent, *self._branch_ids(parent))]

    def scenarios(self, shard: int) -> Iterator[Json]:
        for number in self.parents.numbers(shard):
            yield (parent := self.parents.scenario(number))
            (low, high), drawn = _BRANCH_SHARES, self.parents.share(number, _BRANCH_POINT_STREAM)
            point = {"parent": parent["name"], "share": low + (high - low) * drawn, **self.timing}
            for branch, name in enumerate(self._branch_ids(parent["name"])):
                own = self.parents.drawn(name, number, _BRANCH_STREAM, branch)
                own |= {key: parent[key] for key in parent.keys() & {"start"}}
                yield (
                    parent
                    | {key: own[key] for key in ("name", "family") if key in own}
                    | {"branch": point | {"scenario": own}}
                )

    def grown_to(self, episodes: int) -> Self:
        return dataclasses.replace(self, parents=self.parents.grown_to(episodes // (1 + self.branches)))

    def _branch_ids(self, parent: str) -> list[str]:
        split = split_of(parent, self.validation_ratio)
        return [name_in_split(f"{parent}_b{branch}", split, self.validation_ratio) for branch in range(self.branches)]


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
        for number, scenario in enumerate(self.recipe.scenarios(shard, self.seed)):
            split = self.recipe.episode_split(shard, number, self.seed)
            name = name_in_split(scenario["name"], split, self.validation_ratio) if split else scenario["name"]
            yield scenario | {"name": name}

    def dataset_name(self, shard: int) -> str:
        return self.recipe.dataset_name(shard, self.seed)

    def config_sections(self, shard: int) -> Json:
        return {"scenario_generator": self.recipe.generator(shard, self.seed)}

    def index_order(self, shard: int) -> list[str]:
        episode_ids = self.episode_ids(shard)
        return sorted(episode_ids) if self.recipe.index_by_id else episode_ids
