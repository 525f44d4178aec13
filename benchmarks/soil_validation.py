"""The soil solver against closed forms and experiments, and its sensitivity to its own settings."""

import argparse
import base64
import dataclasses
import json
import math
import tempfile
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from benchmarks.measure import print_header, print_row
from collect_base.types import Floats
from collectors import collect
from collectors.run.collection import Collection
from collectors.run.config import compose
from collectors.tools.report import figures
from terrain import Crm
from terrain.crm.rigs import roll_wheel
from terrain.crm.solver import AXES, CENTRE, WHEEL_ROW
from terrain.rigs import WheelTest
from tests.support import linear, scenario
from tests.terrain import soil_rigs as rigs

_SOILS = "published", "sand", "clay"
# The last counts as converged.
_RESOLUTIONS = {
    "80 mm, coarse": "resolution=coarse",
    "40 mm, the default": "",
    "27 mm, fine": "resolution=fine",
    "20 mm": "terrain.spacing_m=0.02 terrain.depth_m=0.3 simulation.step_size_s=0.0004",
    "16 mm": "terrain.spacing_m=0.016 terrain.depth_m=0.304 simulation.step_size_s=0.0004",
}
_SLIPS = 0.1, 0.3, 0.7
_DRIVE = scenario(duration_s=4.0, throttle=linear((0.3, 0), (1, 0.4)), steering=linear((1, 0), (2, 0.2)))
_CHANGES = {
    "default": "",
    "boxes twice as long and wide": "terrain.active_length_m=2.4 terrain.active_width_m=1.4",
    "half the step": "simulation.step_size_s=0.0005",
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
    soil = Crm(depth_m=0.6)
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


def _rolled(soil: Crm, slip: float) -> Floats:
    """Pull and sinkage. In coarse soil they depend on where the tire's edges lie between the rows of particles."""
    shares = (0, 1 / 3, 2 / 3) if soil.spacing_m > 0.03 else (0,)
    shifted = (dataclasses.replace(soil, width_m=soil.width_m + 2 * share * soil.spacing_m) for share in shares)
    return np.mean([roll_wheel(each, WheelTest.at_slip(slip, duration_s=1.2))[:2] for each in shifted], axis=0)


def wheel(images: Path) -> None:
    figure = Figure((11, 5.5), layout="constrained")
    panels = figure.subplots(2, len(_SOILS), sharex=True)
    print_header("soil", "spacing", f"pull (kN) at slips {_SLIPS}", "sinkage (mm)", "largest errors: pull, sinkage")
    for name, (pulls, sinkages) in zip(_SOILS, panels.T, strict=True):
        commands = (["terrain=crm", f"soil={name}", *each.split()] for each in _RESOLUTIONS.values())
        soils = [Collection(compose("hmmwv", each)).terrain for each in commands]
        found = np.array([[_rolled(soil, slip) for slip in _SLIPS] for soil in soils]) * (1e-3, 1e3)
        for spacing, row in zip(_RESOLUTIONS, found, strict=True):
            errors = ", ".join(f"{max(each, key=abs):+.0%}" for each in (row / found[-1] - 1).T)
            print_row(name, spacing, row[:, 0].round(2), row[:, 1].round(1), errors)
        spacings_mm = [1000 * soil.spacing_m for soil in soils]
        pulls.plot(spacings_mm, found[..., 0], "o-", label=list(map(str, _SLIPS)))
        sinkages.plot(spacings_mm, found[..., 1], "o-")
        pulls.set(title=f"soil={name}, under 6.3 kN", ylabel="drawbar pull (kN)", ylim=(0, None))
        sinkages.set(xlabel="spacing (mm)", ylabel="sinkage (mm)", xlim=(0, None), ylim=(0, None))
    panels[0, 0].legend(title="slip", frameon=False, fontsize=8)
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
    parser.add_argument("parts", nargs="*", choices=list(parts), help="default: all, in about 30 minutes")
    parser.add_argument("--images", type=Path, default=Path("docs/images"))
    arguments = parser.parse_args()
    for name in arguments.parts or parts:
        parts[name](arguments.images)


if __name__ == "__main__":
    main()
