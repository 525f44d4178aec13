"""Kernels' checks that a vehicle is upright, on the map, and touches the ground only as its model says."""

import math

from collect_base.jit import inline, kernel, subroutine
from collect_base.records import State
from collect_base.types import Json
from collect_base.vectors import (
    Quaternion,
    Vector,
    Z,
    add,
    cross,
    dot,
    planar_norm,
    rotate,
    scale,
    subtract,
    unit,
    vector,
)
from scenarios.health.endings import LARGEST_MISFIT_M
from scenarios.health.statuses import BLEW_UP, LEFT_THE_MAP, RAN_AGROUND, ROLLED_OVER, RUNNING
from scenarios.vehicles.running.site import Site, ground_at, is_inspected

# On each side of a wheel's centre
_PROBES = 3


class Margins(State):
    """The worst that has passed."""

    largest_misfit_m: float = 0.0
    least_clearance_m: float = math.inf


def margin_notes(margins: Margins) -> Json:
    clearance_m = float(margins.least_clearance_m)
    return {
        "largest_ground_misfit_m": float(margins.largest_misfit_m),
        "least_body_clearance_m": clearance_m if math.isfinite(clearance_m) else None,
    }


@kernel
def chassis_status(site: Site, margins: Margins, step: int, position_m: Vector, attitude: Quaternion) -> int:
    upright = rotate(attitude, Z)[2]
    if not math.isfinite(position_m[0] + position_m[1] + position_m[2] + upright):
        return BLEW_UP
    if step >= 0 and (abs(position_m[0]) > site.bounds.limits_m[0] or abs(position_m[1]) > site.bounds.limits_m[1]):
        return LEFT_THE_MAP  # the way to a rolling start may lie outside
    if upright < site.bounds.least_upright:
        return ROLLED_OVER
    if step % site.course.rules.steps_per_check == 0 if site.bounds.feels else is_inspected(site.clock, step):
        clearance_m = -_body_depth_m(site, position_m, attitude)
        if clearance_m < -LARGEST_MISFIT_M and not site.bounds.feels:
            return RAN_AGROUND
        margins.least_clearance_m = min(margins.least_clearance_m, clearance_m)
    return RUNNING


@kernel
def wheel_fits(site: Site, margins: Margins, centre_m: Vector, axis: Vector, radius_m: float) -> bool:
    """For Chrono's wheel, a disc that feels the plane of the triangle under its lowest point."""
    x_m, y_m, _ = add(centre_m, scale(radius_m, cross(axis, unit(cross(axis, Z)))))
    height_m, normal = ground_at(site, x_m, y_m)
    return fits(margins, wheel_misfit_m(site, centre_m, axis, radius_m, (x_m, y_m, height_m), normal))


@inline
def fits(margins: Margins, misfit_m: float) -> bool:
    if misfit_m > LARGEST_MISFIT_M:
        return False
    margins.largest_misfit_m = max(margins.largest_misfit_m, misfit_m)
    return True


@inline
def depth_m(site: Site, point_m: Vector) -> float:
    return ground_at(site, point_m[0], point_m[1])[0] - point_m[2]


@subroutine
def _body_depth_m(site: Site, position_m: Vector, attitude: Quaternion) -> float:
    """How far the body's lowest point is below the ground."""
    deepest_m = -math.inf
    for point in range(len(site.bounds.outline_m)):
        point_m = add(position_m, rotate(attitude, vector(site.bounds.outline_m[point])))
        deepest_m = max(deepest_m, depth_m(site, point_m))
    return deepest_m


@subroutine
def wheel_misfit_m(
    site: Site, centre_m: Vector, axis: Vector, radius_m: float, felt_m: Vector, normal: Vector
) -> float:
    """How much deeper or shallower a wheel is in the real ground than in the plane through `felt_m` that it feels.

    Both are taken in the wheel's own plane, so they agree on any even slope.
    """
    ahead = unit(cross(axis, Z))
    down = cross(axis, ahead)
    lowest_m = add(centre_m, scale(radius_m, down))
    height_m = felt_m[2] - (normal[0] * (lowest_m[0] - felt_m[0]) + normal[1] * (lowest_m[1] - felt_m[1])) / normal[2]
    below_m = dot(subtract((lowest_m[0], lowest_m[1], height_m), centre_m), down)
    to_plane_m = -below_m * dot(normal, down) / planar_norm(dot(normal, down), dot(normal, ahead))

    to_ground_m, last_m = math.inf, (0.0, 0.0)
    for probe in range(-_PROBES, _PROBES + 1):
        ahead_m = radius_m * probe / _PROBES
        probe_m = add(lowest_m, scale(ahead_m, ahead))
        next_m = ahead_m, radius_m + depth_m(site, probe_m) * down[2]
        if probe > -_PROBES:
            to_ground_m = min(to_ground_m, _distance_to_segment_m(last_m, next_m))
        last_m = next_m
    return abs(min(math.copysign(to_ground_m, below_m), radius_m) - min(to_plane_m, radius_m))


@inline
def _distance_to_segment_m(start_m: tuple[float, float], end_m: tuple[float, float]) -> float:
    """From the origin."""
    x_m, y_m = end_m[0] - start_m[0], end_m[1] - start_m[1]
    share = min(max(-(start_m[0] * x_m + start_m[1] * y_m) / (x_m * x_m + y_m * y_m), 0.0), 1.0)
    return planar_norm(start_m[0] + share * x_m, start_m[1] + share * y_m)
