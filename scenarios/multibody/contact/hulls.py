"""A convex piece as the contact kernels take it: few corners, and its faces."""

from typing import Any

import numpy as np

from collect_base.types import Floats, Json
from scenarios.multibody.contact.corners import HULL_CORNERS, few_corners
from scenarios.multibody.contact.solids import FACE_CORNERS, HULL, HULL_FACES


def hull_solid(points_m: Floats, standing: Floats, rounding_m: float) -> Json:
    """The fields of a `Solid`. Its core is shrunk by the rounding, along the axes in which it stands."""
    upright_m = points_m @ standing.T
    middle_m, half_m = (upright_m.max(axis=0) + upright_m.min(axis=0)) / 2, np.ptp(upright_m, axis=0) / 2
    return rounded_core(
        (middle_m + (upright_m - middle_m) * (1 - rounding_m / half_m).clip(0.2)) @ standing, rounding_m
    )


def rounded_core(core_m: Floats, rounding_m: float) -> Json:
    """The fields of the `Solid` that lies within the rounding of these points' hull."""
    from scipy.spatial import ConvexHull

    corners_m = few_corners(core_m)
    centre_m = corners_m.mean(axis=0)
    hull, corners_m = ConvexHull(corners_m - centre_m), corners_m - centre_m

    normals, faces = np.zeros((HULL_FACES, 3)), np.zeros((HULL_FACES, 1 + FACE_CORNERS), np.int64)
    planes = hull.equations[np.unique(hull.equations.round(6), axis=0, return_index=True)[1]]
    for face, normal, plane in zip(faces, normals, planes, strict=False):
        own = _in_turn(corners_m, np.flatnonzero(np.abs(corners_m @ plane[:3] + plane[3]) < 1e-6), plane[:3])
        own = own[np.linspace(0, len(own), min(len(own), FACE_CORNERS), endpoint=False).astype(int)]
        normal[:], face[0], face[1 : 1 + len(own)] = plane[:3], len(own), own
    return {
        "kind": HULL,
        "rounding_m": rounding_m,
        "own_centre_m": centre_m,
        "hull_counts": np.array([len(corners_m), len(planes)]),
        "hull_m": np.vstack([corners_m, np.zeros((HULL_CORNERS - len(corners_m), 3))]),
        "hull_normals": normals,
        "hull_faces": faces,
    }


def _in_turn(corners_m: Floats, numbers: Any, normal: Floats) -> Any:
    arms_m = corners_m[numbers] - corners_m[numbers].mean(axis=0)
    return numbers[np.argsort(np.arctan2(np.cross(arms_m[0], arms_m) @ normal, arms_m @ arms_m[0]))]
