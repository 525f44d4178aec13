"""The load on a vehicle's body from soil that it sinks into."""

import math

import numpy as np

from collect_base.jit import inline, subroutine
from collect_base.records import State
from collect_base.types import Integers
from collect_base.vectors import (
    ZERO,
    Vector,
    X,
    Y,
    Z,
    add,
    along,
    conjugate,
    cross,
    dot,
    norm,
    rotate,
    scale,
    store,
    subtract,
    vector,
)
from scenarios.multibody.exchange import Exchange, add_load, angular_velocity, position, rotation, velocity
from scenarios.vehicles.contact.body import BodyContact
from scenarios.vehicles.contact.hull import Hull
from terrain.obstacles.solids import GROUND
from terrain.scm.grid import node_at
from terrain.scm.law import LEAST_UPWARDS, Bed, Point, Presser, press, throw, wall_n
from terrain.scm.wheel import nodes_within
from terrain.surface import surface

# The nodes near the body are sought this often. The margin covers what its speed does not foretell.
_SURVEY_S, _MARGIN_M = 0.02, 0.03

# The body's forward, left and up
type Axes = tuple[Vector, Vector, Vector]


class Wading(State):
    """The first and the last i, and then j, of the nodes that may touch the body."""

    near: Integers = np.array([0, -1, 0, -1])


@inline
def sink_body(
    bed: Bed, number: int, hull: Hull, state: Wading, rigid: BodyContact, exchange: Exchange, body: int, step: int
) -> BodyContact:
    """It adds the soil's load to the exchange, and to the body's contact with what is `rigid`."""
    if step % max(round(_SURVEY_S / bed.step_s), 1) == 0 and hull.corners:
        _survey(bed, hull, state, exchange, body)
    if state.near[0] > state.near[1]:
        return rigid
    force_n, moment_nm = _load(bed, number, hull, state, exchange, body)
    if not bed.spoils[number].area_m2:
        return rigid
    add_load(exchange, body, force_n, moment_nm)
    force_n, moment_nm = add(rigid.force_n, force_n), add(rigid.moment_nm, moment_nm)
    return BodyContact(force_n, moment_nm, rigid.stored_j, max(rigid.touch_class, GROUND), rigid.holds)


@inline
def _axes(exchange: Exchange, body: int) -> Axes:
    attitude = rotation(exchange, body)
    return rotate(attitude, X), rotate(attitude, Y), rotate(attitude, Z)


@inline
def _in_body(axes: Axes, offset_m: Vector) -> Vector:
    return dot(offset_m, axes[0]), dot(offset_m, axes[1]), dot(offset_m, axes[2])


@inline
def _reach_m(axes: Axes, half_m: Vector, axis: int) -> float:
    return abs(axes[0][axis]) * half_m[0] + abs(axes[1][axis]) * half_m[1] + abs(axes[2][axis]) * half_m[2]


@subroutine
def _survey(bed: Bed, hull: Hull, state: Wading, exchange: Exchange, body: int) -> None:
    """Which nodes lie in the box round the body, grown by as far as it can move until the next survey."""
    axes, attitude, spacing_m = _axes(exchange, body), rotation(exchange, body), bed.grid.spacing_m
    (u, v, w), swing_mps = (
        _in_body(axes, velocity(exchange, body)),
        norm(angular_velocity(exchange, body)) * hull.reach_m,
    )
    speeds_mps = abs(u) + swing_mps, abs(v) + swing_mps, abs(w) + swing_mps
    half_m = along(add(vector(hull.half_box_m), (_MARGIN_M, _MARGIN_M, _MARGIN_M)), _SURVEY_S, speeds_mps)
    half_m = scale(min(2.0 * hull.reach_m / max(half_m), 1.0), half_m)  # in case it has blown up
    middle_m = add(position(exchange, body), rotate(attitude, vector(hull.box_middle_m)))
    first_i = first_j = 2**31
    last_i = last_j = -(2**31)
    for j in nodes_within(middle_m[1], _reach_m(axes, half_m, 1), 1.0 / spacing_m):
        for i in nodes_within(middle_m[0], _reach_m(axes, half_m, 0), 1.0 / spacing_m):
            point_m = i * spacing_m, j * spacing_m, node_at(bed.grid, i, j).surface_m
            x_m, y_m, z_m = _in_body(axes, subtract(point_m, middle_m))
            if abs(z_m) < half_m[2] and abs(x_m) < half_m[0] and abs(y_m) < half_m[1]:
                first_i, last_i, first_j, last_j = min(first_i, i), max(last_i, i), min(first_j, j), max(last_j, j)
    store(state.near, (first_i, last_i, first_j, last_j))


@subroutine
def _load(bed: Bed, number: int, hull: Hull, state: Wading, exchange: Exchange, body: int) -> tuple[Vector, Vector]:
    grid, axes, centre_m = bed.grid, _axes(exchange, body), position(exchange, body)
    attitude, centre_mps, spin_radps = (
        rotation(exchange, body),
        velocity(exchange, body),
        angular_velocity(exchange, body),
    )
    up, kgpm2 = surface(grid.top[0], grid.top[1], grid.top[2], centre_m[0], centre_m[1])[1], hull.least_kgpm2
    presser = Presser(number, 2.0 * hull.half_box_m[1], up, hull.friction, kgpm2, kgpm2, norm(centre_mps), 0.0)
    upright, force_n, moment_nm, plane = rotate(conjugate(attitude), Z), ZERO, ZERO, 0
    shoved = bed.spoils[number].shoved[0], bed.spoils[number].shoved[1], 0.0
    ahead = scale(1.0 / max(norm(shoved), 1e-12), shoved)
    for j in range(state.near[2], state.near[3] + 1):
        for i in range(state.near[0], state.near[1] + 1):
            node = node_at(grid, i, j)
            arm_m = subtract((i * grid.spacing_m, j * grid.spacing_m, node.surface_m), centre_m)
            depth_m, plane = _depth_m(hull, _in_body(axes, arm_m), upright, plane)
            if not depth_m > 0.0:
                continue
            normal, arm_m = rotate(attitude, scale(-1.0, vector(hull.planes_m[plane]))), along(arm_m, -depth_m, Z)
            point = Point(depth_m, normal, add(centre_mps, cross(spin_radps, arm_m)), 1.0, ZERO, 0.0, 0.0)
            push = press(bed, presser, i, j, node, point)
            push_n = along(push.rubbing_n, push.load_n, normal)
            # Where the underside ends, or rises too steeply for the grid, the body pushes a wall of soil.
            next_m = along(along(arm_m, grid.spacing_m, ahead), hull.reach_m, Z)
            if _depth_m(hull, _in_body(axes, next_m), upright, plane)[0] == 0.0:
                push_n = along(push_n, -wall_n(bed, i, j, ahead, centre_m[2] + arm_m[2], push.pressure_pa), shoved)
            force_n, moment_nm = add(force_n, push_n), add(moment_nm, cross(arm_m, push_n))
    middle_m = add(centre_m, rotate(attitude, vector(hull.box_middle_m)))
    throw(bed, number, middle_m, centre_mps, axes[1], (hull.half_box_m[0], hull.half_box_m[1]))
    return force_n, moment_nm


@inline
def _depth_m(hull: Hull, point_m: Vector, upright: Vector, guess: int) -> tuple[float, int]:
    """How far a point lies upright above the hull's underside, and that plane. The point may be above the hull.

    It is 0 if no underside is below it that is level enough, and the plane is then a guess for the next point.
    """
    normal = vector(hull.planes_m[guess])
    if dot(normal, point_m) >= hull.planes_m[guess, 3] and dot(normal, upright) <= 0.0:
        return 0.0, guess
    depth_m, roof_m, lowest = math.inf, 0.0, guess
    for plane in range(hull.planes):
        normal = vector(hull.planes_m[plane])
        inside_m, downwards = hull.planes_m[plane, 3] - dot(normal, point_m), -dot(normal, upright)
        if downwards < 0.0:
            roof_m = max(roof_m, inside_m / downwards)
        elif not inside_m > 0.0:
            return 0.0, plane
        elif inside_m < depth_m * downwards:
            depth_m, lowest = inside_m / downwards, plane
    is_level = -dot(vector(hull.planes_m[lowest]), upright) > LEAST_UPWARDS
    return depth_m if is_level and depth_m > roof_m else 0.0, lowest
