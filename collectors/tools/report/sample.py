"""What a report looks at: which episodes, and which columns."""

import random
from typing import NamedTuple

import pyarrow as pa

from collectors.read.episode import StoredEpisode
from collectors.read.fields import PRESETS, natural_preset
from scenarios.vehicles.wheeled.columns import TIRES

_MOST_EPISODES = 200
_MOST_STATES = 8
_VEHICLE_PATH = ["pos_x_m", "pos_y_m"]
_ON_TIRES = "hmmwv", "wheeled"
_PATHS = {
    **dict.fromkeys((*_ON_TIRES, "m113"), _VEHICLE_PATH),
    "arm": ["ee_x", "ee_y"],
    "tabletop": ["tip_x_m", "tip_y_m"],
}
_TIRE_QUANTITIES = (
    *("force_wheel_fz_n", "force_wheel_fx_n", "force_wheel_fy_n", "spindle_omega_radps"),
    *("slip_ratio", "slip_angle_rad", "camber_angle_rad", "deflection_m"),
)


class Plotted(NamedTuple):
    """`path` is an x and a y column, or empty. `tires` has each quantity's column for each tire."""

    action: list[str]
    state: list[str]
    path: list[str]
    tires: dict[str, dict[str, str]]

    @property
    def all(self) -> list[str]:
        return [*self.action, *self.state, *(name for each in self.tires.values() for name in each.values())]


def choose_plotted(kind: str | None, schema: pa.Schema) -> Plotted:
    """Those of the scene's cache, or for a plugin's scene its first columns."""
    if kind not in _PATHS:
        floats = [field.name for field in schema if pa.types.is_floating(field.type) and field.name != "time_s"]
        action = [name for name in floats if name.startswith(("driver_", "action_"))]
        state = [name for name in floats if name not in action][:_MOST_STATES]
        return Plotted(action, state, _VEHICLE_PATH if set(_VEHICLE_PATH) <= set(floats) else [], {})
    preset = PRESETS[natural_preset(kind, schema.names)]
    tires = {quantity: {tire: f"{tire}_{quantity}" for tire in TIRES} for quantity in _TIRE_QUANTITIES}
    hidden = [name for name in ("gear", "engine_speed_radps") if name in schema.names]
    return Plotted(preset.action, preset.state + hidden, _PATHS[kind], tires if kind in _ON_TIRES else {})


def draw_sample(episodes: list[StoredEpisode]) -> list[StoredEpisode]:
    """The same ones every time, in their stored order."""
    chosen = random.Random(0).sample(range(len(episodes)), min(len(episodes), _MOST_EPISODES))
    return [episodes[number] for number in sorted(chosen)]
