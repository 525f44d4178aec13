"""A square pinhole camera, whose axes are x forward, y left and z up."""

import math
from typing import NamedTuple

import numpy as np

from collect_base.types import Floats


class Camera(NamedTuple):
    """`rotation` has the camera's axes as its columns."""

    position_m: Floats
    rotation: Floats
    field_of_view_rad: float

    def project(self, points_m: Floats, size_px: int) -> Floats:
        """Rows of (column, row, depth). Pixel (0, 0) is the top left one, and reaches from 0 to 1."""
        depth_m, left_m, up_m = ((points_m - self.position_m) @ self.rotation).T
        focal_px = size_px / 2 / math.tan(self.field_of_view_rad / 2)
        with np.errstate(all="ignore"):
            return np.column_stack(
                [size_px / 2 - focal_px * left_m / depth_m, size_px / 2 - focal_px * up_m / depth_m, depth_m]
            )

    def clip_matrix(self, near_m: float, far_m: float) -> Floats:
        """From the world to OpenGL's clip space, upside down, so that a picture is read from its top row."""
        zoom, stretch = 1 / math.tan(self.field_of_view_rad / 2), (far_m + near_m) / (far_m - near_m)
        view = np.eye(4)
        view[:3] = np.column_stack([self.rotation.T, -self.rotation.T @ self.position_m])
        lens = [[0, -zoom, 0, 0], [0, 0, -zoom, 0], [stretch, 0, 0, -near_m * (1 + stretch)], [1, 0, 0, 0]]
        return np.array(lens) @ view
