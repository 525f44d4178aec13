"""A plate in Bekker-Wong soil, and the closed form of a wheel."""

import math

import numpy as np
from scipy.optimize import brentq

from collect_base.jit import kernel
from terrain.scm.moving import begin_soil_step
from terrain.scm.rigs import STEP_S, new_field
from terrain.scm.wheel import Cylinder, press_wheel, rigid_cylinder

FIRM = {}
SOFT = {"k_phi": 8.2e5, "k_c": 1400, "n": 1.0, "cohesion_pa": 170, "friction_angle_deg": 35, "shear_modulus_m": 0.0178}
CLAYEY = {
    "k_phi": 6.9e5,
    "k_c": 1.3e4,
    "n": 0.5,
    "cohesion_pa": 4140,
    "friction_angle_deg": 13,
    "shear_modulus_m": 0.006,
}
# The closed forms have no rebound, no damping and no digging.
PLAIN = {"elastic_pa_per_m": 1e11, "damping_pa_s_per_m": 0, "dragged_layer_m": 0}
_SPEED_MPS = 0.25


def wongs_wheel(soil, test):
    """Pull, sinkage and torque, from the integrals in Wong's Theory of Ground Vehicles."""
    radius_m, width_m, rolled = test.radius_m, test.width_m, test.speed_mps / test.rim_mps

    def loads(entry_rad):
        angle = np.linspace(0, entry_rad, 2000)
        cos, sin = np.cos(angle), np.sin(angle)
        normal_pa = (soil.k_c / width_m + soil.k_phi) * (radius_m * (cos - cos[-1])) ** soil.n
        slid_m = radius_m * (entry_rad - angle - rolled * (sin[-1] - sin))
        shear_pa = (soil.cohesion_pa + soil.friction * normal_pa) * (1 - np.exp(-slid_m / soil.shear_modulus_m))
        stresses_pa = normal_pa * cos + shear_pa * sin, shear_pa * cos - normal_pa * sin, radius_m * shear_pa
        return radius_m * width_m * np.trapezoid(stresses_pa, angle)

    entry_rad = brentq(lambda each: loads(each)[0] - test.load_n, 0.01, 1.3)
    return loads(entry_rad)[1], radius_m * (1 - math.cos(entry_rad)), loads(entry_rad)[2]


def push_plate(soil, radius_m, sinkage_m, slide_m):
    """A round plate is held at this depth, and pulled. Returns its load and its resistance at each step.

    It is a wheel on its side, whose width is Bekker's b for a circle.
    """
    plate = Cylinder(**rigid_cylinder(radius_m, radius_m, 1e5, np.inf))
    loads_n = np.empty((2, round(slide_m / _SPEED_MPS / STEP_S)))
    _pull(new_field(soil).bed, plate, radius_m / 2 - sinkage_m, loads_n)
    return loads_n


@kernel
def _pull(bed, plate, height_m, loads_n):
    for step in range(loads_n.shape[1]):
        begin_soil_step(bed, step)
        centre_m = step * STEP_S * _SPEED_MPS, 0.0, height_m
        force_n = press_wheel(bed, 0, plate, centre_m, (0.0, 0.0, 1.0), (_SPEED_MPS, 0.0, 0.0), (0.0, 0.0, 0.0)).force_n
        loads_n[0, step], loads_n[1, step] = force_n[2], -force_n[0]
