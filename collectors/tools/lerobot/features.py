"""What LeRobot takes of an episode, and its statistics."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from collect_base.types import Json
from collectors.errors import InputError
from collectors.read.episode import StoredEpisode
from scenarios.health.endings import GOAL, SUCCESS

_QUANTILES = 1, 10, 50, 90, 99


class Feature(NamedTuple):
    """`values` has a number or a row for each frame."""

    values: NDArray[Any]
    names: list[str] | None = None

    @property
    def description(self) -> Json:
        return {"dtype": str(self.values.dtype), "shape": [self.values[0].size], "names": self.names}

    @property
    def samples(self) -> NDArray[Any]:
        """For its statistics. A row without names is a scan, whose numbers share theirs."""
        is_scan = self.values.ndim > 1 and not self.names
        return self.values.ravel()[:: len(self.values) | 1] if is_scan else self.values


class Take(NamedTuple):
    """Its frames are these `rows`, and its videos these `views`."""

    robot: str
    fps: int
    rows: range
    views: list[str]
    features: dict[str, Feature]
    task: str


def succeeded(episode: StoredEpisode) -> bool:
    return episode.end_reason in (SUCCESS, GOAL)


def ending_of(episode: StoredEpisode, frames: int, frame_s: float) -> dict[str, Feature]:
    """With a recorded agent's rewards. That of an action goes to the last frame that it held for."""
    is_last = np.arange(frames) == frames - 1
    if "rewards" not in (metadata := episode.metadata):
        return {"next.done": Feature(is_last)}
    held = metadata["spec"]["scenario"]["takeover"]["control_step_s"] / frame_s
    lasts = np.ceil(held * np.arange(1, len(metadata["rewards"]) + 1) - 1e-9).astype(int) - 1
    rewards = np.bincount(lasts.clip(max=frames - 1), np.array(metadata["rewards"], float), frames).astype(np.float32)
    if not np.isfinite(rewards).all():
        raise InputError(f"{episode.id} has an infinite reward, which LeRobot cannot take; record finite ones")
    judged = {"next.reward": Feature(rewards), "next.success": Feature(is_last & succeeded(episode))}
    return {"next.done": Feature(is_last)} | judged


def statistics(rows: NDArray[Any], count: int, shape: Iterable[int] = ()) -> Json:
    """Of each column. `shape` follows the columns' own axis."""
    values = rows.reshape(len(rows), -1).astype(float)
    found = {
        "min": values.min(axis=0),
        "max": values.max(axis=0),
        "mean": values.mean(axis=0),
        "std": values.std(axis=0),
    }
    found |= {
        f"q{each:02d}": row for each, row in zip(_QUANTILES, np.percentile(values, _QUANTILES, axis=0), strict=True)
    }
    return {name: each.reshape(-1, *shape).tolist() for name, each in found.items()} | {"count": [count]}
