"""The load on a vehicle's body from the ground and the obstacles that it touches.

Its corners touch their faces, and their ridges touch it. All these depths d make one, D = (sum of d^4)^(1/4), and the
elastic load is the gradient of an energy of D. So it makes no energy, and is hardly stiffer on a thousand touches than
on one. Damping and friction act on a patch in each eighth of the body.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from collect_base.jit import inline, subroutine
from collect_base.records import Scratch, State, array_of
from collect_base.types import Floats
from collect_base.vectors import (
    ZERO,
    Quaternion,
    Vector,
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
from scenarios.vehicles.contact.hull import Hull
from scenarios.vehicles.contact.nearby import (
    BY_GROUND,
    BY_OBSTACLE,
    Nearby,
    Pose,
    deepest_point,
    depth_in,
    in_hull,
    keep_up,
)
from scenarios.vehicles.contact.rubbing import Patch, add_touch, clear, leading, middle_of, rub, steady_damping_nspm
from scenarios.vehicles.running.support import RigidSurfaces, friction_at
from terrain.nearest import DEEPEST_M, Mesh, Relief, cells_under, gap_to_ground, survey
from terrain.obstacles.search import grown, measure_solid, next_facet, with_point
from terrain.obstacles.solids import GROUND, NOTHING
from terrain.surface import surface

_PATCHES = 8
# As in Hunt and Crossley's law, the damping starts from nothing: it is at most the elastic load for each of these.
_DAMPED_MPS = 0.2


class Scraping(State):
    shear_m: Floats = np.zeros((_PATCHES, 3))
    touching: bool = False


class BodyWork(Scratch):
    """The sums are over all touches, each weighted by its d^3."""

    nearby: Nearby = Nearby()
    relief: Relief = Relief()
    patches: Sequence[Patch] = array_of(Patch(), copies=_PATCHES)
    depths_m4: float = 0.0
    deepest_m: float = 0.0
    normal: Floats = np.zeros(3)
    lever_m: Floats = np.zeros(3)
    touch_class: int = NOTHING
    class_weight: float = 0.0


class BodyContact(NamedTuple):
    """The moment is about the centre of mass. It `holds` unless something has come too deep into the body."""

    force_n: Vector
    moment_nm: Vector
    stored_j: float
    touch_class: int
    holds: bool


@inline
def touch_body(
    hull: Hull,
    state: Scraping,
    work: BodyWork,
    mesh: Mesh,
    surfaces: RigidSurfaces,
    exchange: Exchange,
    body: int,
    step_s: float,
) -> BodyContact:
    """It adds the load to the exchange."""
    pose = position(exchange, body), rotation(exchange, body)
    keep_up(work.nearby, hull, mesh, surfaces, pose)
    if not (work.nearby.any_corner or work.nearby.pieces or state.touching):
        return BodyContact(ZERO, ZERO, 0.0, NOTHING, True)
    _find_touches(hull, work, mesh, surfaces, pose)
    contact = _load(hull, state, work, pose[1], (velocity(exchange, body), angular_velocity(exchange, body)), step_s)
    add_load(exchange, body, contact.force_n, contact.moment_nm)
    return contact


@subroutine
def _find_touches(hull: Hull, work: BodyWork, mesh: Mesh, surfaces: RigidSurfaces, pose: Pose) -> None:
    work.depths_m4 = work.class_weight = 0.0
    work.deepest_m, work.touch_class = 0.0 if work.nearby.pieces <= len(surfaces.pieces) else math.inf, NOTHING
    store(work.normal, ZERO)
    store(work.lever_m, ZERO)
    for patch in work.patches:
        clear(patch)
    if work.nearby.any_corner & BY_GROUND:
        _corners_in_ground(hull, work, mesh, surfaces, pose)
    if work.nearby.any_corner & BY_OBSTACLE:
        _corners_in_obstacles(hull, work, surfaces, pose)
    _ridges_in_hull(hull, work, surfaces, pose)


@inline
def _corners_in_ground(hull: Hull, work: BodyWork, mesh: Mesh, surfaces: RigidSurfaces, pose: Pose) -> None:
    for corner in range(hull.corners):
        if work.nearby.corners[corner] & BY_GROUND:
            point_m = add(pose[0], rotate(pose[1], vector(hull.corners_m[corner])))
            below_m = surface(mesh[0], mesh[1], mesh[2], point_m[0], point_m[1])[0] - point_m[2]
            if below_m > 0.0:
                low_m, high_m = grown((point_m, point_m), min(below_m, DEEPEST_M))
                survey(work.relief, mesh, cells_under(mesh, low_m, high_m))
                gap_m, normal = gap_to_ground(mesh, work.relief, point_m, 0.0)
                _touch(hull, work, pose, point_m, -gap_m, normal, 1.0, GROUND, friction_at(surfaces.frictions, point_m))


@inline
def _corners_in_obstacles(hull: Hull, work: BodyWork, surfaces: RigidSurfaces, pose: Pose) -> None:
    probes, tree = work.nearby.probes, surfaces.obstacles
    probes.count, box_m = 0, ((math.inf, math.inf, math.inf), (-math.inf, -math.inf, -math.inf))
    for corner in range(hull.corners):
        if work.nearby.corners[corner] & BY_OBSTACLE:
            point_m = add(pose[0], rotate(pose[1], vector(hull.corners_m[corner])))
            store(probes.points_m[probes.count], point_m)
            probes.count, box_m = probes.count + 1, with_point(box_m, point_m)
    box_m = grown(box_m, DEEPEST_M)
    number = next_facet(tree, box_m, 0)
    while number < len(tree.facets):
        facet, number = tree.facets[number], measure_solid(tree, box_m, number, probes, DEEPEST_M)
        for probe in range(probes.count):
            point_m, normal = vector(probes.points_m[probe]), vector(probes.normals[probe])
            _touch(hull, work, pose, point_m, -probes.gaps_m[probe], normal, 1.0, facet.touch_class, facet.friction)


@inline
def _ridges_in_hull(hull: Hull, work: BodyWork, surfaces: RigidSurfaces, pose: Pose) -> None:
    """A piece touches at its deepest point and at its shallower end, so that neither jumps when it lies flat."""
    for number in range(min(work.nearby.pieces, len(surfaces.pieces))):
        piece = surfaces.pieces[number]
        if piece.gap_m > work.nearby.moved_m:
            continue
        from_m, to_m = vector(piece.ends_m[0]), vector(piece.ends_m[1])
        own_m = in_hull(pose, from_m), in_hull(pose, to_m)
        share, depth_m, normal, piece.plane = deepest_point(hull, own_m[0], own_m[1], piece.plane, 0.0)
        if depth_m > 0.0:
            point_m = along(from_m, share, subtract(to_m, from_m))
            friction = friction_at(surfaces.frictions, point_m) if piece.touch_class == GROUND else piece.friction
            _touch(
                hull, work, pose, point_m, depth_m, rotate(pose[1], normal), piece.share, piece.touch_class, friction
            )
            first, second = depth_in(hull, own_m[0]), depth_in(hull, own_m[1])
            (depth_m, plane), point_m = (first, from_m) if first[0] < second[0] else (second, to_m)
            normal = rotate(pose[1], scale(-1.0, vector(hull.planes_m[plane])))
            _touch(hull, work, pose, point_m, depth_m, normal, piece.share, piece.touch_class, friction)


@subroutine
def _touch(
    hull: Hull,
    work: BodyWork,
    pose: Pose,
    point_m: Vector,
    depth_m: float,
    normal: Vector,
    share: float,
    touch_class: int,
    friction: float,
) -> None:
    """`normal` is how the depth falls as the body moves. Where two edges cross, it is shorter than 1.

    The touch counts as this `share` of a corner's.
    """
    if not depth_m > 0.0:
        return
    weight, arm_m = share * depth_m**3, subtract(point_m, pose[0])
    work.depths_m4, work.deepest_m = work.depths_m4 + weight * depth_m, max(work.deepest_m, depth_m)
    store(work.normal, along(vector(work.normal), weight, normal))
    store(work.lever_m, along(vector(work.lever_m), weight, cross(arm_m, normal)))
    work.touch_class, work.class_weight = leading((work.touch_class, work.class_weight), (touch_class, weight))
    x_m, y_m, z_m = subtract(rotate(conjugate(pose[1]), arm_m), vector(hull.middle_m))
    patch = work.patches[(x_m > 0.0) + 2 * (y_m > 0.0) + 4 * (z_m > 0.0)]
    add_touch(patch, weight * norm(normal), min(hull.friction, friction), normal, arm_m)


@subroutine
def _load(
    hull: Hull, state: Scraping, work: BodyWork, attitude: Quaternion, motion: tuple[Vector, Vector], step_s: float
) -> BodyContact:
    depth_m, weights = math.sqrt(math.sqrt(work.depths_m4)), 0.0
    for patch in work.patches:
        weights += patch.load
    state.touching = weights > 0.0
    if not state.touching:
        for number in range(_PATCHES):
            store(state.shear_m[number], ZERO)
        return BodyContact(ZERO, ZERO, 0.0, NOTHING, work.deepest_m < hull.deepest_m)

    stiffened = (depth_m / hull.stiffening_m) ** 2
    per_weight_n = hull.stiffness_npm * (1.0 + stiffened) / (depth_m * depth_m)
    force_n, moment_nm = scale(per_weight_n, vector(work.normal)), scale(per_weight_n, vector(work.lever_m))
    stored_j = hull.stiffness_npm * depth_m * depth_m * (0.5 + 0.25 * stiffened)
    for number in range(_PATCHES):
        patch, normal_n = work.patches[number], 0.0
        if patch.load > 0.0:
            arm_m, normal = middle_of(patch)
            elastic_n, leaving_mps = per_weight_n * patch.load, dot(add(motion[0], cross(motion[1], arm_m)), normal)
            steady_nspm = steady_damping_nspm(_mass_shown_kg(hull, attitude, cross(arm_m, normal)), step_s)
            damping_nspm = min(
                hull.damping_nspm[int(leaving_mps > 0.0)] * math.sqrt(1.0 + 3.0 * stiffened), steady_nspm
            )
            damping_spm = min(damping_nspm / (per_weight_n * weights), 1.0 / _DAMPED_MPS)
            normal_n = elastic_n * max(1.0 - damping_spm * leaving_mps, 0.0)
            force_n = along(force_n, normal_n - elastic_n, normal)
            moment_nm = along(moment_nm, normal_n - elastic_n, cross(arm_m, normal))
        rubbing_n, rubbing_nm, sheared_j = rub(hull.bristle, patch, normal_n, state.shear_m[number], motion, step_s)
        force_n, moment_nm, stored_j = add(force_n, rubbing_n), add(moment_nm, rubbing_nm), stored_j + sheared_j
    return BodyContact(force_n, moment_nm, stored_j, work.touch_class, work.deepest_m < hull.deepest_m)


@inline
def _mass_shown_kg(hull: Hull, attitude: Quaternion, lever_m: Vector) -> float:
    """By the chassis, to a push with this moment for each unit of its force."""
    x_m, y_m, z_m = rotate(conjugate(attitude), lever_m)
    moments_kgm2 = hull.moments_kgm2
    return 1.0 / (
        1.0 / hull.chassis_kg + x_m**2 / moments_kgm2[0] + y_m**2 / moments_kgm2[1] + z_m**2 / moments_kgm2[2]
    )
