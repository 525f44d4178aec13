"""Triangle meshes of primitives."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from collect_base.types import Floats

type Colour = tuple[float, float, float]

_SEGMENTS = 16


class Mesh(NamedTuple):
    """A vertex is a position, a normal and a colour. Triangles run anticlockwise, seen from outside."""

    vertices: Floats
    triangles: NDArray[np.int64]

    def moved(self, shift_m: ArrayLike = (0, 0, 0), rotation: Floats | None = None) -> Self:
        turn = np.eye(3) if rotation is None else rotation.T
        position, normal, colour = np.hsplit(self.vertices, 3)
        return self._replace(vertices=np.hstack([position @ turn + np.asarray(shift_m), normal @ turn, colour]))


def joined(meshes: Sequence[Mesh]) -> Mesh:
    firsts = np.cumsum([0, *(len(mesh.vertices) for mesh in meshes)])
    triangles = [mesh.triangles + first for mesh, first in zip(meshes, firsts, strict=False)]
    return Mesh(np.concatenate([mesh.vertices for mesh in meshes]), np.concatenate(triangles))


def sheet(points_m: Floats, normals: ArrayLike, colour: Colour) -> Mesh:
    """A grid of points, of shape (rows, columns, 3). Its outside is along (down the rows) x (along the columns)."""
    numbers = np.arange(points_m[..., 0].size).reshape(points_m.shape[:2])
    a, b, c, d = numbers[:-1, :-1], numbers[1:, :-1], numbers[1:, 1:], numbers[:-1, 1:]
    vertices = np.concatenate(np.broadcast_arrays(points_m, np.asarray(normals), colour), axis=-1)
    return Mesh(vertices.reshape(-1, 9), np.stack([a, b, c, a, c, d], axis=-1).reshape(-1, 3))


def sides(block: Floats) -> list[Floats]:
    """The six faces of a block of points (x, y, z, ...), each ordered as `sheet` needs."""
    turned = [np.moveaxis(block, [axis, (axis + 1) % 3, (axis + 2) % 3], [0, 1, 2]) for axis in range(3)]
    return [face for each in turned for face in (each[-1], each[0, ::-1])]


def box(size_m: ArrayLike, colour: Colour) -> Mesh:
    corners_m = (np.moveaxis(np.indices((2, 2, 2)), 0, -1) - 0.5) * np.asarray(size_m)
    normals = [sign * axis for axis in np.eye(3) for sign in (1, -1)]
    return joined([sheet(face, normal, colour) for face, normal in zip(sides(corners_m), normals, strict=True)])


def convex(points_m: Floats, colour: Colour) -> Mesh:
    """Their hull."""
    from scipy.spatial import ConvexHull

    hull = ConvexHull(points_m)
    corners_m, normals = points_m[hull.simplices], hull.equations[:, :3]
    turns = np.cross(corners_m[:, 1] - corners_m[:, 0], corners_m[:, 2] - corners_m[:, 0])
    corners_m = np.where(((turns * normals).sum(axis=1) < 0)[:, None, None], corners_m[:, ::-1], corners_m)
    vertices = np.concatenate(np.broadcast_arrays(corners_m, normals[:, None], colour), axis=-1).reshape(-1, 9)
    return Mesh(vertices, np.arange(len(vertices)).reshape(-1, 3))


def turned(outline_m: Sequence[tuple[float, float]], colour: Colour) -> Mesh:
    """A surface of revolution about z. The outline's (radius, z) run from the bottom, round the outside, to the top."""
    angles = np.linspace(0, 2 * np.pi, _SEGMENTS + 1)[:, None]

    def swept(radial: ArrayLike, up: ArrayLike) -> Floats:
        return np.stack(np.broadcast_arrays(np.cos(angles) * radial, np.sin(angles) * radial, up), axis=-1)

    bands = []
    for (r0, z0), (r1, z1) in pairwise(outline_m):
        length_m = np.hypot(r1 - r0, z1 - z0)
        bands.append(sheet(swept([r0, r1], [z0, z1]), swept((z1 - z0) / length_m, (r0 - r1) / length_m), colour))
    return joined(bands)


def cylinder(radius_m: float, low_m: float, high_m: float, colour: Colour) -> Mesh:
    return turned([(0, low_m), (radius_m, low_m), (radius_m, high_m), (0, high_m)], colour)
