"""Bekker-Wong soil against measured wheels and against SPH soil, and its speed and memory."""

import argparse
import base64
import itertools
import json
import statistics
import tempfile
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed

from benchmarks.measure import command_cost, empty_kernel_cache, print_header, print_row
from benchmarks.speed import measured
from collect_base.types import Floats, Json
from collectors import collect, simulate
from collectors.run.collection import Collection
from collectors.run.config import compose
from collectors.tools.report import figures
from terrain import Scm
from terrain.crm import rigs as sph_rigs
from terrain.rigs import WheelTest
from terrain.scm import rigs as scm_rigs
from tests.support import constant, linear, scenario, write_scenarios
from tests.terrain import measured_rigs
from tests.terrain.scm_rigs import CLAYEY, FIRM, PLAIN, SOFT, wongs_wheel

_SOILS = "published", "sand", "gravel", "loam", "clay"
_TURN = scenario(duration_s=5.0, throttle=linear((0.3, 0), (1.3, 0.45)), steering=linear((2, 0), (3, 0.3)))
_FULL_THROTTLE = scenario(duration_s=4.0, throttle=linear((0.2, 0), (0.5, 1)))
_COASTING = scenario(duration_s=2.0) | {"start": {"speed_mps": 12}}
_BRAKING = scenario(duration_s=2.5, braking=linear((0.5, 0), (1, 0.5))) | {"start": {"speed_mps": 8}}
_SLALOM = scenario(
    duration_s=4.0, throttle=constant(0.4), steering=linear((0, 0), (1, 0.5), (2, -0.5), (3, 0.5), (4, 0))
) | {"start": {"speed_mps": 5}}
_DRIVES = {
    "HMMWV, launch into a turn": ("hmmwv", _TURN),
    "HMMWV, coasting from 12 m/s": ("hmmwv", _COASTING),
    "Gator, launch into a turn": ("wheeled vehicle=gator", _TURN),
    "Polaris, launch into a turn": ("wheeled vehicle=polaris", _TURN),
    "HMMWV, full throttle": ("hmmwv", _FULL_THROTTLE),
    "HMMWV, braking from 8 m/s": ("hmmwv", _BRAKING),
    "Patrol, launch into a turn": ("wheeled vehicle=patrol", _TURN),
    "Polaris, slalom from 5 m/s": ("wheeled vehicle=polaris", _SLALOM),
    "Sedan, launch into a turn": ("wheeled vehicle=sedan", _TURN),
    "Patrol, slalom from 5 m/s": ("wheeled vehicle=patrol", _SLALOM),
    "Polaris, full throttle": ("wheeled vehicle=polaris", _FULL_THROTTLE),
    "Gator, full throttle": ("wheeled vehicle=gator", _FULL_THROTTLE),
    "Patrol, full throttle": ("wheeled vehicle=patrol", _FULL_THROTTLE),
    "HMMWV, slalom from 5 m/s": ("hmmwv", _SLALOM),
    "Sedan, slalom from 5 m/s": ("wheeled vehicle=sedan", _SLALOM),
    "Polaris, braking from 8 m/s": ("wheeled vehicle=polaris", _BRAKING),
    "Sedan, full throttle": ("wheeled vehicle=sedan", _FULL_THROTTLE),
    "Gator, slalom from 5 m/s": ("wheeled vehicle=gator", _SLALOM),
    "Patrol, coasting from 12 m/s": ("wheeled vehicle=patrol", _COASTING),
    "Polaris, full throttle up 10°": ("wheeled vehicle=polaris under=slope terrain.under.slope_deg=10", _FULL_THROTTLE),
    "Sedan, braking from 8 m/s": ("wheeled vehicle=sedan", _BRAKING),
}
_CLIMB = _FULL_THROTTLE | {"duration_s": 8.0}
_CLIMBS = {
    "HMMWV up 28°": "hmmwv under=slope terrain.under.slope_deg=28",
    "Patrol up 25°": "wheeled vehicle=patrol under=slope terrain.under.slope_deg=25",
    "Sedan up 12°": "wheeled vehicle=sedan under=slope terrain.under.slope_deg=12",
}
_HOUR = scenario(duration_s=3600.0, throttle=constant(0.9), steering=linear((0, -0.002), (3600, 0.002)))
_LONG_EPISODES = {
    "an hour on `terrain=scm`": ("terrain=scm", _HOUR),
    "the same, with sensors, hidden state and the terrain patch": (
        "terrain=scm sensors=survey channels=[powertrain,suspension,terrain]",
        _HOUR,
    ),
    "12 s on `terrain=crm`": ("terrain=crm", _HOUR | {"duration_s": 12.0}),
}
_MODELS = "terrain=crm", "terrain=scm terrain.rigid_tires=true"
_ON_THE_SPOT = WheelTest(0.0, 3.0, load_n=4000, duration_s=2.5)
_STUCK_MPS = 0.5
_ROUNDS = 3


def closed_form(_: argparse.Namespace) -> None:
    slips = 0.1, 0.3, 0.7
    print_header("pull, against Wong's (as a share of the load)", "m/s", *(f"slip {each}" for each in slips))
    for (name, keys), speed_mps in itertools.product({"firm": FIRM, "soft": SOFT, "clay": CLAYEY}.items(), (0.5, 1.5)):
        soil, cells = Scm(**keys | PLAIN), []
        for test in (WheelTest.at_slip(slip, speed_mps, duration_s=6) for slip in slips):
            ours_n, wongs_n = scm_rigs.roll_wheel(soil, test).pull_n, wongs_wheel(soil, test)[0]
            cells.append(f"{ours_n / wongs_n - 1:+.0%} ({(ours_n - wongs_n) / test.load_n:+.1%})")
        print_row(name, speed_mps, *cells)


def wheels(_: argparse.Namespace) -> None:
    """It needs ../shared/reference/measured."""
    print_header("Ding's wheel", "slip", "pull (N): measured, ours", "sinkage (mm)", "torque (N m)")
    for row, ours in measured_rigs.dings_wheels():
        pairs = (
            (row["pull_n"], ours.pull_n),
            (1e3 * row["sinkage_m"], 1e3 * ours.sinkage_m),
            (row["torque_nm"], ours.torque_nm),
        )
        print_row(row["wheel"], row["slip"], *(f"{theirs:.1f}, {own:.1f}" for theirs, own in pairs))
    print_header("CMU wheel's slip angle (deg)", "measured side force (N)", "ours")
    for row in measured_rigs.cmu_wheels():
        print_row(*(f"{each:.1f}" for each in row))


def agreement(_: argparse.Namespace) -> None:
    print_header("mean speed and sinkage, against SPH soil", *_SOILS)
    _print_rows(_DRIVES, (delayed(_difference)(*each, soil) for each in _DRIVES.values() for soil in _SOILS))


def idle_wheel(_: argparse.Namespace) -> None:
    print_header("a Patrol at full throttle in `published`", "rear wheels' resistance, over their load")
    for model in _MODELS:
        table = simulate("wheeled", "vehicle=patrol", "soil=published", *model.split(), scenario=_FULL_THROTTLE).table
        pull_n, load_n = (
            np.mean([table[f"tire_{wheel}_force_wheel_f{axis}_n"][len(table) // 2 :] for wheel in ("rl", "rr")])
            for axis in "xz"
        )
        print_row(model, f"{-pull_n / load_n:.0%}")


def digging(_: argparse.Namespace) -> None:
    print_header("in SPH soil; in Bekker-Wong soil", *_SOILS)
    print_row("One wheel that spins on the spot: sinkage", *map(_dug, _SOILS))
    _print_rows(_CLIMBS, (delayed(_endings)(vehicle, soil) for vehicle in _CLIMBS.values() for soil in _SOILS))


def _print_rows(names: Iterable[str], runs: Iterable[object]) -> None:
    """There is a run for each soil in each row."""
    cells = Parallel(-1, return_as="generator")(runs)
    for name, row in zip(names, itertools.batched(cells, len(_SOILS)), strict=True):
        print_row(name, *row)


def _difference(vehicle: str, drive: Json, soil: str) -> str:
    sph, scm = (_speed_and_sinkage(f"{vehicle} {model} soil={soil}", drive) for model in _MODELS)
    speed_share, sinkage_share = scm / sph - 1
    speed = f"{speed_share:+.0%}" if sph[0] > _STUCK_MPS else f"{scm[0]:.2f} against {sph[0]:.2f} m/s"
    return f"{speed}, {sinkage_share:+.0%}"


def _dug(soil: str) -> str:
    sph, scm = (Collection(compose("hmmwv", [f"terrain={model}", f"soil={soil}"])).terrain for model in ("crm", "scm"))
    results = sph_rigs.roll_wheel(sph, _ON_THE_SPOT), scm_rigs.roll_wheel(scm, _ON_THE_SPOT)
    return "; ".join(f"{1e3 * each.sinkage_m:.0f} mm" for each in results)


def _endings(vehicle: str, soil: str) -> str:
    """How and when the climb ends early, or else how far it gets."""
    cells = []
    for model in _MODELS:
        table, notes = simulate(*f"{vehicle} {model} soil={soil}".split(), scenario=_CLIMB)
        end_s, way_m = table["time_s"][-1].as_py(), table["pos_x_m"][-1].as_py() - table["pos_x_m"][0].as_py()
        cells.append(
            f"{way_m:.1f} m" if notes["end_reason"] == "time_limit" else f"{notes['end_reason']} {end_s:.1f} s"
        )
    return "; ".join(cells)


def _speed_and_sinkage(command: str, drive: Json) -> Floats:
    table = simulate(*command.split(), "channels=[terrain]", scenario=drive).table
    sinkages_m = [table[name].to_numpy() for name in table.column_names if name.startswith("terrain_sinkage")]
    return np.array([table["speed_mps"].to_numpy().mean(), np.mean(sinkages_m)])


def speed(arguments: argparse.Namespace) -> None:
    print_header("vehicle", "x real time", "share of its speed on flat ground")
    for collector in "hmmwv", "m113":
        pairs = [
            (measured(collector, ["terrain=scm", "episodes=3"]), measured(collector, ["episodes=3"], arguments.release))
            for _ in range(_ROUNDS)
        ]
        factor, share = (
            statistics.median(ours for ours, _ in pairs),
            statistics.median(ours / flat for ours, flat in pairs),
        )
        print_row(collector, f"{factor:.3g}", f"{share:.2f}")


def memory(_: argparse.Namespace) -> None:
    """A first run has an empty kernel cache."""
    print_header("largest process (MB)", "first run", "second run")
    for name, (keys, drive) in _LONG_EPISODES.items():
        with tempfile.TemporaryDirectory() as folder, empty_kernel_cache():
            file = write_scenarios(Path(folder, "drive.json"), drive)
            command = "collectors.hmmwv", "soil=loam", "terrain.rut_map=true", f"scenario_file={file}", *keys.split()
            print_row(name, *(f"{command_cost(*command, f'out={folder}/{run}').peak_mb:.0f}" for run in range(2)))


def ruts(arguments: argparse.Namespace) -> None:
    drive = scenario(
        duration_s=9.0, throttle=linear((0, 0), (0.5, 0.9), (6, 0.9), (6.1, 0)), steering=linear((2, 0), (3, 0.8))
    )
    with tempfile.TemporaryDirectory() as scratch:
        (file := Path(scratch, "drive.json")).write_text(json.dumps({"scenarios": [drive]}))
        [episode] = collect(
            "hmmwv", "terrain=scm", "terrain.rut_map=true", scenario_file=file, out=Path(scratch, "data")
        )
        (arguments.images / "scm_ruts.png").write_bytes(base64.b64decode(figures.ruts(episode).partition(",")[2]))


def main() -> None:
    parts = {part.__name__: part for part in (closed_form, wheels, agreement, idle_wheel, digging, speed, memory, ruts)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", choices=list(parts), help="default: all, in about 45 minutes")
    parser.add_argument("--release", type=Path, help="a checkout of another release, whose flat ground is the baseline")
    parser.add_argument("--images", type=Path, default=Path("docs/images"))
    arguments = parser.parse_args()
    for name in arguments.parts or parts:
        parts[name](arguments)


if __name__ == "__main__":
    main()
