"""The ready tasks: for each its scene, what it shows of the robot, and how it draws a goal."""

import cmath
import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from collect_base.types import Floats
from collectors.envs.goals import Delivery, Goal, Path, Place, Point, heading, place_m
from collectors.envs.rewards import Present
from drivers.arm_geometry import JOINTS, clearances_m, end_effector_m
from scenarios.arm.parameters import BASE_AXES, BASE_ORIGIN_M
from scenarios.tabletop.objects.shapes import FIRST_OBJECT

# NeDM's reaching task draws its goals from these poses.
_REACHING_RAD = np.array([[-1.5, 0.1, -0.4, -0.4], [1.5, 0.7, 0.4, 0.4]])
# On the table, where the robot can get behind an object
_PUSHING_M = np.array([[-0.3, 0.55], [0.3, 0.85]])


class Task(NamedTuple):
    """`scales` has the columns that it shows, each with its usual size. `draw` gets the world and its present."""

    collector: str
    overrides: tuple[str, ...]
    control_step_s: float
    duration_s: float
    scales: Mapping[str, float]
    kind: type[Goal]
    draw: Callable[[np.random.Generator, Any, Present], Goal]


def _place_around(nearest_m: float, furthest_m: float, tolerance_m: float, turn_m: float) -> Callable[..., Goal]:
    def draw(rng: np.random.Generator, world: Any, now: Present) -> Goal:
        way_m = cmath.rect(rng.uniform(nearest_m, furthest_m), rng.uniform(-math.pi, math.pi)) * heading(now)
        goal_m = place_m(now) + way_m
        # Where the map ends first, it lies a turn's room from the edge.
        x_m, y_m = np.clip(
            [goal_m.real, goal_m.imag], *np.outer((-1, 1), np.subtract(world.setup.ground.limits_m, turn_m))
        )
        return Place((float(x_m), float(y_m)), tolerance_m, turn_m)

    return draw


def _waypoints(world: Any) -> Floats:
    if world.route is None:
        raise ValueError("this task needs a route; leave driver out, or give the scenario one")
    return np.array(world.route.waypoints)


def _route(_: np.random.Generator, world: Any, __: Present) -> Goal:
    return Path(_waypoints(world))


def _end_of_route(_: np.random.Generator, world: Any, __: Present) -> Goal:
    x_m, y_m, _ = _waypoints(world)[-1].tolist()
    return Place((x_m, y_m), world.route.goal_radius_m, 5.0)


def _point_in_reach(rng: np.random.Generator, _: Any, __: Present) -> Goal:
    while clearances_m(pose_rad := rng.uniform(_REACHING_RAD[0], _REACHING_RAD[1])[None]) < 0.1:
        pass
    x_m, y_m, z_m = (BASE_AXES @ (end_effector_m(pose_rad)[0] - BASE_ORIGIN_M)).tolist()
    return Point((x_m, y_m, z_m), 0.04)


def _delivery(rng: np.random.Generator, _: Any, now: Present) -> Goal:
    x_m, y_m = rng.uniform(_PUSHING_M[0], _PUSHING_M[1]).tolist()
    return Delivery(FIRST_OBJECT + int(rng.integers(len(now.objects["position_m"]))), (x_m, y_m), 0.03)


_MOTION = {"vel_body_x_mps": 5.0, "vel_body_y_mps": 1.0, "yaw_rate_radps": 0.5, "roll_rad": 0.3, "pitch_rad": 0.3}
_DRIVING = _MOTION | {"applied_steering": 1.0}
# Only the task says when a goal is reached.
_ENDS = "scene.end_at=[stuck,rollover,bottomed_out]"
_ROUTES = "driver=routes", _ENDS
_PATCH = "scene.patch={length_m:14,width_m:10,resolution_m:2,ahead_m:5}"
_JOINTS = {f"{name}_{joint}": 1.0 for name in ("q", "qd", "qcmd") for joint in range(JOINTS)}
_TIP = {f"tip_{axis}_m": 0.5 for axis in "xyz"}

TASKS = {
    "HmmwvReachGoal": Task(
        "hmmwv", ("channels=[actuators]", _ENDS), 0.1, 25, _DRIVING, Place, _place_around(20, 40, 2.5, 5)
    ),
    "HmmwvTrackPath": Task("hmmwv", ("channels=[actuators]", *_ROUTES), 0.1, 60, _DRIVING, Path, _route),
    "HmmwvTraverse": Task(
        "hmmwv",
        ("terrain=arena", "channels=[actuators,terrain]", _PATCH, *_ROUTES),
        0.1,
        60,
        _DRIVING | {"terrain_patch_m": 2.0},
        Place,
        _end_of_route,
    ),
    "M113ReachGoal": Task("m113", (_ENDS,), 0.1, 25, _MOTION, Place, _place_around(10, 25, 1.5, 3)),
    "ArmReach": Task("arm", (), 0.02, 3, _JOINTS, Point, _point_in_reach),
    "TabletopPush": Task("tabletop", ("cameras=none",), 0.04, 12, _TIP, Delivery, _delivery),
}
