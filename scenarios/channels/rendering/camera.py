"""A pinhole camera, whose axes are x forward, y left and z up."""

import math
from typing import NamedTuple, Self

import numpy as np

from collect_base.types import Floats

_UP = np.array([0.0, 0.0, 1.0])

# A picture's width and height, in pixels
type Size = tuple[int, int]


class Camera(NamedTuple):
    """`rotation` has the camera's axes as its columns. The field of view is from left to right."""

    position_m: Floats
    rotation: Floats
    field_of_view_rad: float

    @classmethod
    def looking(cls, position_m: Floats, at_m: Floats, field_of_view_rad: float, up: Floats = _UP) -> Self:
        """Looking along `up`, it has +y at the top of its picture."""
        forward = (at_m - position_m) / np.linalg.norm(at_m - position_m)
        left = np.cross(up, forward)
        left = left / np.linalg.norm(left) if np.linalg.norm(left) > 1e-9 else np.cross((0, 1, 0), forward)
        return cls(position_m, np.column_stack([forward, left, np.cross(forward, left)]), field_of_view_rad)

    def carried_by(self, pose: Floats) -> Self:
        return self._replace(
            position_m=pose[:3, 3] + pose[:3, :3] @ self.position_m, rotation=pose[:3, :3] @ self.rotation
        )

    def intrinsics(self, size: Size) -> Floats:
        """As OpenCV has them: the top left pixel's middle is (0, 0)."""
        focal_px = size[0] / 2 / math.tan(self.field_of_view_rad / 2)
        return np.array([[focal_px, 0, (size[0] - 1) / 2], [0, focal_px, (size[1] - 1) / 2], [0, 0, 1]])

    def pose(self) -> Floats:
        """4 x 4, from OpenCV's axes: x right, y down and z forward."""
        forward, left, up = self.rotation.T
        return np.vstack([np.column_stack([-left, -up, forward, self.position_m]), (0, 0, 0, 1)])

    def project(self, points_m: Floats, size_px: int) -> Floats:
        """Rows of (column, row, depth). Pixel (0, 0) is the top left one, and reaches from 0 to 1."""
        depth_m, left_m, up_m = ((points_m - self.position_m) @ self.rotation).T
        focal_px = size_px / 2 / math.tan(self.field_of_view_rad / 2)
        with np.errstate(all="ignore"):
            return np.column_stack(
                [size_px / 2 - focal_px * left_m / depth_m, size_px / 2 - focal_px * up_m / depth_m, depth_m]
            )

    def clip_matrix(self, size: Size, near_m: float, far_m: float) -> Floats:
        """From the world to OpenGL's clip space, upside down, so that a picture is read from its top row."""
        zoom, stretch = 1 / math.tan(self.field_of_view_rad / 2), (far_m + near_m) / (far_m - near_m)
        tall = zoom * (size[0] / size[1])
        lens = [[0, -zoom, 0, 0], [0, 0, -tall, 0], [stretch, 0, 0, -near_m * (1 + stretch)], [1, 0, 0, 0]]
        return np.array(lens) @ self._view()

    def parallel_clip_matrix(self, width_m: float, height_m: float, depth_m: float) -> Floats:
        """The same without perspective, for a box around the camera."""
        lens = [[0, -2 / width_m, 0, 0], [0, 0, -2 / height_m, 0], [2 / depth_m, 0, 0, 0], [0, 0, 0, 1]]
        return np.array(lens) @ self._view()

    def _view(self) -> Floats:
        view = np.eye(4)
        view[:3, :3], view[:3, 3] = self.rotation.T, -self.position_m @ self.rotation
        return view
