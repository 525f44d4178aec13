"""Each engine against the Chrono::Vehicle traces: the largest error as a share of its limit, and a plot."""

import argparse
import importlib.util
import sys
import tempfile
from pathlib import Path
from types import ModuleType

import numpy as np
from matplotlib.figure import Figure

from benchmarks.measure import print_header, print_row
from scenarios.multibody.installation import has_vehicle_module

type Rows = dict[str, np.ndarray]

# The groups of traces, under the folder of references
GROUPS = {"corrected": "corrected/hmmwv_*", "hmmwv": "hmmwv/*", "tracked": "tracked/*"}
VARIANTS = {
    "corrected": {
        "core, published joints": ["physics=published"],
        "core": [],
        "core, 2 ms": ["simulation.step_size_s=0.002"],
    },
    "hmmwv": {
        "chrono_vehicle, 2 ms": ["engine=chrono_vehicle"],
        "core, published joints": ["physics=published"],
    },
    "tracked": {
        "chrono_vehicle, 0.5 ms": ["engine=chrono_vehicle"],
        "core": [],
        "core, Coulomb": ["scene.skid=coulomb"],
    },
}
PANELS = {
    "corrected": [
        ("launch_brake", "speed_mps"),
        ("step_steer", "yaw_rate_radps"),
        ("hills_turn", "roll_rad"),
        ("step_steer", "tire_rl_force_wheel_fx_n"),
        ("hills_turn", "tire_fl_force_wheel_fz_n"),
        ("tight_turn_brake", "tire_fr_camber_angle_rad"),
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
    compare, variants = load_compare(arguments.reference), VARIANTS[arguments.vehicle]
    variants = {name: each for name, each in variants.items() if has_vehicle_module() or "chrono_vehicle" not in name}

    traces: dict[str, dict[str, Rows]] = {}
    for group in sorted(arguments.reference.resolve().glob(GROUPS[arguments.vehicle])):
        rules = compare.rules_of(group)  # the same for all of these groups
        traces |= {path.stem: {"reference": compare.read(path)} for path in sorted(group.glob("*.parquet"))}
        for name, overrides in variants.items():
            with tempfile.TemporaryDirectory() as out:
                compare.collect(group, Path(out), overrides)
                for path in Path(out).glob("*/episodes/*.parquet"):
                    traces[path.stem][name] = compare.read(path)

    print_header("trace", *variants)
    for trace, rows in traces.items():
        cells = []
        for name in variants:
            shares = {
                key: error / limit
                for key, (error, limit) in compare.figures(rows[name], rows["reference"], rules).items()
            }
            worst = (
                max(share for key, share in shares.items() if key.startswith("roughness") == rough)
                for rough in (False, True)
            )
            cells.append(" / ".join(f"{share:.2f}" for share in worst))
        print_row(trace, *cells)
    if arguments.plot:
        plot(PANELS[arguments.vehicle], traces, arguments.plot)


if __name__ == "__main__":
    main()
