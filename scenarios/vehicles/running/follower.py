"""Chrono's `ChPathFollowerDriver`, with the gains of NeDM's traversal study."""

import math

import numpy as np

from collect_base.jit import inline, subroutine
from collect_base.vectors import Vector, along, clamp, dot, planar_norm, subtract, vector
from scenarios.vehicles.running.actuators import Command
from scenarios.vehicles.running.course import Course, Following

_STEERING_PER_M, _STEERING_RATE_PER_S = 0.8, 2.0
_PEDAL_PER_MPS, _PEDAL_PER_M = 0.6, 0.05
# Above this throttle, a vehicle that is too fast eases off and does not brake.
_EASING_THROTTLE = 0.2
_WAYPOINTS_AHEAD = 60
_PARKING_M = 3.0


@subroutine
def pass_waypoints(course: Course, following: Following, position_m: Vector) -> None:
    """On to the nearest of the next few, but not across a stretch that leads away and comes back."""
    waypoints, nearest, least_m = course.waypoints, following.waypoint, math.inf
    for number in range(nearest, min(nearest + _WAYPOINTS_AHEAD, len(waypoints))):
        apart_m = planar_norm(waypoints[number, 0] - position_m[0], waypoints[number, 1] - position_m[1])
        if apart_m < least_m:
            nearest, least_m = number, apart_m
        elif apart_m > least_m + course.rules.look_ahead_m:
            break
    is_near = goal_distance_m(course, position_m) < min(_PARKING_M, course.rules.goal_radius_m)
    following.waypoint, following.parked = nearest, is_near & (nearest >= len(waypoints) - 2)


@inline
def goal_distance_m(course: Course, position_m: Vector) -> float:
    return planar_norm(course.waypoints[-1, 0] - position_m[0], course.waypoints[-1, 1] - position_m[1])


@subroutine
def follow(
    course: Course,
    following: Following,
    position_m: Vector,
    forward: Vector,
    speed_mps: float,
    is_off: bool,
    step_s: float,
) -> Command:
    """Before it `is_off`, it only stands."""
    probe_m = along(position_m, course.rules.look_ahead_m, forward)
    aim_m = subtract(_nearest_on_path_m(course, following, probe_m), probe_m)
    wanted = math.copysign(
        _STEERING_PER_M * planar_norm(aim_m[0], aim_m[1]), forward[0] * aim_m[1] - forward[1] * aim_m[0]
    )
    following.steering += clamp(clamp(wanted, 1.0) * is_off - following.steering, _STEERING_RATE_PER_S * step_s)

    lacking_mps = (course.waypoints[following.waypoint, 2] if is_off and not following.parked else 0.0) - speed_mps
    following.lacking_m += step_s * (lacking_mps + following.lacking_mps) / 2
    following.lacking_mps, braking = lacking_mps, 0.0
    pedal = clamp(_PEDAL_PER_MPS * lacking_mps + _PEDAL_PER_M * following.lacking_m, 1.0)
    if pedal > 0.0:
        following.throttle = pedal
    elif following.throttle > _EASING_THROTTLE:
        following.throttle = 1.0 + pedal
    else:
        following.throttle, braking = 0.0, 0.0 - pedal
    return _as_stored(following.steering), _as_stored(following.throttle), _as_stored(braking), 0.0


@inline
def _as_stored(command: float) -> float:
    return np.float64(np.float32(command))


@inline
def _nearest_on_path_m(course: Course, following: Following, probe_m: Vector) -> Vector:
    """The nearest point that can be reached from the last one without moving away."""
    while following.on_path > 0 and _share(course, following.on_path, probe_m) < 0.0:
        following.on_path -= 1
    while following.on_path < len(course.path_m) - 2 and _share(course, following.on_path, probe_m) > 1.0:
        following.on_path += 1
    from_m, to_m = vector(course.path_m[following.on_path]), vector(course.path_m[following.on_path + 1])
    return along(from_m, min(max(_share(course, following.on_path, probe_m), 0.0), 1.0), subtract(to_m, from_m))


@inline
def _share(course: Course, segment: int, probe_m: Vector) -> float:
    from_m = vector(course.path_m[segment])
    way_m = subtract(vector(course.path_m[segment + 1]), from_m)
    return dot(subtract(probe_m, from_m), way_m) / dot(way_m, way_m)
