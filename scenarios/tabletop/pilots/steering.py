"""The joystick as a pilot."""

from typing import Any

import numpy as np

from collect_base.types import Floats
from drivers.joystick import Stick

# Of a gripper, in each frame: how much of its rate of yaw is kept, what is added, and how often it opens or closes
_YAW_KEPT, _YAW_NOISE, _GRIP_CHANCE = 0.92, 0.3, 0.02


def stream(seed: int, number: int) -> np.random.RandomState:
    """RandomState, unlike Generator, promises the same numbers in every NumPy release."""
    return np.random.RandomState(np.random.PCG64([seed, number]))


class Steering:
    def __init__(self, stick: Stick, seed: int) -> None:
        self._stick, self._state, self._noise = stick, np.zeros(3), stream(seed, 0)
        self._turn, self._grip, self._wrist_noise = 0.0, False, stream(seed, 2)

    def commands(self, tick: int, most: int, world: Any) -> Floats:
        action = self.next_action()
        if world.setup.rig.hand.is_gripper:
            self._turn = _YAW_KEPT * self._turn + _YAW_NOISE * self._wrist_noise.standard_normal()
            self._grip ^= self._wrist_noise.random_sample() < _GRIP_CHANCE
            action = np.append(action, [np.clip(self._turn, -3, 3), self._grip])
        return action[None]

    def next_action(self) -> Floats:
        self._state = self._stick.next_state(self._state, self._noise.standard_normal(3))
        return self._stick.action(self._state)
