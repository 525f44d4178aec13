"""A short episode of every scene, whose recorded actions are all that it was given."""

import io
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pytest
from PIL import Image

from collectors import make_env


class Case(NamedTuple):
    collector: str
    overrides: list[str]
    control_step_s: float

    def env(self, **keys):
        return make_env(self.collector, *self.overrides, **{"control_step_s": self.control_step_s} | keys)


_CHANNELS = "channels=[powertrain,suspension,terrain]"
_VEHICLE = f"{_CHANNELS} terrain=bumpy terrain.map_count=2 randomize=mild sensors=consumer"
_ROCKS = "channels=[contact,terrain] terrain=arena obstacles=rocks obstacles.rocks.per_hectare=2000"
_RUTS = "channels=[contact,terrain] terrain=scm terrain.k_phi=2e5 under=bumpy obstacles=rocks"
_TABLE = "driver=seek driver.settling_frames=3 scene.reward=true sensors=consumer"
_EVERY_STEP = "simulation.step_size_s=0.002 simulation.record_step_s=0.002"
CASES = {
    name: Case(collector, overrides.split(), control_step_s)
    for name, collector, overrides, control_step_s in [
        ("hmmwv", "hmmwv", f"{_VEHICLE} driver=waypoints driver.duration_s=4 driver.warmup_s=0.5", 0.05),
        ("wheeled", "wheeled", f"{_VEHICLE} vehicle=polaris driver.duration_s=4 driver.warmup_s=0.5", 0.05),
        ("rocks", "hmmwv", f"{_ROCKS} driver=waypoints driver.duration_s=5 driver.warmup_s=0 start.speed_mps=4", 0.05),
        ("profile", "hmmwv", f"{_EVERY_STEP} driver=ou driver.duration_s=1 driver.warmup_s=0.2", 0.002),
        ("m113", "m113", f"{_VEHICLE} driver=ou driver.duration_s=3 driver.warmup_s=0.5 start.speed_mps=2", 0.02),
        ("scm", "hmmwv", f"{_RUTS} driver=waypoints driver.duration_s=3 driver.warmup_s=0 start.speed_mps=3", 0.05),
        (
            "soil",
            "hmmwv",
            f"terrain=crm resolution=coarse {_CHANNELS} driver=waypoints driver.duration_s=0.6 driver.warmup_s=0",
            0.05,
        ),
        ("arm", "arm", "driver.max_steps=40 randomize=mild sensors=consumer", 0.02),
        ("tabletop", "tabletop", f"{_TABLE} driver.frames_range=[24,24] cameras.size_px=32", 0.04),
        ("beams", "tabletop", f"{_TABLE} driver.frames_range=[9,9] scene=fea_flashlight cameras=none", 0.04),
    ]
}
every_case = pytest.mark.parametrize(
    "case",
    [
        pytest.param(case, id=name, marks=[pytest.mark.slow] * (name in ("wheeled", "rocks", "scm", "soil", "beams")))
        for name, case in CASES.items()
    ],
)


def observable(table):
    return [field.name for field in table.schema if not pa.types.is_dictionary(field.type)]


def gentle_actions(env, count, seed=0):
    low, high = env.action_space.low, env.action_space.high
    actions = np.random.default_rng(seed).uniform(low, high, (count, len(low)))
    return actions * (0.2, 1, 0.05) if "driver_braking" in env.unwrapped.action_columns else actions


def plain(value):
    """An observation as lists and dicts, which compare exactly."""
    return {key: plain(each) for key, each in value.items()} if isinstance(value, dict) else value.tolist()


def stored(table, name, row):
    """A cell as `plain` gives its observation."""
    kind, value = table.schema.field(name).type, table[name][row].as_py()
    if pa.types.is_struct(kind):
        return np.asarray(Image.open(io.BytesIO(value["bytes"]))).tolist()
    if pa.types.is_list(kind) and pa.types.is_struct(kind.value_type):
        return {field.name: [each[field.name] for each in value] for field in kind.value_type}
    return value
