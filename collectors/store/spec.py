"""An episode's identity."""

import hashlib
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


def split_of(episode_id: str, validation_ratio: float) -> str:
    digest = hashlib.sha1(episode_id.encode(), usedforsecurity=False).hexdigest()
    return "val" if int(digest[:8], 16) / 0xFFFFFFFF < validation_ratio else "train"
