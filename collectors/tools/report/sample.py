"""What a report looks at: which episodes, and which columns."""

import random
from typing import NamedTuple

import pyarrow as pa

from collectors.read.dataset import StoredEpisode
from collectors.tools.cache.presets import PRESETS, natural_preset
from scenarios.hmmwv.columns import TIRES

_MOST_EPISODES = 200
_MOST_STATES = 8
_TIRE_QUANTITIES = (
    *("force_wheel_fz_n", "force_wheel_fx_n", "force_wheel_fy_n", "spindle_omega_radps"),
    *("slip_ratio", "slip_angle_rad", "camber_angle_rad", "deflection_m"),
)


class Channels(NamedTuple):
    """`path` is an x and a y column, or empty. `tires` has each quantity's column for each tire."""

    action: list[str]
    state: list[str]
    path: list[str]
    tires: dict[str, dict[str, str]]

    @property
    def all(self) -> list[str]:
        return [*self.action, *self.state, *(name for each in self.tires.values() for name in each.values())]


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
    tires = {quantity: {tire: f"{tire}_{quantity}" for tire in TIRES} for quantity in _TIRE_QUANTITIES}
    return Channels(
        action, state, path, {name: each for name, each in tires.items() if set(each.values()) <= set(floats)}
    )


def draw_sample(episodes: list[StoredEpisode]) -> list[StoredEpisode]:
    """The same ones every time, in their stored order."""
    chosen = random.Random(0).sample(range(len(episodes)), min(len(episodes), _MOST_EPISODES))
    return [episodes[number] for number in sorted(chosen)]
