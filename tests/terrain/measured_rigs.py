"""The two laboratory set-ups whose measurements are in ../shared/reference/measured."""

import math

import numpy as np

from terrain import Crm, Slope
from terrain.crm.beds import new_bed
from terrain.crm.solver import AXES, CENTRE, SPEED, SPIN, WHEEL_ROW
from terrain.crm.tire_markers import ring
from tests.support import REFERENCE
from tests.terrain.soil_rigs import G, turned

_RIM_M, _TIP_M, _WIDTH_M, _GROUSERS, _MASS_KG, _SPIN_RADPS = 0.225, 0.255, 0.2, 24, 17.5, 0.8
_GROUSER_PERIOD_S = math.tau / _GROUSERS / _SPIN_RADPS
_GRC_1 = {"density_kgpm3": 1760.0, "friction": 0.793, "cohesion_pa": 0.0, "artificial_viscosity": 0.02}
_SCORIA = {
    **{"density_kgpm3": 663.2, "friction": math.tan(math.radians(40)), "young_modulus_pa": 37_921_165.0},
    **{"cohesion_pa": 0.0, "grain_diameter_m": 0.0018, "artificial_viscosity": 0.02},
}


def measured(file, name):
    """The two columns of numbers in the rows that start with this name."""
    rows = np.loadtxt(REFERENCE / "measured" / file, str, delimiter=",")
    return rows[rows[:, 0] == name, 1:].astype(float).T


def grousered_wheel(spacing_m):
    """A grouser is one marker thick, since the solver knows nothing thinner."""
    radii_m = np.arange(_TIP_M - spacing_m / 2, _RIM_M - spacing_m / 4, -spacing_m)
    across_m = spacing_m * (np.arange(round(_WIDTH_M / spacing_m)) + 0.5) - _WIDTH_M / 2
    angle_rad, radius_m, y_m = np.reshape(
        np.meshgrid(np.arange(_GROUSERS) * math.tau / _GROUSERS, radii_m, across_m), (3, -1)
    )
    blades_m = np.column_stack([radius_m * np.cos(angle_rad), y_m, radius_m * np.sin(angle_rad)])
    return np.concatenate([ring(_RIM_M, _RIM_M - 3 * spacing_m, _WIDTH_M, spacing_m), blades_m])


def slip_on_slope(slope_deg, spacing_m, periods=(4, 4), **settings):
    """NASA's MGRU3 wheel, driven at a constant rate up a slope, and free in its own plane.

    It settles for some passes of a grouser, and the slip is the mean over some more. Above 1, it slides back.
    """
    uphill = np.array([math.cos(math.radians(slope_deg)), 0, math.sin(math.radians(slope_deg))])
    bed_keys = {"spacing_m": spacing_m, "depth_m": 0.2 / uphill[0] - spacing_m, "under": Slope(slope_deg)}
    soil = Crm(**_GRC_1 | bed_keys | {"contact_onset": 0.1, "active_length_m": 0.6, "active_width_m": 0.4} | settings)
    step_s, wheel, speeds_mps = 0.9 * soil.largest_step_s, np.zeros((1, WHEEL_ROW)), []
    bed = new_bed(soil, soil.ground("rig"), step_s, grousered_wheel(spacing_m))
    wheel[0, CENTRE], wheel[0, SPIN] = (0, 0, soil.surface_m + _TIP_M / uphill[0]), (0, _SPIN_RADPS, 0)
    for time_s in np.arange(0, sum(periods) * _GROUSER_PERIOD_S, step_s):
        wheel[0, AXES] = turned(_SPIN_RADPS * time_s)
        wheel[0, SPEED] += step_s * (bed.step(wheel)[0, :3] * (1, 0, 1) / _MASS_KG - (0, 0, G))
        wheel[0, CENTRE] += step_s * wheel[0, SPEED]
        if time_s > periods[0] * _GROUSER_PERIOD_S:
            speeds_mps.append(wheel[0, SPEED] @ uphill)
    return 1 - np.mean(speeds_mps) / (_SPIN_RADPS * _TIP_M)


def press_cylinder(spacing_m, sinkages_m, speed_mps=0.5, **settings):
    """Bendix's cylinder in loose scoria. Each load is the mean over 10 mm of the way."""
    bed_keys = {"spacing_m": spacing_m, "depth_m": 0.38, "active_length_m": 0.6, "active_width_m": 0.6}
    soil = Crm(**_SCORIA | bed_keys | {"contact_onset": 0.1} | settings)
    step_s, markers_m = 0.9 * soil.largest_step_s, ring(0.0508, 0, round(0.24 / spacing_m) * spacing_m, spacing_m)
    bed, body, loads_n = new_bed(soil, soil.ground("rig"), step_s, markers_m), np.zeros((1, WHEEL_ROW)), []
    body[0, AXES], body[0, SPEED] = (1, 0, 0, 0, 0, -1, 0, 1, 0), (0, 0, -speed_mps)
    way_m = np.arange(0, max(sinkages_m) + 0.005, speed_mps * step_s)
    for sinkage_m in way_m:
        body[0, CENTRE] = 0, 0, soil.surface_m + markers_m[:, 1].max() + spacing_m / 2 - sinkage_m
        loads_n.append(bed.step(body)[0, 2])
    return np.array([np.mean(loads_n, where=np.abs(way_m - each_m) < 0.005) for each_m in sinkages_m])
