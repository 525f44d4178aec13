"""What a hull can reach before it has moved far: some of its own corners, and pieces of the surroundings' ridges.

The lists only spare work. They hold all that touches, in a fixed order, so no row depends on when they were made.
"""

import math

import numpy as np

from collect_base.jit import inline, subroutine
from collect_base.records import Scratch
from collect_base.types import Floats, Integers
from collect_base.vectors import (
    Quaternion,
    Vector,
    add,
    along,
    conjugate,
    dot,
    norm,
    planar_norm,
    rotate,
    scale,
    store,
    subtract,
    vector,
)
from scenarios.multibody.contact.corners import HULL_CORNERS
from scenarios.vehicles.contact.hull import Hull
from scenarios.vehicles.running.support import RigidSurfaces
from terrain.nearest import DEEPEST_M, Cells, Mesh, Relief, cell_sizes_m, cells_under, height_of, survey, vertex_m
from terrain.obstacles.search import Box, Probes, grown, measure_solid, next_facet, with_point
from terrain.obstacles.solids import GROUND
from terrain.surface import surface

_MARGIN_M = 0.25
# A long ridge touches in pieces, so that a body can lie along it.
_PIECE_M = 0.3
_FLAT_M, _FLAT_RAD = 1e-9, 1e-6
# The sum of two bits says what a corner is near.
BY_GROUND, BY_OBSTACLE = 1, 2

type Pose = tuple[Vector, Quaternion]


class Nearby(Scratch):
    """As of the hull's pose in `position_m` and `attitude`. No point of it has `moved_m` further since.

    The pieces themselves are in the `RigidSurfaces`.
    """

    position_m: Floats = np.full(3, np.inf)
    attitude: Floats = np.zeros(4)
    moved_m: float = 0.0
    corners: Integers = np.zeros(HULL_CORNERS, int)
    any_corner: int = 0
    pieces: int = 0
    plane: int = 0
    relief: Relief = Relief()
    probes: Probes = Probes()


@inline
def keep_up(nearby: Nearby, hull: Hull, mesh: Mesh, surfaces: RigidSurfaces, pose: Pose) -> None:
    position_m, attitude = pose
    turn = 0.0
    for k in range(4):
        turn += (attitude[k] - nearby.attitude[k]) ** 2
    nearby.moved_m = norm(subtract(position_m, vector(nearby.position_m))) + 2.0 * hull.reach_m * math.sqrt(turn)
    if not nearby.moved_m < _MARGIN_M:
        nearby.moved_m = 0.0
        _list_anew(nearby, hull, mesh, surfaces, pose)


@subroutine
def _list_anew(nearby: Nearby, hull: Hull, mesh: Mesh, surfaces: RigidSurfaces, pose: Pose) -> None:
    position_m, attitude = pose
    store(nearby.position_m, position_m)
    store(nearby.attitude, attitude)
    probes, box_m = nearby.probes, ((math.inf, math.inf, math.inf), (-math.inf, -math.inf, -math.inf))
    probes.count, nearby.pieces, nearby.any_corner = hull.corners, 0, 0
    for corner in range(hull.corners):
        point_m = add(position_m, rotate(attitude, vector(hull.corners_m[corner])))
        store(probes.points_m[corner], point_m)
        box_m, nearby.corners[corner] = with_point(box_m, point_m), 0
    if hull.corners:
        _list_ground(nearby, hull, mesh, surfaces, grown(box_m, _MARGIN_M))
        _list_obstacles(nearby, hull, surfaces, grown(box_m, _MARGIN_M))
    for corner in range(hull.corners):
        nearby.any_corner |= nearby.corners[corner]


@inline
def _list_ground(nearby: Nearby, hull: Hull, mesh: Mesh, surfaces: RigidSurfaces, box_m: Box) -> None:
    cells = cells_under(mesh, box_m[0], box_m[1])
    if not _list_grounds_ridges(nearby, hull, mesh, surfaces, cells, box_m[0][2]):
        return
    survey(nearby.relief, mesh, cells)
    for corner in range(hull.corners):
        x_m, y_m, z_m = vector(nearby.probes.points_m[corner])
        if (z_m - surface(mesh[0], mesh[1], mesh[2], x_m, y_m)[0]) * nearby.relief.steepest_cosine < _MARGIN_M:
            nearby.corners[corner] |= BY_GROUND


@inline
def _list_grounds_ridges(
    nearby: Nearby, hull: Hull, mesh: Mesh, surfaces: RigidSurfaces, cells: Cells, lowest_m: float
) -> bool:
    """Returns whether any ground is as high as `lowest_m`. The change of slope stands for a ridge's bend."""
    is_reached, (cell_x_m, cell_y_m) = False, cell_sizes_m(mesh)
    for row in range(cells[2], cells[3] + 1):
        for column in range(cells[0], cells[1] + 1):
            near_m, far_m = height_of(mesh, column, row), height_of(mesh, column + 1, row + 1)
            along_x_m, along_y_m = height_of(mesh, column + 1, row), height_of(mesh, column, row + 1)
            if max(near_m, far_m, along_x_m, along_y_m) < lowest_m:
                continue
            is_reached = True
            for right, up, bend_rad in (
                (1, 0, (near_m + along_x_m - far_m - height_of(mesh, column, row - 1)) / cell_y_m),
                (0, 1, (near_m + along_y_m - far_m - height_of(mesh, column - 1, row)) / cell_x_m),
                (1, 1, (near_m + far_m - along_x_m - along_y_m) * planar_norm(1.0 / cell_x_m, 1.0 / cell_y_m)),
            ):
                if bend_rad > _FLAT_RAD:
                    ends_m = vertex_m(mesh, column, row), vertex_m(mesh, column + right, row + up)
                    _list_ridge(nearby, hull, surfaces, ends_m, bend_rad, GROUND, math.nan)
    return is_reached


@inline
def _list_obstacles(nearby: Nearby, hull: Hull, surfaces: RigidSurfaces, box_m: Box) -> None:
    tree = surfaces.obstacles
    number = next_facet(tree, box_m, 0)
    if number == len(tree.facets):
        return
    while number < len(tree.facets):
        facet = tree.facets[number]
        for edge in range(3):
            if facet.ridges_rad[edge] > 0.0:
                ends_m = vector(facet.corners_m[edge]), vector(facet.corners_m[(edge + 1) % 3])
                _list_ridge(
                    nearby, hull, surfaces, ends_m, float(facet.ridges_rad[edge]), facet.touch_class, facet.friction
                )
        number = next_facet(tree, box_m, number + 1)
    box_m = grown(box_m, DEEPEST_M)
    number = next_facet(tree, box_m, 0)
    while number < len(tree.facets):
        number = measure_solid(tree, box_m, number, nearby.probes, DEEPEST_M + _MARGIN_M)
        for corner in range(hull.corners):
            if nearby.probes.gaps_m[corner] < _MARGIN_M:
                nearby.corners[corner] |= BY_OBSTACLE


@subroutine
def _list_ridge(
    nearby: Nearby,
    hull: Hull,
    surfaces: RigidSurfaces,
    ends_m: tuple[Vector, Vector],
    bend_rad: float,
    touch_class: int,
    friction: float,
) -> None:
    """A piece counts by its length and its bend, so that a finer mesh of the same shape is no stiffer."""
    attitude = nearby.attitude
    pose = vector(nearby.position_m), (attitude[0], attitude[1], attitude[2], attitude[3])
    from_m, to_m = in_hull(pose, ends_m[0]), in_hull(pose, ends_m[1])
    if are_beyond(hull, nearby.plane, from_m, to_m, _MARGIN_M):
        return
    whole_m, own_m = subtract(ends_m[1], ends_m[0]), subtract(to_m, from_m)
    count = math.ceil(norm(whole_m) / _PIECE_M)
    middle, half = -dot(from_m, own_m) / dot(own_m, own_m), (hull.reach_m + _MARGIN_M) / norm(own_m)
    for number in range(max(math.floor(count * (middle - half)), 0), min(math.ceil(count * (middle + half)), count)):
        shares = number / count, (number + 1) / count
        _, depth_m, _, nearby.plane = deepest_point(
            hull, along(from_m, shares[0], own_m), along(from_m, shares[1], own_m), nearby.plane, _MARGIN_M
        )
        if depth_m > -_MARGIN_M:
            if nearby.pieces < len(surfaces.pieces):
                piece = surfaces.pieces[nearby.pieces]
                store(piece.ends_m[0], along(ends_m[0], shares[0], whole_m))
                store(piece.ends_m[1], along(ends_m[0], shares[1], whole_m))
                piece.touch_class, piece.friction, piece.plane = touch_class, friction, nearby.plane
                piece.gap_m, piece.share = -depth_m, min(bend_rad / math.pi, 0.5) * norm(whole_m) / (count * _PIECE_M)
            nearby.pieces += 1


@inline
def in_hull(pose: Pose, point_m: Vector) -> Vector:
    return rotate(conjugate(pose[1]), subtract(point_m, pose[0]))


@inline
def depth_behind_m(hull: Hull, plane: int, point_m: Vector) -> float:
    return hull.planes_m[plane, 3] - dot(vector(hull.planes_m[plane]), point_m)


@inline
def are_beyond(hull: Hull, plane: int, from_m: Vector, to_m: Vector, margin_m: float) -> bool:
    return max(depth_behind_m(hull, plane, from_m), depth_behind_m(hull, plane, to_m)) <= -margin_m


@subroutine
def depth_in(hull: Hull, point_m: Vector) -> tuple[float, int]:
    """Behind the nearest plane, and that plane."""
    least_m, nearest = math.inf, 0
    for plane in range(hull.planes):
        depth_m = depth_behind_m(hull, plane, point_m)
        if depth_m < least_m:
            least_m, nearest = depth_m, plane
    return least_m, nearest


@subroutine
def deepest_point(
    hull: Hull, from_m: Vector, to_m: Vector, hint: int, margin_m: float
) -> tuple[float, float, Vector, int]:
    """Of a segment: its share of the way, its depth, the way in which the hull would leave it, and the nearest plane.

    The depth is the least of the planes' depths, and so concave along the segment. Its peak lies at an end, or where a
    rising and a falling plane cross. Beyond `margin_m` outside, only that is certain. `hint` is a plane to try first.
    """
    if are_beyond(hull, hint, from_m, to_m, margin_m):
        return 0.0, -margin_m, (0.0, 0.0, 0.0), hint
    way_m = subtract(to_m, from_m)
    depth_m, rising = depth_in(hull, from_m)
    if dot(vector(hull.planes_m[rising]), way_m) >= 0.0:
        return 0.0, depth_m, scale(-1.0, vector(hull.planes_m[rising])), rising
    depth_m, falling = depth_in(hull, to_m)
    if dot(vector(hull.planes_m[falling]), way_m) <= 0.0:
        return 1.0, depth_m, scale(-1.0, vector(hull.planes_m[falling])), falling
    share, normal = 0.0, (0.0, 0.0, 0.0)
    for _ in range(hull.planes):
        rise_m, fall_m = -dot(vector(hull.planes_m[rising]), way_m), dot(vector(hull.planes_m[falling]), way_m)
        share = (depth_behind_m(hull, falling, from_m) - depth_behind_m(hull, rising, from_m)) / (rise_m + fall_m)
        weight = fall_m / (rise_m + fall_m)
        normal = along(scale(-weight, vector(hull.planes_m[rising])), weight - 1.0, vector(hull.planes_m[falling]))
        depth_m, nearest = depth_in(hull, along(from_m, share, way_m))
        if depth_m > depth_behind_m(hull, rising, along(from_m, share, way_m)) - _FLAT_M:
            break
        if dot(vector(hull.planes_m[nearest]), way_m) < 0.0:
            rising = nearest
        else:
            falling = nearest
    return share, depth_m, normal, rising
