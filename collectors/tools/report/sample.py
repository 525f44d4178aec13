"""What a report looks at: which episodes, which columns, and the ground under them."""

import random
from typing import NamedTuple

import pyarrow as pa

from collectors.errors import InputError
from collectors.read.dataset import Dataset, Episode
from collectors.run.components import build
from collectors.tools.cache.presets import PRESETS, natural_preset
from terrain import Ground

_MOST_EPISODES = 200
_MOST_STATES = 8


class Channels(NamedTuple):
    """`path` is an x and a y column, or empty."""

    action: list[str]
    state: list[str]
    path: list[str]

    @property
    def all(self) -> list[str]:
        return [*self.action, *self.state]


def choose_channels(schema: pa.Schema) -> Channels:
    """Those of the scene's cache, or for an unknown scene its first columns."""
    floats = [field.name for field in schema if pa.types.is_floating(field.type) and field.name != "time_s"]
    preset = PRESETS[natural_preset(floats)]
    action = [name for name in floats if name in preset.action or name.startswith(("driver_", "action_"))]
    known = set(preset.state) <= set(floats)
    state = preset.state if known else [name for name in floats if name not in action][:_MOST_STATES]
    path = next(
        (
            pair
            for pair in (["pos_x_m", "pos_y_m"], ["ee_x", "ee_y"], ["tip_x_m", "tip_y_m"])
            if set(pair) <= set(floats)
        ),
        [],
    )
    return Channels(action, state, path)


def draw_sample(episodes: list[Episode]) -> list[Episode]:
    """The same ones every time, in their stored order."""
    chosen = random.Random(0).sample(range(len(episodes)), min(len(episodes), _MOST_EPISODES))
    return [episodes[number] for number in sorted(chosen)]


def ground_of(dataset: Dataset, episode: Episode) -> Ground | None:
    if spec := episode.metadata.get("spec"):
        try:
            return build(spec["scene"], "scene", dataset.path).ground(episode.id)
        except InputError:  # its classes are not installed here, which costs only the backdrop
            return None
    return None
