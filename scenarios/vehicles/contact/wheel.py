"""Find out what each tire presses on: one plane, which needs no balls, or more."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from collect_base.jit import inline, subroutine
from collect_base.records import Scratch, array_of
from collect_base.types import Floats
from collect_base.vectors import (
    Vector,
    Z,
    across,
    add,
    along,
    cross,
    dot,
    norm,
    planar_norm,
    scale,
    store,
    subtract,
    unit,
    vector,
)
from scenarios.vehicles.contact.carcass import Carcass, elastic_j, elastic_n
from scenarios.vehicles.contact.envelope import (
    UPRIGHT_SINE,
    Envelope,
    Ring,
    Wheel,
    place_balls,
    touch_ground,
    touch_obstacles,
)
from scenarios.vehicles.contact.pressure import Pressure, PressureWork, Sidewall, pressure_on
from scenarios.vehicles.running.support import RigidSurfaces, friction_at
from terrain.nearest import Mesh, Relief, cell_sizes_m, cells_under, place_in_cells, survey
from terrain.obstacles.search import Box, grown, next_facet
from terrain.obstacles.solids import GROUND, NOTHING
from terrain.surface import surface

# Slopes that differ by less count as one plane. The balls would move the deflection by a few tenths of a millimetre.
_SAME_SLOPE = 0.01
# Up to here, c (1 + c^2 / 16) is no shorter than the arc of the chord c.
_LONGEST_CHORD = 1.5
_MARGIN_M = 0.1


class Around(Scratch):
    """What is known of a wheel's surroundings: whether no obstacle was near when it was at `place_m`."""

    relief: Relief = Relief()
    place_m: Floats = np.full(3, np.inf)
    is_clear: bool = False


class TireWork(Scratch):
    around: Sequence[Around]
    envelope: Envelope = Envelope()
    pressure: PressureWork = PressureWork()


class Plane(NamedTuple):
    """The ground's triangle under a wheel, through `point_m`. The wheel's disc is `depth_m` deep in it, or above it.

    `inwards` leads from the disc's deepest point to its centre.
    """

    point_m: Vector
    up: Vector
    inwards: Vector
    depth_m: float


def new_tire_work(wheels: int) -> TireWork:
    return TireWork(around=array_of(Around(), copies=wheels))


@inline
def plane_under(tire: Carcass, mesh: Mesh, wheel: Wheel) -> Plane:
    """The triangle under the disc says where about they touch, and the triangle there gives the plane."""
    centre_m, axis = wheel
    x_m, y_m, _ = along(centre_m, -tire.radius_m, unit(across(Z, axis)))
    up = surface(mesh[0], mesh[1], mesh[2], x_m, y_m)[1]
    x_m, y_m, _ = along(centre_m, -tire.radius_m, unit(across(up, axis)))
    height_m, up = surface(mesh[0], mesh[1], mesh[2], x_m, y_m)
    inwards = unit(across(up, axis))
    point_m = x_m, y_m, height_m
    return Plane(point_m, up, inwards, dot(subtract(point_m, along(centre_m, -tire.radius_m, inwards)), up))


@inline
def find_pressure(
    tire: Carcass,
    work: TireWork,
    sidewall: Sidewall,
    number: int,
    wheel: Wheel,
    plane: Plane,
    motion: tuple[Vector, Vector],
    mesh: Mesh,
    surfaces: RigidSurfaces,
    step_s: float,
) -> Pressure:
    axis, relief, box_m = wheel[1], work.around[number].relief, _box_around(tire.ring, wheel)
    survey(relief, mesh, cells_under(mesh, box_m[0], box_m[1]))
    first = _first_facet(work.around[number], tire, wheel, box_m, surfaces) if len(surfaces.obstacles.facets) else 0
    arc_rad, with_rim = math.pi, True
    if first == len(surfaces.obstacles.facets):
        bend = largest_bend(relief, plane.up)
        is_upright = (
            abs(dot(plane.up, axis)) < UPRIGHT_SINE and plane.depth_m < tire.rim_contact_m and not sidewall.touching
        )
        if is_upright and bend < _SAME_SLOPE:
            return _on_a_plane(tire, wheel, plane, motion, surfaces)
        chord, with_rim = (
            _touching_chord(tire.ring, wheel, plane, bend),
            _touching_chord(tire.rim, wheel, plane, bend) > 0.0,
        )
        if is_upright and not with_rim and (chord == 0.0 or _is_within_triangle(tire, mesh, plane, axis, chord, bend)):
            return _on_a_plane(tire, wheel, plane, motion, surfaces)
        arc_rad = chord * (1.0 + chord * chord / 16) if chord < _LONGEST_CHORD else math.pi
    place_balls(work.envelope, tire.ring, tire.rim, wheel, plane.up, arc_rad, with_rim)
    return _enveloping(
        tire, work.envelope, work.pressure, sidewall, relief, wheel, motion, mesh, surfaces, box_m, first, step_s
    )


@inline
def _box_around(ring: Ring, wheel: Wheel) -> Box:
    centre_m, (x, y, z) = wheel
    cosines = planar_norm(y, z), planar_norm(x, z), planar_norm(x, y)
    half_m = along((ring.ball_m, ring.ball_m, ring.ball_m), ring.core_m, cosines)
    return subtract(centre_m, half_m), add(centre_m, half_m)


@subroutine
def _first_facet(around: Around, tire: Carcass, wheel: Wheel, box_m: Box, surfaces: RigidSurfaces) -> int:
    centre_m, tree = wheel[0], surfaces.obstacles
    if not norm(subtract(centre_m, vector(around.place_m))) < _MARGIN_M:
        store(around.place_m, centre_m)
        around.is_clear = next_facet(tree, grown((centre_m, centre_m), tire.radius_m + _MARGIN_M), 0) == len(
            tree.facets
        )
    return len(tree.facets) if around.is_clear else next_facet(tree, box_m, 0)


@inline
def largest_bend(relief: Relief, up: Vector) -> float:
    """How far the ground's slope around the wheel can differ from the plane's."""
    slope_x, slope_y = -up[0] / up[2], -up[1] / up[2]
    return planar_norm(
        max(relief.slopes[0, 1] - slope_x, slope_x - relief.slopes[0, 0]),
        max(relief.slopes[1, 1] - slope_y, slope_y - relief.slopes[1, 0]),
    )


@inline
def _touching_chord(ring: Ring, wheel: Wheel, plane: Plane, bend: float) -> float:
    """The chord c of the unit circle, from the lowest ball to the furthest that can touch. It is 0 if none can.

    That ball is higher over the plane by core c^2 / 2, and the ground by at most the bend times the way to there.
    """
    cosine = dot(plane.inwards, plane.up)
    if not cosine > 0.1:
        return math.inf
    lowest_m = subtract(along(along(wheel[0], -ring.core_m, plane.inwards), -ring.ball_m, plane.up), plane.point_m)
    reach_m = bend * (abs(lowest_m[0]) + abs(lowest_m[1]) + ring.ball_m * bend / 2) - dot(lowest_m, plane.up)
    square = bend * bend + 2.0 * cosine * reach_m / ring.core_m
    return (bend + math.sqrt(square)) / cosine if square > 0.0 else 0.0


@inline
def _is_within_triangle(tire: Carcass, mesh: Mesh, plane: Plane, axis: Vector, chord: float, bend: float) -> bool:
    """Whether all the ground that those balls can reach is the plane's own triangle."""
    (cell_x_m, cell_y_m), (x_m, y_m, _) = cell_sizes_m(mesh), plane.point_m
    forward = scale(tire.ring.core_m * chord, cross(axis, plane.inwards))
    margin_m = tire.radius_m * (abs(dot(plane.up, axis)) + 2.0 * bend) + abs(plane.depth_m)
    margin_m += tire.ring.core_m * chord * chord * (abs(plane.up[0]) + abs(plane.up[1]))
    u, v = place_in_cells(mesh, x_m, y_m)
    u, v = u - math.floor(u), v - math.floor(v)
    by_u, by_v, margin_u, margin_v = (
        forward[0] / cell_x_m,
        forward[1] / cell_y_m,
        margin_m / cell_x_m,
        margin_m / cell_y_m,
    )
    return (
        min(u, 1.0 - u) > abs(by_u) + margin_u
        and min(v, 1.0 - v) > abs(by_v) + margin_v
        and abs(u - v) > abs(by_u - by_v) + planar_norm(margin_u, margin_v)
    )


@inline
def _on_a_plane(
    tire: Carcass, wheel: Wheel, plane: Plane, motion: tuple[Vector, Vector], surfaces: RigidSurfaces
) -> Pressure:
    """What the balls would give."""
    (centre_m, axis), (_, up, inwards, depth_m) = wheel, plane
    arm_m = along(scale(-tire.radius_m, inwards), max(depth_m, 0.0), up)
    normal_n = stored_j = 0.0
    if depth_m > 0.0:
        # The wheel's leaning and steering move its contact too.
        leaving_mps = dot(add(motion[0], cross(across(motion[1], axis), arm_m)), up)
        normal_n, stored_j = (
            max(elastic_n(tire, depth_m) - tire.damping_nspm * leaving_mps, 0.0),
            elastic_j(tire, depth_m),
        )
    force_n, friction = scale(normal_n, up), friction_at(surfaces.frictions, add(centre_m, arm_m))
    means = dot(up, axis), -dot(arm_m, inwards), dot(arm_m, axis), friction
    return Pressure(
        force_n, cross(arm_m, force_n), stored_j, 0.0, GROUND if depth_m > 0.0 else NOTHING, normal_n, inwards, *means
    )


@subroutine
def _enveloping(
    tire: Carcass,
    envelope: Envelope,
    work: PressureWork,
    sidewall: Sidewall,
    relief: Relief,
    wheel: Wheel,
    motion: tuple[Vector, Vector],
    mesh: Mesh,
    surfaces: RigidSurfaces,
    box_m: Box,
    first: int,
    step_s: float,
) -> Pressure:
    axis = wheel[1]
    touch_ground(envelope, tire.ring, tire.rim, axis, mesh, relief, surfaces)
    touch_obstacles(envelope, tire.ring, tire.rim, axis, box_m, first, surfaces)
    return pressure_on(tire, envelope, work, sidewall, wheel, motion, step_s)
