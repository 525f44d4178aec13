"""Where a tire touches uneven ground and obstacles.

The tire is a ring of balls as wide as itself, which does not turn with the wheel, and its rim is a smaller ring. A
ball's depth is its radius less its centre's distance from the surroundings, so tread and sidewall, faces, edges and
thin posts are all alike. A ball that two solids press is pushed out of the second only as far as the first has not
done that.
"""

import math
from collections.abc import Sequence

import numpy as np

from collect_base.jit import inline, subroutine
from collect_base.records import Parameters, Scratch, array_of
from collect_base.types import Floats
from collect_base.vectors import (
    ZERO,
    Vector,
    X,
    Z,
    across,
    along,
    cross,
    dot,
    norm,
    scale,
    smoothstep,
    store,
    subtract,
    unit,
    vector,
)
from scenarios.vehicles.running.support import RigidSurfaces, friction_at
from terrain.nearest import Mesh, Relief, gap_to_ground
from terrain.obstacles.search import MOST_PROBES, Box, Probes, grown, measure_solid, next_facet
from terrain.obstacles.solids import GROUND

BALLS, RIM_BALLS = 72, 24
_CIRCLE = np.array([(math.cos(angle), math.sin(angle)) for angle in np.arange(BALLS) * math.tau / BALLS])
# Of the camber. Up to the first the tire reaches as far as a disc does, and is loaded in the wheel's plane. From the
# second on it is loaded where its balls touch.
UPRIGHT_SINE, _LEANING_SINE = 0.15, 0.5
# A ball whose centre comes this near, as a share of its radius, may have neighbours whose centres are deep inside.
_DEEP_SHARE = 0.2

# A wheel's centre and its axis
type Wheel = tuple[Vector, Vector]


class Ring(Parameters):
    """Its balls' centres lie on a circle of radius `core_m`. `gauge` makes one depth of theirs, as `pressure` says."""

    core_m: float
    ball_m: float
    gauge: float


class Touch(Scratch):
    depth_m: float = 0.0
    normal: Floats = np.zeros(3)
    friction: float = 0.0
    touch_class: int = 0


class Envelope(Scratch):
    """The probes are the balls that may touch, and the first `of_tire` are not the rim's.

    Each has its two deepest touches.
    """

    probes: Probes = Probes()
    of_tire: int = 0
    deepest: Sequence[Touch] = array_of(Touch(), copies=MOST_PROBES)
    second: Sequence[Touch] = array_of(Touch(), copies=MOST_PROBES)


def new_ring(radius_m: float, ball_m: float, balls: int) -> Ring:
    """On a plane at the depth D, the cubes of the balls' depths have the integral 32/35 sqrt(2 / core) D^3.5."""
    core_m = radius_m - ball_m
    return Ring(core_m=core_m, ball_m=ball_m, gauge=math.tau / balls / (32 / 35 * math.sqrt(2 / core_m)))


def new_row(ball_m: float, spacing_m: float) -> Ring:
    """For balls in a straight line. An edge presses them as a plane does a ring whose core is 1 / `ball_m`."""
    return Ring(core_m=ball_m, ball_m=ball_m, gauge=spacing_m / (32 / 35 * math.sqrt(2 * ball_m)))


@inline
def uprightness(sine: float) -> float:
    return 1.0 - smoothstep((abs(sine) - UPRIGHT_SINE) / (_LEANING_SINE - UPRIGHT_SINE))


@inline
def wheel_plane(axis: Vector) -> tuple[Vector, Vector]:
    """Downwards and forwards in it."""
    forward = unit(cross(axis, Z if abs(axis[2]) < 0.999 else X))
    return cross(axis, forward), forward


@subroutine
def place_balls(
    envelope: Envelope, tire: Ring, rim: Ring, wheel: Wheel, up: Vector, arc_rad: float, with_rim: bool
) -> None:
    """The tire's within `arc_rad` of where a plane with the normal `up` would touch, and all or none of the rim's."""
    centre_m, (down, forward) = wheel[0], wheel_plane(wheel[1])
    first, last = 0, BALLS - 1
    if arc_rad < 3.0:
        middle, half = math.atan2(-dot(up, forward), -dot(up, down)) * (BALLS / math.tau), arc_rad * (BALLS / math.tau)
        first, last = math.ceil(middle - half), math.floor(middle + half)
    envelope.probes.count = 0
    # In the order of the whole ring, so that sums are the same whichever balls are left out
    for low, high in ((max(first, 0), last), (first + BALLS, min(last, -1) + BALLS)):
        for ball in range(low, high + 1):
            _place(
                envelope,
                along(along(centre_m, tire.core_m * _CIRCLE[ball, 0], down), tire.core_m * _CIRCLE[ball, 1], forward),
            )
    envelope.of_tire = envelope.probes.count
    if with_rim:
        for ball in range(0, BALLS, BALLS // RIM_BALLS):
            _place(
                envelope,
                along(along(centre_m, rim.core_m * _CIRCLE[ball, 0], down), rim.core_m * _CIRCLE[ball, 1], forward),
            )
        _place(envelope, centre_m)


@subroutine
def place_row(envelope: Envelope, from_m: Vector, to_m: Vector, balls: int) -> None:
    envelope.probes.count, envelope.of_tire = 0, balls
    for ball in range(balls):
        _place(envelope, along(from_m, (ball + 0.5) / balls, subtract(to_m, from_m)))


@inline
def _place(envelope: Envelope, point_m: Vector) -> None:
    number = envelope.probes.count
    store(envelope.probes.points_m[number], point_m)
    envelope.deepest[number].depth_m = envelope.second[number].depth_m = 0.0
    envelope.probes.count = number + 1


@subroutine
def touch_ground(
    envelope: Envelope, tire: Ring, rim: Ring, axis: Vector, mesh: Mesh, relief: Relief, surfaces: RigidSurfaces
) -> None:
    """A ball that is far from it tells that the next few are clear too."""
    last_m, clear_m = ZERO, 0.0
    for number in range(envelope.probes.count):
        point_m = vector(envelope.probes.points_m[number])
        ball_m, apart_m = tire.ball_m if number < envelope.of_tire else rim.ball_m, subtract(point_m, last_m)
        if clear_m > ball_m and dot(apart_m, apart_m) < (clear_m - ball_m) ** 2:
            continue
        gap_m, normal = gap_to_ground(mesh, relief, point_m, ball_m)
        last_m, clear_m = point_m, gap_m
        if gap_m < ball_m:
            friction = friction_at(surfaces.frictions, along(point_m, -gap_m, normal))
            _offer(envelope, number, _depth_m(ball_m, gap_m, dot(normal, axis)), normal, friction, GROUND)


@subroutine
def touch_obstacles(
    envelope: Envelope, tire: Ring, rim: Ring, axis: Vector, box_m: Box, first: int, surfaces: RigidSurfaces
) -> None:
    """`box_m` holds the wheel, and `first` is the first facet in it."""
    probes, tree = envelope.probes, surfaces.obstacles
    while first < len(tree.facets):
        facet, following, least_m = tree.facets[first], measure_solid(tree, box_m, first, probes, tire.ball_m), math.inf
        for number in range(probes.count):
            least_m = min(least_m, probes.gaps_m[number])
        if least_m < _DEEP_SHARE * tire.ball_m:
            wider_m = grown(box_m, tire.core_m)
            from_start = next_facet(tree, wider_m, first - facet.before)
            measure_solid(tree, wider_m, from_start, probes, tire.core_m + tire.ball_m)
        for number in range(probes.count):
            ball_m, normal = tire.ball_m if number < envelope.of_tire else rim.ball_m, vector(probes.normals[number])
            if probes.gaps_m[number] < ball_m:
                depth_m = _depth_m(ball_m, probes.gaps_m[number], dot(normal, axis))
                _offer(envelope, number, depth_m, normal, facet.friction, facet.touch_class)
        first = following


@inline
def _depth_m(ball_m: float, gap_m: float, sine: float) -> float:
    return ball_m * math.sqrt(1.0 - min(abs(sine), UPRIGHT_SINE) ** 2) - gap_m


@inline
def _offer(envelope: Envelope, number: int, depth_m: float, normal: Vector, friction: float, touch_class: int) -> None:
    deepest, second = envelope.deepest[number], envelope.second[number]
    if depth_m > deepest.depth_m:
        if deepest.depth_m > 0.0:
            _keep(second, deepest.depth_m, vector(deepest.normal), deepest.friction, deepest.touch_class)
        _keep(deepest, depth_m, normal, friction, touch_class)
    elif depth_m > second.depth_m:
        _keep(second, depth_m, normal, friction, touch_class)


@inline
def _keep(touch: Touch, depth_m: float, normal: Vector, friction: float, touch_class: int) -> None:
    touch.depth_m, touch.friction, touch.touch_class = depth_m, friction, touch_class
    store(touch.normal, normal)


@inline
def touch_point_m(ball_m: float, core_m: Vector, axis: Vector, touch: Touch) -> tuple[Vector, Vector]:
    """From the wheel's centre, for the ball at `core_m`; and the touch's normal within the wheel's plane."""
    normal = vector(touch.normal)
    inwards = scale(1.0 / (norm(across(normal, axis)) + 1e-300), across(normal, axis))
    arm_m = along(core_m, touch.depth_m - ball_m, normal)
    return along(arm_m, uprightness(dot(normal, axis)) * ball_m, subtract(normal, inwards)), inwards
