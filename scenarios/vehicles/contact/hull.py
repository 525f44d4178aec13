"""A vehicle's body as its kernel has it: one convex hull."""

import functools
from typing import NamedTuple

import numpy as np

from collect_base.records import Parameters
from collect_base.types import Floats
from scenarios.multibody.contact.corners import HULL_CORNERS
from scenarios.multibody.contact.solids import HULL_FACES
from scenarios.vehicles.body import Corners
from scenarios.vehicles.contact.rubbing import Bristle, new_bristle
from terrain.nearest import DEEPEST_M

# Of the whole vehicle on one corner. It sinks in by 5 mm at rest, and by 17 cm in a crash at 10 m/s.
_BOUNCE_RADPS = 45.0
# On the way in and out. A body that is crushed hardly springs back: cars part at 0.1 to 0.2 of their speed.
_DAMPING_RATIOS = np.array([0.3, 3.0])
# Shares of the way to its middle: where its stiffness has doubled, and beyond which it would let a post through
_STIFFENING_SHARE, _DEEPEST_SHARE = 0.45, 0.9


class Hull(Parameters):
    """About the chassis's centre of mass. A plane is its outward normal and its distance.

    Without corners, it touches nothing.
    """

    corners: int = 0
    corners_m: Floats = np.zeros((HULL_CORNERS, 3))
    planes: int = 0
    planes_m: Floats = np.zeros((HULL_FACES, 4))
    middle_m: Floats = np.zeros(3)
    reach_m: float = 0.0
    box_middle_m: Floats = np.zeros(3)
    half_box_m: Floats = np.zeros(3)
    # As a `Presser` in soil has it
    least_kgpm2: float = 1.0
    stiffness_npm: float = 0.0
    stiffening_m: float = 1.0
    deepest_m: float = 1.0
    damping_nspm: Floats = np.zeros(2)
    chassis_kg: float = 1.0
    moments_kgm2: Floats = np.ones(3)
    friction: float = 0.0
    bristle: Bristle = Bristle(stiffness_npm=0.0, damping_nspm=0.0)


class Shape(NamedTuple):
    """In the chassis reference frame. `thickness_m` is the depth of its middle."""

    corners_m: Floats
    planes_m: Floats
    thickness_m: float

    def underside_m(self, points: int) -> Floats:
        """So many points of its surface: its lowest corners, and a grid as seen from below."""
        low_m, high_m, columns = self.corners_m.min(axis=0), self.corners_m.max(axis=0), 5
        x_m, y_m = np.meshgrid(*map(np.linspace, low_m[:2], high_m[:2], (points // 2 // columns + 2, columns + 2)))
        grid_m, floors = (
            np.column_stack([x_m[1:-1, 1:-1].ravel(), y_m[1:-1, 1:-1].ravel()]),
            self.planes_m[:, 2] < -1e-6,
        )
        z_m = ((self.planes_m[floors, 3] - grid_m @ self.planes_m[floors, :2].T) / self.planes_m[floors, 2]).max(axis=1)
        grid_m = np.column_stack([grid_m, z_m])
        on_it = (grid_m @ self.planes_m[:, :3].T - self.planes_m[:, 3]).max(axis=1) < 1e-6
        return np.resize(
            np.vstack([grid_m[on_it], self.corners_m[np.argsort(self.corners_m[:, 2], kind="stable")]]), (points, 3)
        )


@functools.lru_cache(maxsize=8)
def shape_of(points_m: Corners) -> Shape:
    from scipy.spatial import ConvexHull

    hull = ConvexHull(points_m)
    corners_m, planes_m = hull.points[hull.vertices], hull.equations * (1, 1, 1, -1)
    planes_m = planes_m[np.unique(planes_m.round(6), axis=0, return_index=True)[1]]
    return Shape(corners_m, planes_m, float((planes_m[:, 3] - planes_m[:, :3] @ corners_m.mean(axis=0)).min()))


def new_hull(
    shape: Shape, origin_m: Floats, friction: float, masses_kg: tuple[float, float], moments_kgm2: Floats, step_s: float
) -> Hull:
    """`masses_kg` are the whole vehicle's and the chassis's, and `origin_m` leads to the reference point."""
    corners_m, planes_m = (
        shape.corners_m + origin_m,
        shape.planes_m + np.outer(shape.planes_m[:, :3] @ origin_m, (0, 0, 0, 1)),
    )
    vehicle_kg, chassis_kg = masses_kg
    levers_m2 = np.square(corners_m).sum(axis=1, keepdims=True) - np.square(corners_m)
    least_kg = 1 / (1 / chassis_kg + (levers_m2 / moments_kgm2).sum(axis=1).max())
    thickness_m = min(shape.thickness_m, DEEPEST_M)
    return Hull(
        corners=len(corners_m),
        corners_m=np.resize(corners_m, (HULL_CORNERS, 3)),
        planes=len(planes_m),
        planes_m=np.resize(planes_m, (HULL_FACES, 4)),
        middle_m=corners_m.mean(axis=0),
        reach_m=np.linalg.norm(corners_m, axis=1).max(),
        box_middle_m=(corners_m.min(axis=0) + corners_m.max(axis=0)) / 2,
        half_box_m=np.ptp(corners_m, axis=0) / 2,
        least_kgpm2=least_kg / np.ptp(corners_m, axis=0)[:2].prod(),
        stiffness_npm=vehicle_kg * _BOUNCE_RADPS**2,
        stiffening_m=_STIFFENING_SHARE * thickness_m,
        deepest_m=_DEEPEST_SHARE * thickness_m,
        damping_nspm=2 * _DAMPING_RATIOS * _BOUNCE_RADPS * vehicle_kg,
        chassis_kg=chassis_kg,
        moments_kgm2=moments_kgm2,
        friction=friction,
        bristle=new_bristle(least_kg, step_s),
    )
