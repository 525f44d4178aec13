"""The soil solver against closed forms and experiments, and its sensitivity to its own settings."""

import argparse
import base64
import json
import math
import tempfile
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from benchmarks.measure import print_header, print_row
from collectors import collect
from collectors.run.collection import Collection
from collectors.run.config import compose
from collectors.tools.report import figures
from terrain import Crm
from terrain.crm.solver import AXES, CENTRE, WHEEL_ROW
from tests.support import linear, scenario
from tests.terrain import soil_rigs as rigs

_SHARP = {"contact_onset": 0.1}
# Layers, and other settings
_RESOLUTIONS = {
    "80 mm (default)": (4, {}),
    "40 mm": (8, _SHARP),
    "27 mm (fine)": (12, _SHARP),
    "20 mm": (16, _SHARP),
    "16 mm": (20, _SHARP),
}
_SLIPS = 0.1, 0.3, 0.7
_DRIVE = scenario(duration_s=6.0, throttle=linear((0.3, 0), (1, 0.4)), steering=linear((1, 0), (2, 0.2)))
_CHANGES = {
    "default": "",
    "boxes twice as long and wide": "terrain.active_length_m=3 terrain.active_width_m=1.8",
    "half the step": "simulation.step_size_s=0.0005",
    "twice the step": "simulation.step_size_s=0.002",
    "lists rebuilt at every step": "terrain.list_steps=1",
}


def _left_alone(soil: Crm) -> np.ndarray:
    """The moving particles after a second under a wheel that hangs high above them."""
    bed, wheel = rigs.wheel_bed(soil), np.zeros((1, WHEEL_ROW))
    wheel[0, CENTRE], wheel[0, AXES] = (0, 0, 5), np.eye(3).ravel()
    for _ in range(round(1 / bed.step_s)):
        bed.step(wheel)
    return bed.solver.moving


def laboratory(images: Path) -> None:
    figure = Figure((11, 3.3), layout="constrained")
    rest, run_out, repose = figure.subplots(1, 3)
    soil = Crm(depth_m=0.56)
    rows = _left_alone(soil)
    column = rows[np.abs(rows[:, :2]).max(axis=1) < soil.spacing_m]
    print(f"a bed at rest: {1000 * np.abs(rows[:, 3:6]).max():.3f} mm/s")
    depth_m, ratio = soil.surface_m - column[:, 2], soil.poisson_ratio / (1 - soil.poisson_ratio)
    for name, index, share in (("vertical", 8, 1.0), ("horizontal", 6, ratio)):
        [line] = rest.plot(share * soil.density_kgpm3 * rigs.G * depth_m / 1000, depth_m, label=f"{name}, theory")
        rest.plot(-column[:, index] / 1000, depth_m, "o", color=line.get_color())
    rest.set(title="Bed at rest", xlabel="compression (kPa)", ylabel="depth (m)", ylim=(0.65, 0))

    aspects = [0.5, 1, 2, 3]
    run_out.plot(curve := np.linspace(0.3, 3.2, 60), list(map(rigs.lube_run_out, curve)), "k", label="experiments")
    for viscosity in (0.02, 0.1):
        found = [rigs.run_out(rigs.collapse(aspect, artificial_viscosity=viscosity)[0]) for aspect in aspects]
        run_out.plot(aspects, found, "o", label=f"artificial viscosity {viscosity}")
        print(
            f"run-out / experiments at viscosity {viscosity}:",
            np.round(np.divide(found, list(map(rigs.lube_run_out, aspects))), 2),
        )
    run_out.set(title="Column collapse", xlabel="height / radius", ylabel="run-out / radius")

    frictions = [0.3, 0.45, 0.6, 0.8]
    angles_deg = [math.degrees(math.atan(friction)) for friction in frictions]
    repose.plot(angles_deg, angles_deg, "k", label="friction angle")
    found = [rigs.flank_deg(*rigs.pile(friction)) for friction in frictions]
    repose.plot(angles_deg, found, "o", label="pile")
    print("flank - friction angle:", np.round(np.subtract(found, angles_deg), 1))
    repose.set(title="Pile after 5 s", xlabel="friction angle (deg)", ylabel="flank (deg)")
    for axes in figure.axes:
        axes.legend(frameon=False, fontsize=8)
    figure.savefig(images / "soil_laboratory.png", dpi=90)


def wheel(images: Path) -> None:
    figure = Figure((11, 3.3), layout="constrained")
    pull, by_slip, by_spacing = figure.subplots(1, 3)
    print_header("resolution", f"pull (kN) at slips {_SLIPS}", "sinkage (mm)")
    pulls_kn = []
    for name, (layers, settings) in _RESOLUTIONS.items():
        soil = rigs.deep_as_published(0.32 / layers, active_length_m=1.1, active_width_m=0.7, **settings)
        pull_kn, sinkage_mm = np.multiply(
            [rigs.roll_wheel(soil, slip, duration_s=1.2)[:2] for slip in _SLIPS], (1e-3, 1e3)
        ).T
        print_row(name, pull_kn.round(2), sinkage_mm.round(1))
        pull.plot(_SLIPS, pull_kn, "o-", label=name)
        by_slip.plot(_SLIPS, sinkage_mm, "o-")
        pulls_kn += [(1000 * soil.spacing_m, *pull_kn)] * (soil.method == "staggered")
    by_spacing.plot(np.array(pulls_kn)[:, 0], np.array(pulls_kn)[:, 1:], "o-", label=list(map(str, _SLIPS)))
    pull.set(title="Under 6.3 kN", xlabel="slip", ylabel="drawbar pull (kN)")
    by_slip.set(title="Under 6.3 kN", xlabel="slip", ylabel="sinkage (mm)")
    by_spacing.set(
        title="Convergence", xlabel="spacing (mm)", ylabel="drawbar pull (kN)", xlim=(0, None), ylim=(0, None)
    )
    pull.legend(frameon=False, fontsize=8)
    by_spacing.legend(title="slip", frameon=False, fontsize=8)
    figure.savefig(images / "soil_wheel.png", dpi=90)


def sensitivity(_: Path) -> None:
    print_header("change", "mean speed (m/s)", "mean sinkage (mm)")
    for name, overrides in _CHANGES.items():
        episode = Collection(compose("hmmwv", ["terrain=crm", *overrides.split()])).scene.simulate(
            _DRIVE, lambda _: None
        )
        print_row(
            name, f"{episode.columns['speed_mps'].mean():.3f}", f"{1000 * episode.notes['crm_mean_sinkage_m']:.2f}"
        )


def ruts(images: Path) -> None:
    keys = "terrain=crm", "soil=sand", "terrain.rut_map=true"
    with tempfile.TemporaryDirectory() as scratch:
        (file := Path(scratch, "drive.json")).write_text(json.dumps({"scenarios": [_DRIVE]}))
        [episode] = collect("hmmwv", *keys, scenario_file=file, out=Path(scratch, "data"))
        (images / "soil_ruts.png").write_bytes(base64.b64decode(figures.ruts(episode).partition(",")[2]))


def main() -> None:
    parts = {part.__name__: part for part in (laboratory, sensitivity, wheel, ruts)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", choices=list(parts), help="default: all, in about 15 minutes")
    parser.add_argument("--images", type=Path, default=Path("docs/images"))
    arguments = parser.parse_args()
    for name in arguments.parts or parts:
        parts[name](arguments.images)


if __name__ == "__main__":
    main()
