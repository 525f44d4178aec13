"""How a drive goes: its follower's commands, its first mishaps, and whether it has arrived or is stuck.

The rules are those of NeDM's traversal study. Their times count from the first row.
"""

import math

import numpy as np

from collect_base.jit import inline, kernel, subroutine
from collect_base.records import State
from collect_base.types import Floats, Json
from collect_base.vectors import Quaternion, Vector, X, dot, planar_norm, rotate, store
from scenarios.health.statuses import ARRIVED, GOT_STUCK, RUNNING
from scenarios.vehicles.running.actuators import Command
from scenarios.vehicles.running.course import CHECK_S, Following
from scenarios.vehicles.running.follower import follow, goal_distance_m, pass_waypoints
from scenarios.vehicles.running.site import Site, is_recorded

# In place of a command: the follower is to give it.
FOLLOW = math.nan

_PUSHING_THROTTLE = 0.3
# It is blocked while it has pushed for so many checks and has stayed within this span.
_BLOCKED_CHECKS, _BLOCKED_SPAN_M = round(2.0 / CHECK_S), 0.25
_FIRST_BLOCKAGE_S, _STUCK_AFTER_S = 24.0, 10.0
# It rolls back at the first speed, or at the second if it pushes for that long.
_FIRST_ROLLBACK_S, _ROLLBACK_MPS, _SLIPPING_BACK_MPS, _SLIPPING_BACK_S = 1.0, 0.3, 0.1, 0.05
_ROUNDING_S = 1e-9


class Journey(State):
    """`trail_m` is a ring of the places at the last checks. A mishap is its time, x and y, or NaN.

    An `outcome` is a status, which counts once its row has been `recorded`.
    """

    following: Following = Following()
    trail_m: Floats = np.zeros((_BLOCKED_CHECKS + 1, 2))
    pushing_checks: int = 0
    blocked_since_s: float = math.inf
    slipping_back_s: float = 0.0
    bottomed_s: float = 0.0
    reversing: bool = False
    first_rollback: Floats = np.full(3, np.nan)
    first_body_touch: Floats = np.full(3, np.nan)
    outcome: int = RUNNING
    recorded: bool = False


def journey_notes(journey: Journey) -> Json:
    return {
        f"{mishap}_{key}": None if math.isnan(value) else round(value, 10)
        for mishap in ("first_rollback", "first_body_touch")
        for key, value in zip(("time_s", "x_m", "y_m"), getattr(journey, mishap).tolist(), strict=True)
    }


@kernel
def travel(
    site: Site,
    journey: Journey,
    step: int,
    given: Command,
    position_m: Vector,
    attitude: Quaternion,
    velocity_mps: Vector,
) -> tuple[Command, int]:
    """The step's command, and a status. The states are those of the reference frame."""
    if journey.recorded:
        return given, journey.outcome
    course, step_s, since = site.course, site.clock.step_s, step - site.clock.first_recorded_step
    forward, is_checked = rotate(attitude, X), since >= 0 and since % course.rules.steps_per_check == 0
    speed_mps, command = dot(velocity_mps, forward), given
    if is_checked and len(course.waypoints):
        pass_waypoints(course, journey.following, position_m)
    if math.isnan(given[0]):
        command = follow(course, journey.following, position_m, forward, speed_mps, since >= 0, step_s)
    if since < 0:
        return command, RUNNING

    is_pushing = command[1] - command[2] > _PUSHING_THROTTLE
    journey.reversing = command[3] >= 0.5 or (journey.reversing and speed_mps < 0.0)
    journey.slipping_back_s = (
        journey.slipping_back_s + step_s if is_pushing and speed_mps < -_SLIPPING_BACK_MPS else 0.0
    )
    rolls_back = speed_mps < -_ROLLBACK_MPS or journey.slipping_back_s > _SLIPPING_BACK_S
    if rolls_back and since * step_s > _FIRST_ROLLBACK_S and not journey.reversing:
        mark(journey.first_rollback, site, step, position_m)
    if journey.outcome == RUNNING:
        rules = course.rules
        if (
            rules.ends_at_goal
            and journey.following.waypoint >= rules.last_lap
            and goal_distance_m(course, position_m) <= rules.goal_radius_m
        ):
            journey.outcome = ARRIVED
        elif is_checked and rules.ends_when_stuck:
            is_pushing &= not journey.following.parked
            if _is_stuck(journey, since // rules.steps_per_check, since * step_s, position_m, is_pushing):
                journey.outcome = GOT_STUCK
    journey.recorded = journey.outcome != RUNNING and is_recorded(site.clock, step)
    return command, RUNNING


@inline
def mark(mishap: Floats, site: Site, step: int, position_m: Vector) -> None:
    if math.isnan(mishap[0]) and step >= site.clock.first_recorded_step:
        store(mishap, (step * site.clock.step_s, position_m[0], position_m[1]))


@subroutine
def _is_stuck(journey: Journey, check: int, time_s: float, position_m: Vector, is_pushing: bool) -> bool:
    trail_m = journey.trail_m
    store(trail_m[check % len(trail_m)], position_m[:2])
    is_blocked = journey.pushing_checks >= _BLOCKED_CHECKS and time_s > _FIRST_BLOCKAGE_S - _ROUNDING_S
    journey.pushing_checks = journey.pushing_checks + 1 if is_pushing else 0
    for first in range(len(trail_m)):
        if not is_blocked:
            break
        for second in range(first):
            span_m = planar_norm(trail_m[first, 0] - trail_m[second, 0], trail_m[first, 1] - trail_m[second, 1])
            is_blocked &= span_m <= _BLOCKED_SPAN_M
    journey.blocked_since_s = min(journey.blocked_since_s, time_s) if is_blocked else math.inf
    return time_s - journey.blocked_since_s > _STUCK_AFTER_S - _ROUNDING_S
