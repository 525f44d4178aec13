"""The arm's masses and controller, in the chassis frame with the arm at home. `drivers.arm_geometry` has its shape."""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from collect_base.types import Floats
from drivers.arm_geometry import Triple

CONTROL_STEP_S = 0.02
SETTLING_S = 0.5
STIFFNESS_NM = np.array([4000.0, 30_000.0, 20_000.0, 4000.0])
DAMPING_NMS = np.array([200.0, 2000.0, 1200.0, 200.0])
TORQUE_LIMITS_NM = np.array([3000.0, 26_000.0, 16_000.0, 3000.0])
TOUCH_N = 1.0
LIMIT_TOLERANCE_RAD = 1e-6
# The frame of the `*_base_*` columns is upside down.
BASE_ORIGIN_M = np.array([-2.5, 0, 0.476746])
BASE_AXES = np.diag([1.0, -1.0, -1.0])


class Link(NamedTuple):
    mass_kg: float
    centre_m: Triple
    inertia_kgm2: Floats


def _tensor(xx: float, yy: float, zz: float, xy: float = 0.0, yz: float = 0.0) -> Floats:
    return np.array([[xx, xy, 0], [xy, yy, yz], [0, yz, zz]])


BASE = Link(8.006919, (-2.5, 0, 0.4), _tensor(0.180052, 0.180052, 0.351218))
LINKS = {
    "shoulder": Link(17.309083, (-2.501863, 0, 0.682409), _tensor(0.359739, 0.329103, 0.195736, yz=0.000889)),
    # Its small moment lies across the link, not along it: an error in the published model, which its data has.
    "biceps": Link(10.018835, (-1.380209, 0, 1.050311), _tensor(1.822172, 0.031526, 1.851275)),
    "elbow": Link(14.504671, (1.183, 0, 1.050311), _tensor(0.046296, 2.960378, 2.947288)),
    "wrist": Link(1.499083, (2.540684, 0, 1.050311), _tensor(0.001912, 0.009792, 0.010864)),
    "endoffactor": Link(0.626524, (2.880659, 0, 1.050311), _tensor(0.002385, 0.000503, 0.002624)),
    "finger_1": Link(0.204688, (3.040415, -0.087818, 1.050311), _tensor(0.000981, 0.000246, 0.001205, xy=0.000226)),
    "finger_2": Link(0.204688, (3.040415, 0.087818, 1.050311), _tensor(0.000981, 0.000246, 0.001205, xy=0.000226)),
}
HAND = "wrist", "endoffactor", "finger_1", "finger_2"
# These never collide.
ADJACENT = [
    ("shoulder", "biceps"),
    ("biceps", "elbow"),
    ("elbow", "wrist"),
    ("elbow", "endoffactor"),
    *combinations(HAND, 2),
]
COLLISION_FAMILIES = dict(zip(LINKS, (1, 2, 5, 7, 8, 9, 10), strict=True))
TRACK_FAMILY = 6
