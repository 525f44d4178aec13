"""Which object is to go where, and whether it has."""

import random
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from collect_base.types import Floats, Json
from drivers.joystick import Expert
from scenarios.health.endings import SUCCESS
from scenarios.rollout import Pilot
from scenarios.tabletop.contacts import is_on_table
from scenarios.tabletop.objects.shapes import FIRST_OBJECT, GOAL_TOLERANCE_M
from scenarios.tabletop.pilots.survey import LOWEST_M, WAYS, Survey, inside_m, supports_m
from scenarios.tabletop.rig import Rig
from scenarios.tabletop.robot.kinematics import WIDEST_OPENING_M

if TYPE_CHECKING:  # it loads PyChrono
    from scenarios.tabletop.world import TabletopWorld

_GOALS_M = (-0.3, 0.3), (0.55, 0.85)
_DRAWS, _DISTANCES_M = 300, (0.12, 0.35)
_SENTENCES = {"push_to_goal": "Push the {} to", "pick_and_place": "Pick up the {} and put it down at"}
_AT_REST_MPS, _HELD_FRAMES = 0.005, 5
# A grasp takes so much of an object's top, and the fingers open so much wider than it is.
_GRASPED_M, FINGERS_ROOM_M = 0.06, 0.006
_CLOSINGS = np.exp(1j * np.radians(np.arange(-90, 90, 2)))


class Grasp(NamedTuple):
    """The fingers close along `way`. `room_m` is that around the hand."""

    place_m: complex
    height_m: float
    way: complex
    opening_m: float
    room_m: float


def any_task(objects: int, seed: int) -> Json:
    """Push one of the rigid objects to a point that the robot reaches."""
    rng = random.Random(f"{seed} task")
    return {"body": FIRST_OBJECT + rng.randrange(objects), "goal_m": [rng.uniform(*each) for each in _GOALS_M]}


def task_for(expert: Expert, drawn: list[Json], states: Floats, rig: Rig, seed: int) -> Json:
    """The first that is drawn for which there is room, or else the one with the most."""
    survey, rng, tried = Survey(drawn, states, rig), random.Random(f"{seed} task"), []
    grasps = [best_grasp(survey, each) for each in range(len(survey.centres_m))] if expert == "pick_and_place" else []
    for _ in range(_DRAWS):
        number, goal_m = (
            rng.randrange(len(survey.centres_m)),
            complex(*(round(rng.uniform(*each), 2) for each in _GOALS_M)),
        )
        distance_m, reach_m = abs(goal_m - survey.centres_m[number]), drawn[number]["shape"].reach_m
        if grasps:
            room_m = min(
                grasps[number].room_m, survey.room_m(goal_m, but=number) - max(reach_m, rig.hand.radius_m) - 0.015
            )
        else:
            room_m = _room_to_push_m(survey, number, goal_m, reach_m, rig)
        tried.append((min(room_m, distance_m - _DISTANCES_M[0], _DISTANCES_M[1] - distance_m), number, goal_m))
        if tried[-1][0] > 0:
            break
    _, number, goal_m = max(tried, key=lambda each: each[0])
    sentence = task_sentence(expert, [each["name"] for each in drawn], number, survey.centres_m[number], goal_m)
    place = {"body": FIRST_OBJECT + number, "goal_m": [goal_m.real, goal_m.imag], "tolerance_m": GOAL_TOLERANCE_M}
    return {"kind": expert, **place, "sentence": sentence}


def task_sentence(expert: Expert, names: list[str], number: int, start_m: complex, goal_m: complex) -> str:
    """An object that shares its name is told apart by where it starts."""
    start, goal = (f"x = {each.real:z.2f} m, y = {each.imag:z.2f} m" for each in (start_m, goal_m))
    which = names[number] if names.count(names[number]) == 1 else f"{names[number]} at {start}"
    return f"{_SENTENCES[expert].format(which)} {goal}."


def _room_to_push_m(survey: Survey, number: int, goal_m: complex, reach_m: float, rig: Rig) -> float:
    """Along the way, and for the hand behind it. What is slender would topple, and so counts as having none."""
    centre_m = survey.centres_m[number]
    behind_m = centre_m - (goal_m - centre_m) / (abs(goal_m - centre_m) or 1) * (reach_m + rig.hand.radius_m + 0.01)
    rooms_m = survey.room_m(np.linspace(behind_m, goal_m, 12), but=number) - max(reach_m, rig.hand.radius_m)
    slender_m = (
        survey.tops_m[number] / 2 - (survey.backs_m(number) + np.roll(survey.backs_m(number), len(WAYS) // 2)).min()
    )
    return min(rooms_m.min(), float(inside_m(behind_m)), -0.2 * slender_m, survey.tops_m[number] - 1.5 * LOWEST_M)


def best_grasp(survey: Survey, number: int) -> Grasp:
    """Across its centre of mass, and square to two of its sides, or it would twist out."""
    centre_m, plan_m, top_m = survey.centres_m[number], survey.plans_m[number], survey.tops_m[number]
    ahead_m, behind_m = (supports_m(plan_m - centre_m, sign * _CLOSINGS) for sign in (1, -1))
    widths_m, places_m = ahead_m + behind_m, centre_m + _CLOSINGS * (ahead_m - behind_m) / 2
    height_m, openings_m = (
        max(top_m - _GRASPED_M, LOWEST_M),
        (widths_m + 4 * FINGERS_ROOM_M).clip(max=WIDEST_OPENING_M),
    )
    fingers_m = places_m + np.outer((1, -1), _CLOSINGS * (openings_m / 2 + 0.005))
    rail_m = places_m + np.outer((1, 0, -1), 0.045 * _CLOSINGS)
    rooms_m = [
        survey.room_m(fingers_m, height_m, number).min(axis=0) - 0.015,
        survey.room_m(rail_m, height_m + 0.085, number).min(axis=0) - 0.028,
        WIDEST_OPENING_M - FINGERS_ROOM_M - widths_m,
        np.minimum(inside_m(places_m), top_m - 1.5 * LOWEST_M),
    ]
    nearby_m = np.min([np.roll(widths_m, shift) for shift in range(-5, 6)], axis=0)
    room_m = np.min(rooms_m, axis=0) - (widths_m > 1.022 * nearby_m)
    best = (room_m.clip(max=0.01) - 0.2 * widths_m).argmax()
    return Grasp(places_m[best], height_m, _CLOSINGS[best], openings_m[best], room_m[best])


class Judged:
    """It ends the episode once the object has lain at its goal, untouched. What is placed must have been in the air."""

    def __init__(self, pilot: Pilot, task: Json) -> None:
        self._pilot, self._task, self._frames = pilot, task, 0

    def commands(self, tick: int, most: int, world: Any) -> Floats:
        self._judge(world)
        return self._pilot.commands(tick, most, world)

    def _judge(self, world: "TabletopWorld") -> None:
        number, pairs = self._task["body"] - FIRST_OBJECT, world.value("pairs")
        state, is_touched = world.state.objects[number], number in world.touching
        is_placed = world.has_lifted or self._task["kind"] != "pick_and_place"
        is_there = np.hypot(*(state[:2] - self._task["goal_m"])) < self._task["tolerance_m"]
        is_there = is_there and is_on_table(pairs, self._task["body"])
        lies = is_there and not is_touched and np.linalg.norm(state[7:10]) < _AT_REST_MPS
        self._frames = self._frames + 1 if lies and is_placed else 0
        if self._frames > _HELD_FRAMES:
            world.finish(SUCCESS)
