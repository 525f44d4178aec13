"""The soil solver against NASA's grousered wheel and Bendix's cylinder. It needs ../shared/reference/measured."""

import argparse
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed
from matplotlib.figure import Figure

from benchmarks.measure import print_header, print_row
from tests.terrain import measured_rigs as rigs

_SURFACES = {"drucker_prager": "Drucker-Prager (default)", "mohr_coulomb": "Mohr-Coulomb"}
_SINKAGES_M = np.linspace(0.025, 0.175, 7)


def wheel(spacing_m: float | None, parallel: Parallel) -> Figure:
    spacing_m, figure = spacing_m or 0.01, Figure((5.5, 3.8), layout="constrained")
    axes, (slopes_deg, slips) = figure.subplots(), rigs.measured("mgru3_slip_vs_slope.csv", "measured")
    axes.errorbar(slopes_deg, slips, 0.1, fmt="ko", label="measured, ±0.1")
    print_header("slope (deg)", *(f"{each:.0f}" for each in slopes_deg))
    print_row("measured", *(f"{each:.2f}" for each in slips))
    for surface, name in _SURFACES.items():
        ours = parallel(delayed(rigs.slip_on_slope)(each, spacing_m, yield_surface=surface) for each in slopes_deg)
        print_row(name, *(f"{each:.2f}" for each in ours))
        axes.plot(slopes_deg, ours, ".-", label=name)
    axes.set(xlabel="slope (deg)", ylabel="slip", title=f"Grousered wheel, {1000 * spacing_m:g} mm particles")
    axes.set_ylim(-0.1, 1.1)
    figure.supxlabel("Measurements: NASA's MGRU3 tests, as given in uwsbel/chrono-wisc", fontsize=7)
    return figure


def cylinder(spacing_m: float | None, parallel: Parallel) -> Figure:
    spacing_m, figure = spacing_m or 0.0127, Figure((5.5, 3.8), layout="constrained")
    axes, (sinkages_m, loads_n) = figure.subplots(), rigs.measured("bendix_plate_sinkage.csv", "b68-lpt-095")
    axes.fill_between(1000 * sinkages_m, 0.75 * loads_n, 1.25 * loads_n, color="0.9")
    axes.plot(1000 * sinkages_m, loads_n, "k.", label="measured, ±25%")
    theirs_n = np.interp(_SINKAGES_M, sinkages_m, loads_n)
    print_header("sinkage (mm)", *(f"{1000 * each:.0f}" for each in _SINKAGES_M))
    print_row("measured (N)", *(f"{each:.0f}" for each in theirs_n))
    runs = (delayed(rigs.press_cylinder)(spacing_m, _SINKAGES_M, yield_surface=surface) for surface in _SURFACES)
    for name, ours_n in zip(_SURFACES.values(), parallel(runs), strict=True):
        print_row(name, *(f"{each:+.0%}" for each in ours_n / theirs_n - 1))
        axes.plot(1000 * _SINKAGES_M, ours_n, ".-", label=name)
    axes.set(
        xlabel="sinkage (mm)", ylabel="load (N)", title=f"Cylinder in loose scoria, {1000 * spacing_m:g} mm particles"
    )
    figure.supxlabel("Measurements: Bendix (1968), from SBEL's Terramechanics Reference Data, CC BY 4.0", fontsize=7)
    return figure


def main() -> None:
    parts = {part.__name__: part for part in (wheel, cylinder)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", choices=list(parts), help="default: both")
    parser.add_argument("--spacing-m", type=float, help="default: 0.01 for the wheel, 0.0127 for the cylinder")
    parser.add_argument("--jobs", type=int, default=-1)
    parser.add_argument("--images", type=Path, default=Path("docs/images"))
    arguments = parser.parse_args()
    for name in arguments.parts or parts:
        figure = parts[name](arguments.spacing_m, Parallel(arguments.jobs))
        figure.axes[0].legend(frameon=False, fontsize=8)
        figure.savefig(arguments.images / f"soil_measured_{name}.png", dpi=90)


if __name__ == "__main__":
    main()
