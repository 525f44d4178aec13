"""A few rows of each model, which hold it to its version number."""

import json
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from collectors import simulate
from collectors.run.collection import Collection
from collectors.run.config import compose
from tests.support import constant, linear, scenario

_KEPT_ROWS = 8
_FLOOR = 1e-6


class Case(NamedTuple):
    """A value may be off by `tolerance` times the largest of its column."""

    collector: str
    overrides: str
    scenario: dict
    tolerance: float = 1e-4


def _moves(*stretches):
    actions = [action for frames, action in stretches for _ in range(frames)]
    return {"seed": 0, "frames": len(actions), "settling_frames": 2, "actions": actions}


_DRIVE = scenario(
    duration_s=12.0,
    steering=linear((4, 0), (5, 0.15), (7, -0.2)),
    throttle=linear((0, 0.7), (8, 0.7), (8.5, 0)),
    braking=linear((10, 0), (11, 0.3)),
)
_GENTLE = scenario(
    duration_s=6.0,
    steering=linear((2, 0), (3, 0.15)),
    throttle=linear((4, 0.3), (4.5, 0)),
    braking=linear((5, 0), (6, 0.2)),
)
_THERE_AND_BACK = scenario(
    duration_s=8.0,
    steering=constant(0.2),
    pedal=linear((2, 0.8), (2.1, -0.5), (3.9, -0.5), (4, 0.6)),
    reverse=linear((3, 0), (3.1, 1)),
)
_ROCKS = (
    "terrain=arena obstacles=rocks obstacles.rocks.per_hectare=1500 channels=[contact] scene.lock_differentials=true"
)
_OVER_ROCKS = {"duration_s": 5.0, "warmup_s": 0.0, "driver": {"route": {"waypoints": [[-5, -16, 3], [-2, 6, 3]]}}}
_LAUNCH = scenario(duration_s=0.7, throttle=constant(0.8), steering=linear((0, 0), (0.7, 0.5)))
_HILLS = "terrain=bumpy terrain.length_m=250 terrain.width_m=250 scene.payload_kg=200 scene.payload_x_m=-1"
_SLUGGISH = "scene.steering_rate_per_s=0.1 scene.steering_lag_s=0.2 scene.pedal_lag_s=0.3 scene.command_delay_s=0.1"
_ONE_OBJECT = "cameras=none scene.objects=[{kind:%s,x_m:0.0,y_m:0.72}] scene.variation.shift_m=0"
_TOPPLE = _moves((2, [0, 0, -0.5]), (14, [0, -1.5, 0]), (12, [0, 0, -3]))
_PRESS = _moves((3, [0, 0, -3]), (5, [0, -3, 0]), (8, [0, 0, 2]))

MODELS = {
    "wheeled": {
        "corrected": Case("hmmwv", f"{_HILLS} sensors=survey sensors.encoders=null", _DRIVE),
        "published": Case("hmmwv", "physics=published scene.tire_stiffness_scale=0.8", _DRIVE),
        "stock_polaris": Case("wheeled", "physics=published", _GENTLE),
        "sluggish": Case("hmmwv", f"channels=[actuators] {_SLUGGISH}", _DRIVE),
        **{name: Case("wheeled", f"vehicle={name} terrain=bumpy", _GENTLE) for name in ("patrol", "sedan", "polaris")},
        "rocks": Case("hmmwv", _ROCKS, _OVER_ROCKS, 1e-2),
        "gator": Case("wheeled", "vehicle=gator scene.reverse=true", _THERE_AND_BACK),
    },
    "tracked": {
        "corrected": Case(
            "m113", f"{_HILLS} obstacles=rocks obstacles.rocks.per_hectare=3000 obstacles.clear_m=4", _DRIVE
        ),
        "published": Case("m113", "physics=published", _DRIVE),
    },
    "arm": {
        "onto_a_track": Case("arm", "", {"targets": [[-0.6, -0.9, -1.4, 0.3]], "start_q": [-0.6, 0.2, -1.4, 0]}),
    },
    "soil": {
        "staggered": Case("hmmwv", "terrain=crm under=slope terrain.under.slope_deg=5", _LAUNCH, 0.04),
        "chrono": Case("hmmwv", "terrain=crm physics=published", _LAUNCH | {"duration_s": 0.3}, 0.04),
    },
    "scm": {
        "wheels": Case("hmmwv", "terrain=scm under=bumpy", _GENTLE, 1e-2),
        "tracks": Case("m113", "terrain=scm", _GENTLE, 1e-2),
    },
    "tabletop": {
        "topple": Case("tabletop", _ONE_OBJECT % "can", _TOPPLE),
        "press": Case("tabletop", _ONE_OBJECT % "box" + " scene.contact=constraint", _PRESS),
        "beams": Case("tabletop", "cameras=none scene=fea_flashlight", _moves((8, [2, 0, 1])), tolerance=2e-3),
    },
}


def path_of(model):
    return Path(__file__).with_name(f"{model}.json")


def version_of(model):
    """The soil's rows are a wheeled vehicle's, so they change with either model."""
    case = next(iter(MODELS[model].values()))
    scene = Collection(compose(case.collector, case.overrides.split())).scene_settings
    return scene.model_version + (scene.terrain.model_version - 1 if model in ("soil", "scm") else 0)


def rows_of(case):
    """Evenly spaced rows, the last among them. A list of objects gives a column for each of their fields."""
    table = simulate(case.collector, *case.overrides.split(), scenario=case.scenario).table
    table = table.take(np.linspace(0, len(table) - 1, _KEPT_ROWS + 1)[1:].round().astype(int))
    columns = {}
    for field in table.schema:
        if pa.types.is_floating(field.type):
            columns[field.name] = table[field.name].to_numpy()
        elif field.name == "objects":
            objects = table["objects"].combine_chunks().flatten()
            columns |= {f"objects.{part.name}": objects.field(part.name).flatten().to_numpy() for part in objects.type}
        elif field.name == "pairs":
            columns["pairs.peak_force_n"] = [
                sum(each["peak_force_n"] for each in row) for row in table["pairs"].to_pylist()
            ]
    return {name: [float(f"{value:.7g}") for value in values] for name, values in columns.items()}


def changed_columns(golden, rows, tolerance):
    """Each column beyond the tolerance, with its error as a share of what is allowed."""
    shares = dict.fromkeys(golden.keys() ^ rows.keys(), np.inf)
    for name in golden.keys() & rows.keys():
        allowed = _FLOOR + tolerance * np.abs(golden[name]).max()
        same_length = len(rows[name]) == len(golden[name])
        shares[name] = np.abs(np.subtract(rows[name], golden[name])).max() / allowed if same_length else np.inf
    return {name: share for name, share in shares.items() if not share <= 1}


def read(model):
    return json.loads(path_of(model).read_text())


def write(model, version):
    cases = (
        f'"{name}": {{\n' + ",\n".join(f'"{column}": {values}' for column, values in rows_of(case).items()) + "\n}"
        for name, case in MODELS[model].items()
    )
    path_of(model).write_text(f'{{"version": {version}, "cases": {{\n{",\n".join(cases)}\n}}}}\n')
