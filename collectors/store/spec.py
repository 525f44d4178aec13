"""An episode's identity."""

import hashlib
import itertools
from dataclasses import dataclass, field

from collect_base.types import Json

SPLITS = ("train", "val")


@dataclass(frozen=True)
class EpisodeSpec:
    """With the dataset's scene settings, the scenario and the settings `drawn` for the episode decide the rows."""

    episode_id: str
    split: str
    shard: int
    scenario: Json
    drawn: Json = field(default_factory=dict)

    @property
    def labels(self) -> dict[str, str]:
        return {
            "episode_id": self.episode_id,
            "scenario_name": self.episode_id,
            "scenario_family": self.scenario.get("family", self.episode_id),
            "split": self.split,
        }


def origin_of(scenario: Json, episode_id: str) -> str:
    """The episode whose map and drawn values this one has. A plugin may use these keys for something else."""
    continuation = scenario.get("branch") or scenario.get("takeover")
    return continuation.get("parent", episode_id) if isinstance(continuation, dict) else episode_id


def split_of(episode_id: str, validation_ratio: float) -> str:
    digest = hashlib.sha1(episode_id.encode(), usedforsecurity=False).hexdigest()
    return "val" if int(digest[:8], 16) / 0xFFFFFFFF < validation_ratio else "train"


def name_in_split(stem: str, split: str, validation_ratio: float) -> str:
    """A split always follows from the id, so an episode that must be in one gets the first ending that gives it."""
    names = (f"{stem}_{ending}" for ending in itertools.count())
    return next(name for name in names if split_of(name, validation_ratio) == split)
