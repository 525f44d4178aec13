"""The laboratory set-ups whose measurements are in ../shared/reference/measured."""

import math

import numpy as np

from terrain import Crm, Scm, Slope
from terrain.crm.beds import new_bed
from terrain.crm.rigs import turned
from terrain.crm.solver import AXES, CENTRE, SPEED, SPIN, WHEEL_ROW, Tread
from terrain.rigs import WheelTest
from terrain.scm.rigs import roll_wheel
from tests.support import REFERENCE
from tests.terrain.soil_rigs import G

_RIM_M, _TIP_M, _WIDTH_M, _GROUSERS, _MASS_KG, _SPIN_RADPS = 0.225, 0.255, 0.2, 24, 17.5, 0.8
# As Chrono's rig for this test has it, the carriage adds to the downhill force and not to the load.
_CARRIAGE_SHARE = 1 / 3
_GROUSER_PERIOD_S = math.tau / _GROUSERS / _SPIN_RADPS
_GRC_1 = {"density_kgpm3": 1760.0, "friction": 0.793, "cohesion_pa": 0.0, "artificial_viscosity": 0.02}
_SCORIA = {
    **{"density_kgpm3": 663.2, "friction": math.tan(math.radians(40)), "young_modulus_pa": 37_921_165.0},
    **{"cohesion_pa": 0.0, "grain_diameter_m": 0.0018, "dragged_layer_m": 0.0, "artificial_viscosity": 0.02},
}
_DINGS_SOIL = {
    **{"k_c": 15.6e3, "k_phi": 2407.4e3, "n": 1.1, "cohesion_pa": 250.0},
    **{"friction_angle_deg": 31.9, "shear_modulus_m": 0.011, "density_kgpm3": 1605.0},
}
# Its authors tuned the cohesion, the shear modulus and the exponent by hand.
_CMU_SAND = {
    **{"k_phi": 8e6, "n": 1.46, "cohesion_pa": 1000.0},
    **{"friction_angle_deg": 29.0, "shear_modulus_m": 0.021, "density_kgpm3": 1330.0},
}


def measured(file, name):
    """The two columns of numbers in the rows that start with this name."""
    rows = np.loadtxt(REFERENCE / "measured" / file, str, delimiter=",")
    return rows[rows[:, 0] == name, 1:].astype(float).T


def slip_on_slope(slope_deg, spacing_m, periods=(4, 4), **settings):
    """NASA's MGRU3 wheel, driven at a constant rate up a slope, and free in its own plane.

    It settles for some passes of a grouser, and the slip is the mean over some more. Above 1, it slides back.
    """
    uphill = np.array([math.cos(math.radians(slope_deg)), 0, math.sin(math.radians(slope_deg))])
    bed_keys = {"spacing_m": spacing_m, "depth_m": 0.2 / uphill[0] - spacing_m, "under": Slope(slope_deg)}
    soil = Crm(**_GRC_1 | bed_keys | {"dragged_layer_m": 0.0, "active_length_m": 0.6, "active_width_m": 0.4} | settings)
    step_s, wheel, speeds_mps = 0.9 * soil.largest_step_s, np.zeros((1, WHEEL_ROW)), []
    bed = new_bed(soil, soil.ground("rig"), step_s, Tread(_RIM_M, _WIDTH_M, _GROUSERS, _TIP_M - _RIM_M, 0.005))
    wheel[0, CENTRE], wheel[0, SPIN] = (0, 0, soil.surface_m + _TIP_M / uphill[0]), (0, _SPIN_RADPS, 0)
    pulled_mps2 = np.array([0, 0, G]) + _CARRIAGE_SHARE * G * uphill[2] * uphill
    for time_s in np.arange(0, sum(periods) * _GROUSER_PERIOD_S, step_s):
        wheel[0, AXES] = turned(_SPIN_RADPS * time_s)
        wheel[0, SPEED] += step_s * (bed.step(wheel)[0, :3] * (1, 0, 1) / _MASS_KG - pulled_mps2)
        wheel[0, CENTRE] += step_s * wheel[0, SPEED]
        if time_s > periods[0] * _GROUSER_PERIOD_S:
            speeds_mps.append(wheel[0, SPEED] @ uphill)
    return 1 - np.mean(speeds_mps) / (_SPIN_RADPS * _TIP_M)


def press_cylinder(spacing_m, sinkages_m, speed_mps=0.5, **settings):
    """Bendix's cylinder in loose scoria. Each load is the mean over 10 mm of the way."""
    bed_keys = {"spacing_m": spacing_m, "depth_m": 0.38, "active_length_m": 0.6, "active_width_m": 0.6}
    soil = Crm(**_SCORIA | bed_keys | settings)
    step_s, cylinder = 0.9 * soil.largest_step_s, Tread(0.0508, 0.24)
    bed, body, loads_n = new_bed(soil, soil.ground("rig"), step_s, cylinder), np.zeros((1, WHEEL_ROW)), []
    body[0, AXES], body[0, SPEED] = (1, 0, 0, 0, 0, -1, 0, 1, 0), (0, 0, -speed_mps)
    way_m = np.arange(0, max(sinkages_m) + 0.005, speed_mps * step_s)
    for sinkage_m in way_m:
        body[0, CENTRE] = 0, 0, soil.surface_m + cylinder.width_m / 2 - sinkage_m
        loads_n.append(bed.step(body)[0, 2])
    return np.array([np.mean(loads_n, where=np.abs(way_m - each_m) < 0.005) for each_m in sinkages_m])


def _table(file):
    return np.genfromtxt(REFERENCE / "measured" / file, None, delimiter=",", names=True, encoding="utf-8")


def dings_wheels():
    """Each measured row, with ours. A grousered wheel shears at its tips, and drags half of what lies between them."""
    for row in _table("ding_wheel.csv"):
        grouser_m = 0.01 * (row["wheel"] == "grousered")
        soil = Scm(**_DINGS_SOIL, spacing_m=0.01, dragged_layer_m=Scm().dragged_layer_m + grouser_m / 2)
        wheel = {"load_n": 80, "radius_m": 0.15735 + grouser_m, "width_m": 0.165}
        yield row, roll_wheel(soil, WheelTest.at_slip(row["slip"], 0.02, duration_s=20, **wheel))


def cmu_wheels():
    """For the smooth wheel at about no slip: each slip angle in degrees, its mean measured side force, and ours."""
    rows = _table("cmu_wheel.csv")
    rows = rows[(rows["wheel"] == "smooth") & (np.abs(rows["slip"]) < 0.05)]
    for angle_deg in np.unique(rows["slip_angle_deg"]):
        chosen = rows[rows["slip_angle_deg"] == angle_deg]
        test = WheelTest(0.01, 0.01, chosen["load_n"].mean(), 30, 0.058, 0.05, math.radians(angle_deg))
        yield (
            angle_deg,
            np.abs(chosen["side_force_n"].mean()),
            abs(roll_wheel(Scm(**_CMU_SAND, spacing_m=0.01), test).side_n),
        )
