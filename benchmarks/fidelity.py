"""Each engine against the Chrono::Vehicle traces: the largest error as a share of its limit, and a plot."""

import argparse
import importlib.util
import shutil
import sys
import tempfile
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

from benchmarks.measure import print_header, print_row
from scenarios.multibody.installation import has_vehicle_module, vehicle_data_file

type Rows = dict[str, np.ndarray]


class Variant(NamedTuple):
    """With `before_a_stop`, a trace that ends at rest counts only until Chrono's low-speed tire sets in."""

    overrides: str = ""
    before_a_stop: bool = False


# The groups of traces, under the folder of references
GROUPS = {
    "corrected": ["corrected/hmmwv_flat", "corrected/hmmwv_hills", "corrected/hmmwv_slippery"],
    "hmmwv": ["hmmwv/flat", "hmmwv/hills", "hmmwv/slippery"],
    "wheeled": ["corrected/patrol", "corrected/sedan", "mended/polaris", "mended/gator"],
    "stock": ["stock/polaris", "stock/gator"],
    "tracked": ["tracked/flat"],
}
# The keys that give our model those defects of Chrono's that a key can
INSTANT_SHIFTS = "channels=[powertrain] scene.shift_time_s=0"
AS_TRACED = "scene.drag_area_m2=0 scene.shift_time_s=0 scene.drive_reaction=false"
VARIANTS = {
    "corrected": {
        "instant shifts": Variant(INSTANT_SHIFTS),
        "the default": Variant("channels=[powertrain]"),
        "instant shifts, before a stop": Variant(INSTANT_SHIFTS, before_a_stop=True),
    },
    "hmmwv": {
        "chrono_vehicle, 2 ms": Variant("engine=chrono_vehicle"),
        "physics=published": Variant("physics=published"),
        "the same, before a stop": Variant("physics=published", before_a_stop=True),
    },
    "wheeled": {"as traced": Variant(AS_TRACED), "the default, without drag": Variant("scene.drag_area_m2=0")},
    "stock": {"physics=published": Variant()},
    "tracked": {
        "chrono_vehicle, 0.5 ms": Variant("engine=chrono_vehicle"),
        "physics=published": Variant("physics=published"),
    },
}
_BRISTLE_MPS = 3.0
_SEDAN = "sedan/vehicle/Sedan_Vehicle.json"
PANELS = {
    "corrected": [
        ("launch_brake", "speed_mps"),
        ("step_steer", "yaw_rate_radps"),
        ("hills_turn", "roll_rad"),
        ("hills_turn", "tire_fl_force_wheel_fz_n"),
        ("full_throttle_coast", "acc_body_x_mps2"),
        ("launch_brake", "tire_fl_force_wheel_fy_n"),
    ],
    "tracked": [
        ("coast_down", "speed_mps"),
        ("launch_brake", "speed_mps"),
        ("launch_brake", "pos_z_m"),
        ("steer_light", "yaw_rate_radps"),
        ("steer_firm", "yaw_rate_radps"),
        ("steer_firm", "left_sprocket_speed_radps"),
    ],
}
PANELS["hmmwv"] = PANELS["corrected"]


def load_compare(reference: Path) -> ModuleType:
    spec = importlib.util.spec_from_file_location("compare", reference / "compare.py")
    if not (spec and spec.loader and (reference / "compare.py").is_file()):
        sys.exit(f"error: {reference} has no compare.py; give the folder of reference traces with --reference")
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    return module


def driven(compare: ModuleType, group: Path, overrides: str) -> dict[str, Rows]:
    """Our rows for each of the group's traces."""
    keys = overrides.split()
    with tempfile.TemporaryDirectory() as out, tempfile.TemporaryDirectory() as own:
        if group.name == "sedan" and overrides == AS_TRACED:  # under another name, its body keeps the file's centre
            copy = shutil.copytree(vehicle_data_file(_SEDAN).parents[1], Path(own, "sedan"))
            chassis = copy / "chassis/Sedan_Chassis.json"
            chassis.write_text(chassis.read_text().replace("Sedan", "Traced", 1))
            keys.append(f"vehicle.file={copy.parent / _SEDAN}")
        compare.collect(group, Path(out), keys)
        return {path.stem: compare.read(path) for path in sorted(Path(out).glob("*/episodes/*.parquet"))}


def worst_shares(compare: ModuleType, ours: Rows, trace: Path, before_a_stop: bool = False) -> tuple[float, float]:
    """Of its limit: the largest error in the smoothed columns and the path, and that in row-to-row roughness."""
    theirs = compare.read(trace)
    if before_a_stop and abs(theirs["speed_mps"][-1]) < 0.1:
        count = np.flatnonzero(theirs["speed_mps"] > _BRISTLE_MPS)[-1] + 1
        ours, theirs = ({name: values[:count] for name, values in rows.items()} for rows in (ours, theirs))
    figures = compare.figures(ours, theirs, compare.rules_of(trace.parent))
    smooth, rough = (
        max(error / limit for key, (error, limit) in figures.items() if key.startswith("roughness") == is_rough)
        for is_rough in (False, True)
    )
    return smooth, rough


def in_units(compare: ModuleType, ours: Rows, trace: Path) -> str:
    """The RMS error of the smoothed speed, and the largest gap between the paths, of the distance driven."""
    figures = compare.figures(ours, theirs := compare.read(trace), compare.rules_of(trace.parent))
    speed_mps = figures.get("speed_mps", figures.get("vel_body_x_mps"))[0]
    driven_m = np.hypot(np.diff(theirs["pos_x_m"]), np.diff(theirs["pos_y_m"])).sum()
    return f"{speed_mps:.2f} m/s, {figures['path'][0]:.1f} m of {driven_m:.0f}"


def plot(panels: list[tuple[str, str]], traces: dict[str, dict[str, Rows]], path: Path) -> None:
    """The first two variants, and the reference on top."""
    figure = Figure((13, 6), layout="constrained")
    for axes, (trace, column) in zip(figure.subplots(2, 3).flat, panels, strict=True):
        variants = [name for name in traces[trace] if name != "reference"][:2]
        for name, colour in zip(reversed(variants), ("#1f77d0", "#f0a050"), strict=False):
            order, width = (2, 2.2) if colour == "#1f77d0" else (1, 0.7)
            axes.plot(
                traces[trace][name]["time_s"], traces[trace][name][column], colour, lw=width, label=name, zorder=order
            )
        axes.plot(
            traces[trace]["reference"]["time_s"], traces[trace]["reference"][column], "k", lw=0.6, label="reference"
        )
        axes.set(title=f"{trace}: {column}", xlabel="time (s)")
    figure.axes[0].legend(frameon=False)
    figure.savefig(path, dpi=80)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("vehicle", choices=list(VARIANTS))
    parser.add_argument("--reference", type=Path, default=Path("../shared/reference"))
    parser.add_argument("--plot", type=Path)
    arguments = parser.parse_args()
    if arguments.plot and arguments.vehicle not in PANELS:
        parser.error(f"--plot is for {', '.join(PANELS)}")
    compare, variants = load_compare(arguments.reference), VARIANTS[arguments.vehicle]
    variants = {name: each for name, each in variants.items() if has_vehicle_module() or "chrono_vehicle" not in name}

    in_words = next(name for name in variants if name.startswith(("the default", "physics=published")))
    traces: dict[str, dict[str, Rows]] = {}
    table = []
    for group in (arguments.reference.resolve() / name for name in GROUPS[arguments.vehicle]):
        ours = {name: driven(compare, group, variant.overrides) for name, variant in variants.items()}
        for trace in sorted(group.glob("*.parquet")):
            traces[trace.stem] = {"reference": compare.read(trace)} | {name: ours[name][trace.stem] for name in ours}
            cells = (
                "{:.2f} / {:.2f}".format(*worst_shares(compare, ours[name][trace.stem], trace, variant.before_a_stop))
                for name, variant in variants.items()
            )
            default = ours[in_words][trace.stem]
            table.append([f"{group.name}/{trace.stem}", in_units(compare, default, trace), *cells])

    print_header("trace", f"{in_words}: speed, path", *variants)
    for row in table:
        print_row(*row)
    if arguments.plot:
        plot(PANELS[arguments.vehicle], traces, arguments.plot)


if __name__ == "__main__":
    main()
