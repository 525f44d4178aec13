"""Choose few corners for a convex hull. It needs no numba."""

import numpy as np

from collect_base.types import Floats

HULL_CORNERS = 64
_NEGLIGIBLE_M = 5e-5


def few_corners(points_m: Floats) -> Floats:
    """It adds the corner that sticks out most, until none does or there is no room."""
    from scipy.spatial import ConvexHull

    points_m = points_m[ConvexHull(points_m).vertices]
    chosen, rest_m = [0], points_m - points_m[0]
    for _ in range(3):  # a first tetrahedron
        chosen.append(int(np.linalg.norm(rest_m, axis=1).argmax()))
        edge = rest_m[chosen[-1]] / np.linalg.norm(rest_m[chosen[-1]])
        rest_m = rest_m - np.outer(rest_m @ edge, edge)
    while len(chosen) < HULL_CORNERS:
        planes = ConvexHull(points_m[chosen]).equations
        outside_m = (points_m @ planes[:, :3].T + planes[:, 3]).max(axis=1)
        if outside_m.max() < _NEGLIGIBLE_M:
            break
        chosen.append(int(outside_m.argmax()))
    return points_m[chosen]
