"""A plate in Bekker-Wong soil."""

import numpy as np

from collect_base.jit import kernel
from terrain.scm.moving import begin_soil_step
from terrain.scm.rigs import STEP_S, new_field
from terrain.scm.wheel import Cylinder, press_wheel, rigid_cylinder

_SPEED_MPS = 0.25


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
