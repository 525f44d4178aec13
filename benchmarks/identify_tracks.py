"""Identify the published M113's band model on runs of Chrono's shoe-by-shoe one, and score it on runs held out.

The runs are episodes of the published plan, and a faster one. Collecting them needs `pychrono.vehicle` and over a
core-hour. A folder that has them is only read.
"""

import argparse
import dataclasses
import json
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import least_squares

from benchmarks.measure import print_header, print_row
from collect_base.types import Floats, Json
from collectors import collect, open_dataset
from collectors.run.collection import Collection
from collectors.run.config import compose
from drivers import TrackedRecipe
from scenarios.vehicles.tracked.parameters import Build
from scenarios.vehicles.tracked.specification import REFERENCE_SKID, VARIANTS, ReferenceSkid
from scenarios.vehicles.tracked.vehicle import TrackedVehicle

# The first and the second of each family, and two that reach the plan's highest speeds
_FITTED, _HELD_OUT = ("00000", "steer_brake_00009", "fast"), ("00001", "steer_brake_00113")
_LONGEST_HELD_OUT_S = 18.0
# Beyond the plan, whose throttle stays under 0.6
_FAST = {
    "name": "fast",
    "duration_s": 10.0,
    "warmup_s": 1.0,
    "driver": {"throttle": {"kind": "constant", "value": 0.8}},
}
# Each column counts by the error that is allowed in it against the reference traces.
_SCALES = {"vel_body_x_mps": 0.15, "vel_body_y_mps": 0.06, "yaw_rate_radps": 0.03}
# So does the heading of a straight run, whose drift is too slow to show in the yaw rate: a third of the usual one.
_DRIFT_RAD = 0.03
_SMOOTHING_ROWS = 25
_CHATTERING = "acc_body_x_mps2", "acc_body_z_mps2", "vel_body_x_mps", "yaw_rate_radps", "left_sprocket_speed_radps"
# For each value, a change that matters about as much as the others, and its least
_OF_VARIANT = {
    "rolling_resistance": (0.003, 0.0),
    "rolling_resistance_nspm": (100.0, 0.0),
    "rolling_resistance_ns2pm2": (30.0, 0.0),
    "left_excess": (0.05, -1.0),
    "brake_slip_radps": (0.5, 0.0),
    "onset_s": (2.0, 0.0),
}
_OF_SKID = {"turning_resistance_nms": (3000.0, 0.0), "lag_along_s": (0.005, 1e-3), "lag_across_s": (0.005, 1e-3)}
_STEPS, _LEAST = np.array([*_OF_VARIANT.values(), *_OF_SKID.values()]).T


class Run(NamedTuple):
    scenario: Json
    rows: dict[str, Floats]

    @property
    def is_straight(self) -> bool:
        return not self.rows["driver_steering"].any()


def chosen_scenarios() -> dict[str, Json]:
    recipe = TrackedRecipe()
    planned = {each["name"]: each for shard in range(recipe.shards) for each in recipe.scenarios(shard, None)}
    planned["fast"] = _FAST
    return {name: each for name, each in planned.items() if name.endswith(_FITTED)} | {
        name: each | {"duration_s": min(each["duration_s"], _LONGEST_HELD_OUT_S)}
        for name, each in planned.items()
        if name.endswith(_HELD_OUT)
    }


def runs_in(folder: Path) -> list[Run]:
    chosen = chosen_scenarios()
    if not folder.exists():
        (file := folder.with_suffix(".json")).write_text(json.dumps({"scenarios": list(chosen.values())}))
        collect("m113", "engine=chrono_vehicle", scenario_file=str(file), out=str(folder))
    columns = list({*_SCALES, *_CHATTERING, "pos_x_m", "pos_y_m", "yaw_rad", "driver_steering"})
    return [
        Run(chosen[each.id], dict(zip(columns, each.numpy(columns).astype(float).T, strict=True)))
        for each in open_dataset(folder)
    ]


def driven(values: Floats, runs: list[Run]) -> list[Any]:
    variant = VARIANTS["published"]._replace(**dict(zip(_OF_VARIANT, values.tolist(), strict=False)))
    vehicle = TrackedVehicle(Build(True, variant, ReferenceSkid(*values[len(_OF_VARIANT) :].tolist())))
    scene = dataclasses.replace(Collection(compose("m113", ["physics=published"])).scene, vehicle=vehicle)
    return [scene.simulate(run.scenario, lambda _: None).columns for run in runs]


def smoothed(values: Floats) -> Floats:
    return np.convolve(values, np.ones(_SMOOTHING_ROWS) / _SMOOTHING_ROWS, "valid")


def errors(ours: list[Any], runs: list[Run], column: str) -> Floats:
    return np.concatenate([smoothed(rows[column] - run.rows[column]) for rows, run in zip(ours, runs, strict=True)])


def residuals(values: Floats, runs: list[Run]) -> Floats:
    ours = driven(values, runs)
    found = [errors(ours, runs, column) / scale for column, scale in _SCALES.items()]
    found += [
        errors([rows], [run], "yaw_rad") / _DRIFT_RAD for rows, run in zip(ours, runs, strict=True) if run.is_straight
    ]
    return np.concatenate(found)[::_SMOOTHING_ROWS]


def path_share(rows: Any, run: Run) -> float:
    """The largest gap between the paths, over the distance driven."""
    ours, theirs = (each["pos_x_m"] + 1j * each["pos_y_m"] for each in (rows, run.rows))
    return float(np.abs(ours - theirs).max() / max(np.abs(np.diff(theirs[::_SMOOTHING_ROWS])).sum(), 1.0))


def rms(values: Floats) -> float:
    return float(np.sqrt(np.mean(np.square(values))))


def print_scores(values: Floats, groups: dict[str, list[Run]]) -> None:
    print_header("runs", "number", "fastest (m/s)", *(f"{column}: RMS error, RMS" for column in _SCALES), "median path")
    for name, runs in groups.items():
        ours, theirs = driven(values, runs), {key: np.concatenate([run.rows[key] for run in runs]) for key in _SCALES}
        cells = (f"{rms(errors(ours, runs, key)):.3f}, {rms(smoothed(theirs[key])):.3f}" for key in _SCALES)
        path = np.median(list(map(path_share, ours, runs)))
        print_row(name, len(runs), f"{smoothed(theirs['vel_body_x_mps']).max():.1f}", *cells, f"{path:.1%}")


def print_drifts(values: Floats, runs: list[Run]) -> None:
    print_header("straight run", "last heading of the shoes (rad)", "of the band")
    straight = [run for run in runs if run.is_straight]
    for rows, run in zip(driven(values, straight), straight, strict=True):
        print_row(run.scenario["name"], f"{run.rows['yaw_rad'][-1]:.2f}", f"{rows['yaw_rad'][-1]:.2f}")


def print_chatter(values: Floats, runs: list[Run]) -> None:
    print_header("RMS about the moving average", "shoes", "band")
    for column in _CHATTERING:
        both, edge = ([run.rows for run in runs], driven(values, runs)), _SMOOTHING_ROWS // 2
        rests = (np.concatenate([rows[column][edge:-edge] - smoothed(rows[column]) for rows in each]) for each in both)
        print_row(column, *(f"{rms(each):.2g}" for each in rests))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the runs are kept")
    parser.add_argument("--fit", action="store_true", help="fit anew; otherwise it scores the values in m113.toml")
    arguments = parser.parse_args()
    runs = runs_in(arguments.folder)
    fitted, held_out = ([run for run in runs if run.scenario["name"].endswith(end)] for end in (_FITTED, _HELD_OUT))
    values = np.array([*(getattr(VARIANTS["published"], key) for key in _OF_VARIANT), *REFERENCE_SKID])
    if arguments.fit:
        found = least_squares(
            lambda steps: residuals(steps * _STEPS, fitted),
            values / _STEPS + 0.1,
            bounds=(_LEAST / _STEPS, np.inf),
            diff_step=0.02,
            ftol=1e-3,
            loss="soft_l1",  # now and then a shoe track jams
        )
        values = found.x * _STEPS
        print(
            *(f"{key} = {value:.3g}" for key, value in zip(_OF_VARIANT | _OF_SKID, values, strict=True)),
            sep="\n",
        )
    print_scores(values, {"fitted": fitted, "held out": held_out})
    print_drifts(values, runs)
    print_chatter(values, runs)


if __name__ == "__main__":
    main()
