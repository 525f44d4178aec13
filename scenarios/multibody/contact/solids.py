"""Convex solids. Each is a core, grown by a radius, so that touching solids still have cores that are apart."""

import math

import numpy as np

from collect_base.jit import inline, subroutine
from collect_base.records import Scratch
from collect_base.types import Floats, Integers
from collect_base.vectors import (
    Vector,
    X,
    Y,
    Z,
    across,
    add,
    along,
    cross,
    dot,
    norm,
    scale,
    store,
    subtract,
    unit,
    vector,
)
from scenarios.multibody.contact.corners import HULL_CORNERS

BOX, HULL, CYLINDER, TRIANGLE = range(4)
FACE_CORNERS = 8
HULL_FACES = 2 * HULL_CORNERS - 4
# A face or an edge that is this near to square with a direction can touch in several places.
_FLAT_RAD = 0.05
# On a rim. So many, evenly spaced, are equally stiff whichever way they are turned.
_RIM_POINTS = 8
_LEVEL_RIM_M = 1e-7


class Solid(Scratch):
    """`half_m` is of the core, and a cylinder's axis is the last. Matrices have an axis or a corner in each row.

    Where two solids of the same `part` touch at one point, that counts once.
    """

    kind: int
    body: int
    part: int
    rounding_m: float
    half_m: Floats = np.zeros(3)
    own_centre_m: Floats = np.zeros(3)
    own_axes: Floats = np.eye(3)
    nodes: Integers = np.zeros(3, np.int64)
    # In the world
    centre_m: Floats = np.zeros(3)
    axes: Floats = np.eye(3)
    corners_m: Floats = np.zeros((3, 3))
    bounds_m: Floats = np.zeros((2, 3))
    twists: Floats = np.zeros((3, 6))
    # A hull's corners and faces, in its own axes. A face has a count, and then its corners' numbers in turn.
    hull_counts: Integers = np.zeros(2, np.int64)
    hull_m: Floats = np.zeros((HULL_CORNERS, 3))
    hull_normals: Floats = np.zeros((HULL_FACES, 3))
    hull_faces: Integers = np.zeros((HULL_FACES, 1 + FACE_CORNERS), np.int64)


@inline
def support(solid: Solid, direction: Vector) -> Vector:
    """The core's furthest point."""
    if solid.kind == TRIANGLE:
        return vector(solid.corners_m[_top_corner(solid, direction)])
    if solid.kind == HULL:
        return _hull_support(solid, direction)
    point_m = vector(solid.centre_m)
    for k in range(2 if solid.kind == CYLINDER else 0, 3):
        axis = vector(solid.axes[k])
        point_m = along(point_m, math.copysign(solid.half_m[k], dot(direction, axis)), axis)
    if solid.kind == CYLINDER:
        # Twice, because along the axis the first leaves only rounding errors, and those point anywhere.
        radial = across(across(direction, vector(solid.axes[2])), vector(solid.axes[2]))
        point_m = along(point_m, solid.half_m[0] / (norm(radial) + 1e-18), radial)
    return point_m


@inline
def set_bounds(solid: Solid, margin_m: float) -> None:
    for k, axis in enumerate((X, Y, Z)):
        solid.bounds_m[0, k] = support(solid, scale(-1.0, axis))[k] - solid.rounding_m - margin_m
        solid.bounds_m[1, k] = support(solid, axis)[k] + solid.rounding_m + margin_m


@inline
def is_ball(solid: Solid) -> bool:
    """Its core is a point."""
    return solid.kind == CYLINDER and solid.half_m[2] == 0.0


@inline
def side_radius_m(solid: Solid) -> float:
    """Of the surface around a straight edge."""
    return solid.rounding_m + (solid.half_m[0] if solid.kind == CYLINDER else 0.0)


@inline
def feature(solid: Solid, direction: Vector, outline_m: Floats) -> tuple[int, Vector]:
    """Write the core's face or edge that looks this way. Returns its corners' count, or 1, and a face's normal."""
    if solid.kind == BOX:
        return _box_feature(solid, direction, outline_m)
    if solid.kind == CYLINDER:
        return _cylinder_feature(solid, direction, outline_m)
    if solid.kind == HULL:
        return _hull_feature(solid, direction, outline_m)
    return _triangle_feature(solid, direction, outline_m)


@inline
def _box_feature(solid: Solid, direction: Vector, outline_m: Floats) -> tuple[int, Vector]:
    count, normal = 1, direction
    store(outline_m[0], support(solid, direction))
    for k in range(3):
        axis = vector(solid.axes[k])
        cosine = dot(direction, axis)
        if abs(cosine) >= _FLAT_RAD:
            normal = axis
            continue
        for corner in range(count):
            opposite_m = along(vector(outline_m[corner]), -math.copysign(2 * solid.half_m[k], cosine), axis)
            store(outline_m[2 * count - 1 - corner], opposite_m)
        count *= 2
    return count, normal


@inline
def _cylinder_feature(solid: Solid, direction: Vector, outline_m: Floats) -> tuple[int, Vector]:
    axis, radius_m = vector(solid.axes[2]), solid.half_m[0]
    radial, end_m = across(direction, axis), math.copysign(solid.half_m[2], dot(direction, axis))
    if abs(dot(direction, axis)) < _FLAT_RAD and end_m:
        store(outline_m[0], support(solid, direction))
        store(outline_m[1], along(vector(outline_m[0]), -2 * end_m, axis))
        return 2, axis
    if norm(radial) >= _FLAT_RAD or not radius_m:
        return 1, axis
    # The first point is the rim's lowest, so that a tilted cylinder rolls on a true circle.
    first = unit(radial) if radius_m * norm(radial) > _LEVEL_RIM_M else vector(solid.axes[0])
    middle_m, second = along(vector(solid.centre_m), end_m, axis), cross(axis, first)
    for point in range(_RIM_POINTS):
        angle_rad = 2 * math.pi * point / _RIM_POINTS
        point_m = along(middle_m, radius_m * math.cos(angle_rad), first)
        store(outline_m[point], along(point_m, radius_m * math.sin(angle_rad), second))
    return _RIM_POINTS, axis


@inline
def _triangle_feature(solid: Solid, direction: Vector, outline_m: Floats) -> tuple[int, Vector]:
    top, normal = _top_corner(solid, direction), vector(solid.axes[2])
    for corner in range(3):
        store(outline_m[corner], vector(solid.corners_m[(top + corner) % 3]))
    if abs(dot(direction, normal)) > math.cos(_FLAT_RAD):
        return 3, normal
    drops = (
        dot(direction, unit(subtract(vector(outline_m[0]), vector(outline_m[1])))),
        dot(direction, unit(subtract(vector(outline_m[0]), vector(outline_m[2])))),
    )
    if drops[1] < drops[0]:
        store(outline_m[1], vector(outline_m[2]))
    return 1 + (min(drops[0], drops[1]) < _FLAT_RAD), normal


@inline
def _top_corner(solid: Solid, direction: Vector) -> int:
    top = 0
    for corner in range(1, 3):
        if dot(vector(solid.corners_m[corner]), direction) > dot(vector(solid.corners_m[top]), direction):
            top = corner
    return top


@inline
def hull_corner_m(solid: Solid, corner: int) -> Vector:
    return add(vector(solid.centre_m), _in_world(solid, vector(solid.hull_m[corner])))


@subroutine
def _hull_support(solid: Solid, direction: Vector) -> Vector:
    return hull_corner_m(solid, _furthest(solid.hull_m, solid.hull_counts[0], _in_own_axes(solid, direction)))


@subroutine
def _hull_feature(solid: Solid, direction: Vector, outline_m: Floats) -> tuple[int, Vector]:
    own = _in_own_axes(solid, direction)
    face = _furthest(solid.hull_normals, solid.hull_counts[1], own)
    normal = _in_world(solid, vector(solid.hull_normals[face]))
    if dot(normal, direction) > math.cos(_FLAT_RAD):
        for corner in range(solid.hull_faces[face, 0]):
            store(outline_m[corner], hull_corner_m(solid, solid.hull_faces[face, 1 + corner]))
        return solid.hull_faces[face, 0], normal
    top, count, least = _furthest(solid.hull_m, solid.hull_counts[0], own), 1, _FLAT_RAD
    store(outline_m[0], hull_corner_m(solid, top))
    for corner in range(solid.hull_counts[0]):
        edge_m = subtract(vector(solid.hull_m[top]), vector(solid.hull_m[corner]))
        if dot(edge_m, own) < least * norm(edge_m):
            count, least = 2, dot(edge_m, own) / norm(edge_m)
            store(outline_m[1], hull_corner_m(solid, corner))
    return count, normal


@inline
def _furthest(rows: Floats, count: int, direction: Vector) -> int:
    best, most = 0, -math.inf
    for row in range(count):
        reach = dot(vector(rows[row]), direction)
        if reach > most:
            best, most = row, reach
    return best


@inline
def _in_own_axes(solid: Solid, way: Vector) -> Vector:
    return dot(way, vector(solid.axes[0])), dot(way, vector(solid.axes[1])), dot(way, vector(solid.axes[2]))


@inline
def _in_world(solid: Solid, way: Vector) -> Vector:
    return along(
        along(scale(way[0], vector(solid.axes[0])), way[1], vector(solid.axes[1])), way[2], vector(solid.axes[2])
    )
