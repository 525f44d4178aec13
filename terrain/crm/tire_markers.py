"""The boundary markers that stand for a rigid tire. Its axle is the y axis."""

import math
from pathlib import Path

import numpy as np

from collect_base.types import Floats


def read_triangles(path: Path) -> Floats:
    """The corners of a Wavefront file's triangles, of shape (triangles, 3, 3)."""
    lines = [line.split() for line in path.read_text().splitlines()]
    vertices_m = np.array([line[1:4] for line in lines if line[:1] == ["v"]], float)
    return vertices_m[
        [[int(corner.partition("/")[0]) - 1 for corner in line[1:]] for line in lines if line[:1] == ["f"]]
    ]


def staircase(triangles_m: Floats, spacing_m: float) -> Floats:
    """Chrono's layout: the points of a grid that lie inside the mesh."""
    ranges_m = zip(triangles_m.min(axis=(0, 1)), triangles_m.max(axis=(0, 1)), strict=True)
    axes_m = [np.arange(low_m, high_m, spacing_m) for low_m, high_m in ranges_m]
    points_m = np.stack(np.meshgrid(*axes_m, indexing="ij"), axis=-1).reshape(-1, 3)
    return points_m[[_solid_angle(triangles_m - point_m) > 2 * math.pi for point_m in points_m]]


def ring(outer_m: float, inner_m: float, width_m: float, spacing_m: float) -> Floats:
    """Circles of markers. Each has one particle's volume, so the outermost are half a spacing under the tread."""
    planes = max(round(width_m / spacing_m), 1)
    markers_m = []
    for radius_m in np.arange(outer_m - spacing_m / 2, inner_m, -spacing_m):
        count = round(2 * math.pi * radius_m * width_m / planes / spacing_m**2)
        # By angle, so that the markers of one block touch the soil together.
        for k, plane in np.ndindex(count, planes):
            angle_rad, y_m = 2 * math.pi * (k + plane % 2 / 2) / count, width_m * ((plane + 0.5) / planes - 0.5)
            markers_m.append((radius_m * math.cos(angle_rad), y_m, radius_m * math.sin(angle_rad)))
    return np.array(markers_m)


def ring_like(triangles_m: Floats) -> tuple[float, float, float]:
    """The mesh's outer and inner radius, and the width at which a ring has its volume."""
    radii_m = np.hypot(triangles_m[..., 0], triangles_m[..., 2])
    outer_m, inner_m, volume_m3 = radii_m.max(), radii_m.min(), abs(np.linalg.det(triangles_m).sum()) / 6
    return float(outer_m), float(inner_m), float(volume_m3 / (math.pi * (outer_m**2 - inner_m**2)))


def _solid_angle(triangles_m: Floats) -> float:
    """Seen from the origin: 4 pi inside a closed mesh, and 0 outside (Van Oosterom and Strackee)."""
    corners = triangles_m / np.linalg.norm(triangles_m, axis=2, keepdims=True)
    return abs(
        2 * np.arctan2(np.linalg.det(corners), 1 + (corners * np.roll(corners, 1, axis=1)).sum(axis=(1, 2))).sum()
    )
