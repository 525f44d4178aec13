"""Fit Bekker-Wong soil to plate, shear and single-wheel runs in SPH soil."""

import math
import sys
from argparse import ArgumentParser, Namespace
from typing import NamedTuple

import numpy as np
from scipy.optimize import least_squares

from collect_base.types import Floats, Json
from collectors.errors import InputError
from collectors.run.collection import Collection
from collectors.run.config import compose
from collectors.tools import user_path, with_bar
from terrain import Crm, Scm
from terrain.crm import rigs as sph_rigs
from terrain.rigs import WheelResult, WheelTest
from terrain.scm import rigs as scm_rigs

# The plate is about as large as a tire's patch.
_PLATE_RADIUS_M, _SINKAGES_M = 0.16, np.array([0.02, 0.04, 0.06, 0.08])
_SHEAR_PRESSURES_PA, _SLIDES_M = (25e3, 60e3), np.array([0.01, 0.02, 0.04, 0.08])
# Each is run twice in the same rut, as a vehicle's two axles would.
_WHEELS = (
    *(WheelTest.at_slip(slip, duration_s=1.2) for slip in (0.0, 0.1, 0.3, 0.6)),
    *(WheelTest.at_slip(slip, 5.0, duration_s=0.9) for slip in (0.0, 0.1)),
    *(WheelTest.at_slip(0.1, load_n=load_n, duration_s=1.2) for load_n in (3500.0, 9000.0)),
)
# What counts as one unit of misfit. A wheel's is small, since plates alone do not fix traction.
_PLATE_SHARE, _LOAD_SHARE, _SINKAGE_SHARE = 0.4, 0.03, 0.12
# Each key's first guess, and its bounds
_KEYS = {
    "k_phi": (2e6, 1e4, 1e10),
    "n": (1.0, 0.3, 1.5),
    "elastic_pa_per_m": (1e7, 1e5, 1e10),
    "friction_angle_deg": (25.0, 1.0, 60.0),
    "shear_modulus_m": (0.01, 0.001, 0.1),
    "damping_pa_s_per_m": (1e4, 100.0, 1e6),
}


class _Runs(NamedTuple):
    plate_pa: Floats
    shear_pa: Floats
    wheels: list[WheelResult]


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("overrides", nargs="*", help="those of terrain=crm, such as soil=sand terrain.cohesion_pa=2000")
    parser.add_argument("--config-dir", type=user_path, help="a folder with soils of your own")


def run(arguments: Namespace) -> int:
    """It prints what `soil/scm/NAME.yaml` should hold."""
    soil = Collection(compose("hmmwv", ["terrain=crm", *arguments.overrides], arguments.config_dir)).terrain
    if not isinstance(soil, Crm) or soil.under:
        raise InputError("the runs are in level SPH soil; leave terrain and under out")
    runs = _in_sph(soil)
    if not max(each.sinkage_m for each in runs.wheels) < 0.8 * soil.thickness_m:
        raise InputError("a HMMWV's wheel sinks to the floor of this soil; raise terrain.depth_m, or make it firmer")
    keys = _fitted(soil, runs)
    print("# @package terrain")
    print(" ".join(["# From python -m collectors derive_soil", *arguments.overrides]))
    print(*(f"{key}: {float(f'{value:.3g}')}" for key, value in keys.items()), sep="\n")
    pull, _, sinkage = np.sqrt(np.square(_wheel_errors(Scm(**keys), runs)).mean(axis=0))
    print(f"The wheels' RMS errors: {pull:.1%} of the load in pull, and {sinkage:.0%} in sinkage.", file=sys.stderr)
    return 0


def _in_sph(soil: Crm) -> _Runs:
    wheels = []
    for test in with_bar(_WHEELS, "wheels in SPH soil", "run"):
        bed = sph_rigs.wheel_bed(soil, test)
        wheels += [sph_rigs.roll_wheel(soil, test, bed) for _ in range(2)]
    shear_pa = [sph_rigs.shear_plate(soil, _PLATE_RADIUS_M, each_pa, _SLIDES_M) for each_pa in _SHEAR_PRESSURES_PA]
    return _Runs(sph_rigs.press_plate(soil, _PLATE_RADIUS_M, _SINKAGES_M), np.array(shear_pa), wheels)


def _fitted(soil: Crm, runs: _Runs) -> Json:
    shared = {"density_kgpm3": soil.density_kgpm3, "dragged_layer_m": soil.dragged_layer_m, "depth_m": soil.thickness_m}

    def keys_of(logarithms: Floats) -> Json:
        return {"k_c": 0.0} | dict(zip([*_KEYS, "cohesion_pa"], np.exp(logarithms).tolist(), strict=True)) | shared

    def misfits(logarithms: Floats) -> Floats:
        scm = Scm(**keys_of(logarithms))
        wheels = _wheel_errors(scm, runs) / (_LOAD_SHARE, _LOAD_SHARE, _SINKAGE_SHARE)
        return np.concatenate([wheels.ravel(), _plate_errors(scm, runs) / _PLATE_SHARE])

    # More cohesion would suit these wheels too, and be far too strong under a track or a belly.
    most_pa = max(soil.cohesion_pa, 100.0)
    first, lowest, highest = np.log(list((_KEYS | {"cohesion_pa": (most_pa / 2, 10.0, most_pa)}).values())).T
    return keys_of(
        least_squares(misfits, first, bounds=(lowest + 1e-9, highest - 1e-9), diff_step=0.003, ftol=1e-3, max_nfev=25).x
    )


def _wheel_errors(soil: Scm, runs: _Runs) -> Floats:
    """For each run: those of the pull and of the thrust as shares of the load, and that of the sinkage as a share."""
    errors, theirs = [], iter(runs.wheels)
    for test in _WHEELS:
        field = scm_rigs.new_field(soil)
        for _ in range(2):
            ours, sph = scm_rigs.roll_wheel(soil, test, field), next(theirs)
            forces_n = ours.pull_n - sph.pull_n, (ours.torque_nm - sph.torque_nm) / test.radius_m
            errors.append((*np.divide(forces_n, test.load_n), ours.sinkage_m / sph.sinkage_m - 1))
    return np.array(errors)


def _plate_errors(soil: Scm, runs: _Runs) -> Floats:
    """Of the closed forms, as shares of the largest measured value."""
    plate_pa = np.minimum(soil.k_phi * _SINKAGES_M**soil.n, soil.elastic_pa_per_m * _SINKAGES_M)
    strengths_pa = soil.cohesion_pa + math.tan(math.radians(soil.friction_angle_deg)) * np.array(_SHEAR_PRESSURES_PA)
    shear_pa = np.outer(strengths_pa, -np.expm1(-_SLIDES_M / soil.shear_modulus_m))
    plate, shear = (plate_pa - runs.plate_pa) / runs.plate_pa.max(), (shear_pa - runs.shear_pa) / runs.shear_pa.max()
    return np.concatenate([plate, shear.ravel()])
