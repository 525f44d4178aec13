"""The M113's tracks as the arm meets them: standing still, with the sizes of Chrono's single-pin shoes and wheels."""

import functools
from itertools import pairwise

import numpy as np

from collect_base.types import Floats
from drivers.arm_geometry import TRACK_BOXES, Box, turn

# Of the pins that join the shoes, on the sprocket's ten teeth and around the idler
_SPROCKET_RADIUS_M, _IDLER_RADIUS_M, _IDLER_M = 0.249, 0.295, (-3.95, -0.12)
# The left and the right track's first road wheel stands on the ground.
_ROAD_WHEELS_M, _ROAD_WHEEL_RADIUS_M = ((-0.655, -0.267), (-0.74, -0.267)), 0.335
# Of 117 kg a metre over 3.95 m, at the tensioner's 107 kN
_SAG_M = 0.021
# A shoe is a narrow pad on a wide plate. Of each: the width, the thickness, and the gap to the next shoe's.
_PARTS_M = (0.19, 0.06, 0.044), (0.38, 0.02, 0.0225)


@functools.cache
def shoes() -> list[tuple[Box, Floats]]:
    """Boxes and their rotations. A straight run is one long shoe, and the run on the ground is out of reach."""
    boxes = []
    for track, road_wheel_m in zip(TRACK_BOXES, _ROAD_WHEELS_M, strict=True):
        for first_m, second_m in pairwise(_pins_m(road_wheel_m)):
            (along_m, up_m), (x_m, z_m) = second_m - first_m, (first_m + second_m) / 2
            rotation = turn(np.array([0.0, -1, 0]), np.arctan2(up_m, along_m))
            for width_m, thickness_m, gap_m in _PARTS_M:
                size_m = float(np.hypot(along_m, up_m)) - gap_m, width_m, thickness_m
                boxes.append((Box((x_m, track.centre_m[1], z_m), size_m), rotation))
    return boxes


def _pins_m(road_wheel_m: tuple[float, float]) -> Floats:
    """x and z, from the first road wheel over the sprocket and around the idler."""
    sprocket_m = _arc_m((0, 0), _SPROCKET_RADIUS_M, range(-72, 109, 36))
    idler_m = _arc_m(_IDLER_M, _IDLER_RADIUS_M, range(90, 241, 30))
    middle_m = (sprocket_m[-1] + idler_m[0]) / 2 - (0, _SAG_M)
    return np.vstack([_arc_m(road_wheel_m, _ROAD_WHEEL_RADIUS_M, range(-60, -59)), sprocket_m, middle_m, idler_m])


def _arc_m(centre_m: tuple[float, float], radius_m: float, angles_deg: range) -> Floats:
    angles_rad = np.radians(angles_deg)
    return centre_m + radius_m * np.column_stack([np.cos(angles_rad), np.sin(angles_rad)])
