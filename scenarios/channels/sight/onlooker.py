"""A camera that only watches, for videos and for an environment's `render`."""

import cmath

import numpy as np

from collect_base.types import Floats
from scenarios.channels.rendering.camera import Camera, Size
from scenarios.channels.rendering.renderer import Picture
from scenarios.channels.sight.channels import stance_of
from scenarios.channels.sight.eyes import DETAIL_M, Eyes
from scenarios.channels.sight.settings import View

SIZE = 640, 360
_RANGE_M, _FIELD_RAD = 150.0, 1.1
# From the way that the vehicle heads, and in its lengths
_BEARING_RAD, _AWAY, _ABOVE = -2.45, 1.75, 0.62
_HEADROOM_M = 1.0


def chasing(eyes: Eyes, place_m: Floats, yaw_rad: float) -> Camera:
    """Behind a vehicle whose reference point is there, to its right, and above the ground on the way to it."""
    points_m = eyes.figure.meshes(DETAIL_M)[0].vertices[:, :3]
    (low_m, high_m), ahead = (points_m.min(axis=0), points_m.max(axis=0)), cmath.rect(1, yaw_rad)
    length_m, middle_m = high_m[0] - low_m[0], complex(*place_m[:2]) + ahead * (low_m[0] + high_m[0]) / 2
    way_m = middle_m + ahead * cmath.rect(_AWAY * length_m, _BEARING_RAD) * np.linspace(0.5, 1, 6)
    z_m = max(
        place_m[2] + _ABOVE * length_m, eyes.scenery.ground.heights_at(way_m.real, way_m.imag).max() + _HEADROOM_M
    )
    aim_m = middle_m + 0.25 * length_m * ahead
    eye_m, at_m = (
        (way_m[-1].real, way_m[-1].imag, z_m),
        (aim_m.real, aim_m.imag, place_m[2] + (low_m[2] + high_m[2]) / 2),
    )
    return Camera.looking(np.array(eye_m), np.array(at_m), _FIELD_RAD)


def watched(eyes: Eyes, camera: Camera, row: Floats, size: Size = SIZE) -> Picture:
    """The row is as `stance_of` takes it."""
    view = View((0, 0, 0), (1, 0, 0), "world", *size, range_m=_RANGE_M, antialias=True)  # the camera has its place
    return eyes.look(camera, view, stance_of(eyes.figure, row), truly=False)[0]
