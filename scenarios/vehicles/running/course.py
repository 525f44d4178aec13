"""What a vehicle's kernel knows of its task: the route, if it has one, and the outcomes that end it."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from collect_base.records import Parameters, State
from collect_base.types import Floats, Places
from drivers.route import Route
from scenarios.health.endings import BOTTOMED_OUT, GOAL, STUCK
from terrain import Ground

CHECK_S = 0.05
_PATH_HEIGHT_M, _PATH_SPACING_M = 0.5, 0.1
_SHORT_GAP_M, _LONGEST_GAP_M = 3.0, 10.0


class Rules(Parameters):
    """The goal counts from the waypoint `last_lap` on, since a route may pass it earlier."""

    steps_per_check: int
    ends_at_goal: bool
    ends_when_stuck: bool
    ends_when_bottomed: bool
    goal_radius_m: float
    last_lap: int
    look_ahead_m: float


class Course(NamedTuple):
    """`waypoints` are as in `Route.speed_table`, and `path_m` is the line to steer along. Both may be empty."""

    rules: Rules
    waypoints: Floats
    path_m: Floats


class Following(State):
    """The follower's places on the route, its last commands, and its speed error with that error's integral."""

    waypoint: int = 0
    on_path: int = 0
    parked: bool = False
    steering: float = 0.0
    throttle: float = 0.0
    lacking_mps: float = 0.0
    lacking_m: float = 0.0


def new_course(route: Route | None, end_at: Collection[str], ground: Ground, step_s: float) -> Course:
    waypoints, radius_m = (route.speed_table(), route.goal_radius_m) if route else (np.zeros((0, 3)), 0.0)
    is_near = np.hypot(*(waypoints[:, :2] - waypoints[-1:, :2]).T) < 2 * radius_m
    leavings = np.flatnonzero(is_near[:-1] & ~is_near[1:])
    rules = Rules(
        steps_per_check=max(round(CHECK_S / step_s), 1),
        ends_at_goal=bool(route) and GOAL in end_at,
        ends_when_stuck=STUCK in end_at,
        ends_when_bottomed=BOTTOMED_OUT in end_at,
        goal_radius_m=radius_m,
        last_lap=leavings[-1] + 1 if leavings.size else 0,
        look_ahead_m=route.look_ahead_m if route else 0.0,
    )
    return Course(rules, np.ascontiguousarray(waypoints), _path_m(route, ground) if route else np.zeros((0, 3)))


def _path_m(route: Route, ground: Ground) -> Floats:
    """A natural cubic spline. Through close or evenly spaced waypoints it is Chrono's `ChBezierCurve`.

    That spaces its parameters evenly, and so doubles back where a long gap meets a short one. Here long gaps are
    divided, and count by their length.
    """
    from scipy.interpolate import CubicSpline

    places_m = route.places_m[route.knots()]
    places_m = _divided(places_m, np.abs(np.diff(places_m)) / _LONGEST_GAP_M)
    gaps_m = np.abs(np.diff(places_m))
    knots_m = np.column_stack(
        [places_m.real, places_m.imag, ground.heights_at(places_m.real, places_m.imag) + _PATH_HEIGHT_M]
    )
    parameters = np.append(0.0, np.maximum(gaps_m, _SHORT_GAP_M).cumsum())
    spline = CubicSpline(parameters, knots_m, bc_type="natural")
    return np.ascontiguousarray(spline(_divided(parameters, gaps_m / _PATH_SPACING_M)))


def _divided[Values: (Floats, Places)](values: Values, parts: Floats) -> Values:
    """Each gap in at least so many equal parts."""
    ends = np.append(0, np.ceil(parts).cumsum())
    return np.interp(np.arange(ends[-1] + 1), ends, values)
