"""A single wheel and a plate in SPH soil, as a laboratory would run them."""

import math

import numpy as np

from collect_base.types import Floats
from collect_base.units import GRAVITY_MPS2
from terrain.crm.bed import Bed
from terrain.crm.beds import new_bed
from terrain.crm.ruts import changes_m
from terrain.crm.settings import Crm
from terrain.crm.solver import ACCELERATION, AXES, CENTRE, SPEED, SPIN, WHEEL_ROW, Tread
from terrain.crm.tire_markers import ring
from terrain.rigs import DAMPING_PER_S, RAMP_S, WheelResult, WheelTest

_STEP_SHARE, _RIM_SHARE = 0.9, 0.58
_PLATE_MPS, _SMOOTHING_M = 0.2, 0.003


def wheel_bed(soil: Crm, test: WheelTest) -> Bed:
    markers_m = ring(test.radius_m, _RIM_SHARE * test.radius_m, test.width_m, soil.spacing_m)
    return new_bed(
        soil,
        soil.ground("rig"),
        _STEP_SHARE * soil.largest_step_s,
        Tread(test.radius_m, test.width_m, markers_m=markers_m),
    )


def roll_wheel(soil: Crm, test: WheelTest, bed: Bed | None = None, start_m: float = 0.0) -> WheelResult:
    """In a `bed` that may have ruts already. It heads along x."""
    bed = bed or wheel_bed(soil, test)
    wheel, angle_rad, records = np.zeros((1, WHEEL_ROW)), 0.0, np.empty((round(test.duration_s / bed.step_s), 5))
    wheel[0, CENTRE] = start_m, 0, soil.surface_m + test.radius_m
    way = np.array([math.cos(test.slip_angle_rad), math.sin(test.slip_angle_rad)])
    for step, record in enumerate(records):
        share = min(step * bed.step_s / RAMP_S, 1)
        wheel[0, AXES], wheel[0, SPIN.start + 1] = turned(angle_rad), share * test.rim_mps / test.radius_m
        wheel[0, SPEED][:2] = share * test.speed_mps * way
        [load] = bed.step(wheel)
        record[:] = load[0], soil.surface_m + test.radius_m - wheel[0, 2], load[2], -load[4], load[1]
        _sink(wheel, load[2], test.load_n, bed.step_s)
        angle_rad += bed.step_s * wheel[0, SPIN.start + 1]
    bed.rest()
    return WheelResult.of(records)


def rut_depth_m(bed: Bed, test: WheelTest) -> float:
    return -float(changes_m(bed, *test.rut_floor()).mean())


def turned(angle_rad: float) -> tuple[float, ...]:
    """About y, as a wheel's `AXES`."""
    cos, sin = math.cos(angle_rad), math.sin(angle_rad)
    return cos, 0, sin, 0, 1, 0, -sin, 0, cos


def press_plate(soil: Crm, radius_m: float, sinkages_m: Floats) -> Floats:
    """The mean pressure under a round plate, as it is pushed down to each of these."""
    bed, plate = _plate(soil, radius_m)
    plate[0, SPEED.start + 2], pressures_pa = -_PLATE_MPS, []
    way_m = np.arange(0, max(sinkages_m) + _SMOOTHING_M, _PLATE_MPS * bed.step_s)
    for _ in way_m:
        pressures_pa.append(bed.step(plate)[0, 2] / (math.pi * radius_m**2))
        plate[0, CENTRE] += bed.step_s * plate[0, SPEED]
    return _smoothed(way_m, pressures_pa, sinkages_m)


def shear_plate(soil: Crm, radius_m: float, pressure_pa: float, slides_m: Floats) -> Floats:
    """The mean shear under a loaded plate that is free to sink, as it is pulled to each of these."""
    (bed, plate), area_m2, shears_pa = _plate(soil, radius_m), math.pi * radius_m**2, []
    way_m = np.arange(-RAMP_S * _PLATE_MPS, max(slides_m) + _SMOOTHING_M, _PLATE_MPS * bed.step_s)
    for slide_m in way_m:
        plate[0, SPEED.start] = _PLATE_MPS * (slide_m > 0)
        [load] = bed.step(plate)
        shears_pa.append(-load[0] / area_m2)
        _sink(plate, load[2], pressure_pa * area_m2, bed.step_s)
    return _smoothed(way_m, shears_pa, slides_m)


def _plate(soil: Crm, radius_m: float) -> tuple[Bed, Floats]:
    """It is a wheel on its side, which just touches."""
    thickness_m, plate = 3 * soil.spacing_m, np.zeros((1, WHEEL_ROW))
    plate[0, AXES], plate[0, CENTRE] = (1, 0, 0, 0, 0, -1, 0, 1, 0), (0, 0, soil.surface_m + thickness_m / 2)
    return new_bed(soil, soil.ground("rig"), _STEP_SHARE * soil.largest_step_s, Tread(radius_m, thickness_m)), plate


def _sink(body: Floats, support_n: float, load_n: float, step_s: float) -> None:
    """Move it on by a step."""
    rise_mps2 = GRAVITY_MPS2 * (support_n / load_n - 1) - DAMPING_PER_S * body[0, SPEED.start + 2]
    body[0, ACCELERATION.start + 2] = rise_mps2
    body[0, SPEED.start + 2] += step_s * rise_mps2
    body[0, CENTRE] += step_s * body[0, SPEED]


def _smoothed(way_m: Floats, values: list[float], at_m: Floats) -> Floats:
    return np.array([np.mean(values, where=np.abs(way_m - each_m) < _SMOOTHING_M) for each_m in at_m])
