"""The two sources of scenarios: drivers draw them one by one, recipes a published shard at a time."""

import random
from abc import ABC, abstractmethod
from typing import Annotated, ClassVar

import numpy as np
from pydantic import AfterValidator, Field

from collect_base.fields import Number, ordered
from collect_base.types import Json

MAX_DURATION_S = 3600.0


Duration = Annotated[Number, Field(gt=0, le=MAX_DURATION_S)]
DurationRange = Annotated[tuple[Duration, Duration], AfterValidator(ordered)]


class Driver(ABC):
    """Draws the scenarios of a plan."""

    @abstractmethod
    def scenario(self, name: str, seeds: np.random.SeedSequence) -> Json:
        """One episode's scenario, as JSON data with this `name`. All randomness must come from `seeds`."""


class Recipe(ABC):
    """A published plan. A `seed` of None asks for the published episodes, any other for a fresh draw."""

    shards: int
    episodes_per_shard: int
    # Whether the published index is sorted by id rather than in plan order.
    index_by_id: ClassVar[bool] = False

    def shard_sizes(self) -> list[int]:
        return [self.episodes_per_shard] * self.shards

    def split(self, shard: int) -> str | None:
        """The split of all the shard's episodes, if the recipe decides it."""
        return None

    def episode_split(self, shard: int, number: int, seed: int | None) -> str | None:
        """That of the shard's episode with this number."""
        return self.split(shard)

    @abstractmethod
    def scenarios(self, shard: int, seed: int | None) -> list[Json]:
        """The shard's scenarios in plan order."""

    @abstractmethod
    def dataset_name(self, shard: int, seed: int | None) -> str:
        """The name in the shard's index."""

    @abstractmethod
    def generator(self, shard: int, seed: int | None) -> Json:
        """The `scenario_generator` section of the shard's resolved config."""


def asking_to_suit(scenario: Json) -> Json:
    """A plan knows nothing of the vehicle, so the scene fits the profiles to it."""
    return scenario | {"driver": scenario["driver"] | {"suit_vehicle": True}}


def integer_seed(seeds: np.random.SeedSequence) -> int:
    """53 bits, so that every JSON reader keeps it exact."""
    return int(seeds.generate_state(1, np.uint64)[0]) >> 11


def python_random(seeds: np.random.SeedSequence) -> random.Random:
    return random.Random(integer_seed(seeds))


def shard_suffix(shard: int, seed: int | None) -> str:
    """For a recipe's names. A fresh draw shows its seed, so that its ids differ from all others."""
    return f"_s{shard:03d}" if seed is None else f"_seed{seed}_s{shard:03d}"
