"""Fit Bekker-Wong soil to plate, shear and single-wheel runs in SPH soil."""

import functools
import math
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.optimize import approx_fprime, least_squares

from collect_base.types import Floats, Json
from collectors.errors import InputError
from collectors.run.collection import Collection
from collectors.run.config import compose
from collectors.tools import user_path, with_bar
from terrain import Crm, Scm
from terrain.crm import rigs as sph_rigs
from terrain.rigs import WheelResult, WheelTest
from terrain.scm import rigs as scm_rigs
from terrain.scm.settings import MOST_DRAGGED_SHARE

# The plate is about as large as a tire's patch.
_PLATE_RADIUS_M, _SINKAGES_M = 0.16, np.array([0.02, 0.04, 0.06, 0.08])
_SHEAR_PRESSURES_PA, _SLIDES_M = (25e3, 60e3), np.array([0.01, 0.02, 0.04, 0.08])
_SMALL = {"load_n": 2200.0, "radius_m": 0.3, "width_m": 0.24}
# A HMMWV's wheel, and a small vehicle's. Each is run twice in the same rut, as two axles would.
_ROLLING = (
    *(WheelTest.at_slip(slip, duration_s=1.2) for slip in (0.0, 0.1, 0.3, 0.6, 0.85)),
    *(WheelTest.at_slip(slip, 5.0, duration_s=0.9) for slip in (0.0, 0.1)),
    *(WheelTest.at_slip(slip, 10.0, duration_s=0.8) for slip in (0.0, 0.1)),
    *(WheelTest.at_slip(0.1, load_n=load_n, duration_s=1.2) for load_n in (3500.0, 9000.0)),
    *(WheelTest.at_slip(slip, duration_s=1.2, **_SMALL) for slip in (0.0, 0.1, 0.3, 0.6, 0.85)),
    *(WheelTest.at_slip(slip, 4.0, duration_s=0.9, **_SMALL) for slip in (0.0, 0.1)),
    *(WheelTest(0.3, 2.0, **wheel) for wheel in ({}, _SMALL)),
)
# At rest, and spinning on the spot
_STANDING = tuple(
    WheelTest(0.0, rim_mps, duration_s=duration_s, **wheel)
    for rim_mps, duration_s in ((0.0, 0.6), (2.0, 2.0), (8.0, 1.0))
    for wheel in ({}, _SMALL)
)
# Beyond this share of the soil's depth, the floor bears a wheel.
_DEEPEST_SHARE = 0.8
_SLIPS = np.repeat([1 - test.speed_mps / test.rim_mps for test in _ROLLING], 2)
# A wheel that slips or speeds throws soil into its own rut, which is then no measure of the rebound.
_HAS_CLEAN_RUT = (_SLIPS < 0.2) & np.repeat([test.speed_mps < 6 for test in _ROLLING], 2)
# What counts as one unit of misfit in each of `_rolling_errors`. A driven wheel finds the slip that its pull needs, so
# the most that it can pull matters far more than its pull at a low slip. Once it digs, its resistance matters little.
_ROLLING_UNITS = np.array([(0.015 if slip > 0.2 else 0.2, 0.015 if slip < 0.7 else 0.1, 0.1, 0.02) for slip in _SLIPS])
_STANDING_UNIT, _PLATE_UNIT = 0.03, 0.4
# A misfit of more units counts less than its square. A second pass in SPH soil may climb onto what the first threw up.
_OUTLYING_UNITS = 2.0
# Each key is varied by this share for the misfits' slopes. Any less would follow the grid's noise.
_NUDGE = 0.06
# Each key's first guess, and its bounds. Under a small vehicle, the step could follow no more damping.
_KEYS = {
    "k_phi": (1e6, 1e4, 1e10),
    "n": (0.7, 0.3, 1.5),
    "hysteresis": (0.5, 0.01, 0.95),
    "friction_angle_deg": (25.0, 1.0, 60.0),
    "shear_modulus_m": (0.01, 0.001, 0.1),
    "damping_pa_s_per_m": (5e3, 100.0, 1.5e4),
    "dragged_sinkage_share": (0.4, 0.001, MOST_DRAGGED_SHARE),
}
# The grid's noise can stall the solver a few per cent from its best. So it starts again, with these keys doubled.
_DOUBLED = "dragged_sinkage_share", "damping_pa_s_per_m", "cohesion_pa"


class _Runs(NamedTuple):
    """`passes` has the rows of `_two_passes` for each of `_ROLLING`."""

    plate_pa: Floats
    shear_pa: Floats
    passes: Floats
    standing_m: Floats

    @property
    def sinkages_m(self) -> Floats:
        return self.passes[:, 2]


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("overrides", nargs="*", help="those of terrain=crm, such as soil=sand terrain.cohesion_pa=2000")
    parser.add_argument("--config-dir", type=user_path, help="a folder with soils of your own")


def run(arguments: Namespace) -> int:
    """It prints what `soil/scm/NAME.yaml` should hold."""
    soil = Collection(compose("hmmwv", ["terrain=crm", *arguments.overrides], arguments.config_dir)).terrain
    if not isinstance(soil, Crm) or soil.under:
        raise InputError("the runs are in level SPH soil; leave terrain and under out")
    runs = _in_sph(soil)
    if not runs.sinkages_m.max() < _DEEPEST_SHARE * soil.thickness_m:
        raise InputError("a HMMWV's wheel sinks to the floor of this soil; raise terrain.depth_m, or make it firmer")
    keys = _fitted(soil, runs)
    print("# @package terrain")
    print(" ".join(["# From python -m collectors derive_soil", *arguments.overrides]))
    print(*(f"{key}: {float(f'{value:.3g}')}" for key, value in keys.items()), sep="\n")
    pull, _, sinkage, _ = np.sqrt(np.square(_rolling_errors(Scm(**keys), runs)).mean(axis=0))
    print(f"The wheels' RMS errors: {pull:.1%} of the load in pull, and {sinkage:.0%} in sinkage.", file=sys.stderr)
    return 0


def _in_sph(soil: Crm) -> _Runs:
    passes = [_passes_in_sph(soil, test) for test in with_bar(_ROLLING, "wheels in SPH soil", "run")]
    standing_m = [sph_rigs.roll_wheel(soil, test).sinkage_m for test in _STANDING]
    plate_pa = sph_rigs.press_plate(soil, _PLATE_RADIUS_M, _SINKAGES_M)
    shear_pa = [sph_rigs.shear_plate(soil, _PLATE_RADIUS_M, each_pa, _SLIDES_M) for each_pa in _SHEAR_PRESSURES_PA]
    return _Runs(plate_pa, np.array(shear_pa), np.concatenate(passes), np.array(standing_m))


def _fitted(soil: Crm, runs: _Runs) -> Json:
    shared = {"density_kgpm3": soil.density_kgpm3, "depth_m": soil.thickness_m}

    # The bed springs back no further than a free column of it would.
    column_pa_per_m = np.clip(soil.young_modulus_pa / soil.thickness_m, 1e5, 1e10)
    # More cohesion would suit these wheels too, and be far too strong under a track or a belly.
    most_pa = max(soil.cohesion_pa, 100.0)
    thickest_m = max(soil.dragged_layer_m, 1e-5)
    keys = _KEYS | {
        "elastic_pa_per_m": (2 * column_pa_per_m, column_pa_per_m, 1e11),
        "cohesion_pa": (most_pa / 2, 10.0, most_pa),
        "dragged_layer_m": (thickest_m / 4, thickest_m / 10, thickest_m),
    }

    def keys_of(logarithms: Floats) -> Json:
        return {"k_c": 0.0} | dict(zip(keys, np.exp(logarithms).tolist(), strict=True)) | shared

    @functools.cache
    def misfits_of(scm: Scm) -> Floats:
        rolling, standing = _rolling_errors(scm, runs) / _ROLLING_UNITS, _standing_errors(scm, runs) / _STANDING_UNIT
        return np.concatenate([rolling.ravel(), standing, _plate_errors(scm, runs) / _PLATE_UNIT])

    def misfits(logarithms: Floats) -> Floats:
        return misfits_of(Scm(**keys_of(logarithms))).copy()  # the solver scales it in place

    first, lowest, highest = np.log(list(keys.values())).T

    def slopes(logarithms: Floats) -> Floats:
        return approx_fprime(logarithms, misfits, np.where(logarithms + _NUDGE < highest, _NUDGE, -_NUDGE))

    solving = {"loss": "soft_l1", "f_scale": _OUTLYING_UNITS, "ftol": 1e-3, "max_nfev": 25}
    bounds, second = (lowest + 1e-9, highest - 1e-9), first + math.log(2) * np.isin(list(keys), _DOUBLED)
    fits = (least_squares(misfits, start.clip(*bounds), slopes, bounds, **solving) for start in (first, second))
    return keys_of(min(fits, key=lambda fit: fit.cost).x)


def _passes_in_sph(soil: Crm, test: WheelTest) -> Floats:
    bed = sph_rigs.wheel_bed(soil, test)
    return _two_passes(test, lambda: sph_rigs.roll_wheel(soil, test, bed), lambda: sph_rigs.rut_depth_m(bed, test))


def _passes_in_scm(soil: Scm, test: WheelTest) -> Floats:
    field = scm_rigs.new_field(soil)
    return _two_passes(test, lambda: scm_rigs.roll_wheel(soil, test, field), lambda: scm_rigs.rut_depth_m(field, test))


def _two_passes(test: WheelTest, roll: Callable[[], WheelResult], rut_depth_m: Callable[[], float]) -> Floats:
    """Of each: the pull and the resistance as shares of the load, the sinkage and the rut's depth."""
    passes = []
    for _ in range(2):
        pull_n, sinkage_m, _, torque_nm, _ = roll()
        resistance_n = torque_nm / test.radius_m - pull_n
        passes.append((pull_n / test.load_n, resistance_n / test.load_n, sinkage_m, rut_depth_m()))
    return np.array(passes)


def _rolling_errors(soil: Scm, runs: _Runs) -> Floats:
    """Of the `passes`, with the lengths as shares of the mean sinkage."""
    errors = np.concatenate([_passes_in_scm(soil, test) for test in _ROLLING]) - runs.passes
    errors[:, 2:] /= runs.sinkages_m.mean()
    errors[~_HAS_CLEAN_RUT, 3] = 0
    return errors


def _standing_errors(soil: Scm, runs: _Runs) -> Floats:
    """As shares of each sinkage, or of the passes' mean sinkage if that is more."""
    sinkages_m = np.array([scm_rigs.roll_wheel(soil, test).sinkage_m for test in _STANDING])
    ours_m, theirs_m = np.minimum([sinkages_m, runs.standing_m], _DEEPEST_SHARE * soil.depth_m)
    return (ours_m - theirs_m) / np.maximum(theirs_m, runs.sinkages_m.mean())


def _plate_errors(soil: Scm, runs: _Runs) -> Floats:
    """Of the closed forms, as shares of the largest measured value."""
    plate_pa = soil.k_phi * _SINKAGES_M**soil.n
    strengths_pa = soil.cohesion_pa + math.tan(math.radians(soil.friction_angle_deg)) * np.array(_SHEAR_PRESSURES_PA)
    shear_pa = np.outer(strengths_pa, -np.expm1(-_SLIDES_M / soil.shear_modulus_m))
    plate, shear = (plate_pa - runs.plate_pa) / runs.plate_pa.max(), (shear_pa - runs.shear_pa) / runs.shear_pa.max()
    return np.concatenate([plate, shear.ravel()])
