"""The joystick as a pilot, which can seek the objects."""

import math
from typing import Any

import numpy as np

from collect_base.types import Floats
from drivers.joystick import TabletopScenario
from scenarios.tabletop.robot.kinematics import CLIP_BOX_M, COMMAND_ORIGIN_M, STEP_PER_ACTION_M

_FRAMES_PER_OBJECT = 50, 125
_REACH_M = 0.03  # beyond the clip box, an object's side can still be touched


class Steering:
    def __init__(self, scenario: TabletopScenario) -> None:
        self._stick, self._state = scenario.joystick, np.zeros(3)
        # RandomState, unlike Generator, promises the same stream in every NumPy release.
        self._noise, self._choices = (
            np.random.RandomState(np.random.PCG64([scenario.seed, stream])) for stream in (0, 1)
        )
        self._chosen, self._frames_left = 0, 0

    def commands(self, tick: int, most: int, world: Any) -> Floats:
        stick = self._stick
        toward = (
            self._toward(world.target_m, world.state.objects[:, :3] - COMMAND_ORIGIN_M) if stick.seek else np.zeros(3)
        )
        self._state = stick.next_state(self._state, self._noise.standard_normal(3), toward)
        return stick.action(self._state)[None]

    def _toward(self, target_m: Floats, centres_m: Floats) -> Floats:
        """On the joystick's axes. It keeps to one object for a few seconds, and prefers near ones."""
        aims_m = centres_m.clip(*CLIP_BOX_M)
        in_reach = np.linalg.norm(aims_m - centres_m, axis=1) < _REACH_M
        if not in_reach.any():
            return np.zeros(3)
        if self._frames_left <= 0 or not in_reach[self._chosen]:
            weights = in_reach / (np.linalg.norm(aims_m - target_m, axis=1) + 0.05) ** 3
            self._chosen = self._choices.choice(len(weights), p=weights / weights.sum())
            self._frames_left = self._choices.randint(*_FRAMES_PER_OBJECT)
        self._frames_left -= 1
        way = (aims_m[self._chosen] - target_m) / STEP_PER_ACTION_M
        return way / max(math.hypot(*way), 1.0)
