"""Throws of a scene's only object, while the robot keeps still."""

from typing import Annotated

import numpy as np
from pydantic import Field
from pydantic.dataclasses import dataclass

from collect_base.fields import CHECKED, Number
from collect_base.types import Json
from drivers.base import Driver, integer_seed
from drivers.joystick import Frames

# Along x, beyond the robot's hand and between the side cameras
_FROM_M = -0.4, 0.9, 0.1


@dataclass(frozen=True, config=CHECKED)
class Toss(Driver):
    """The speed is at least half of `speed_mps`. The attitude and the spin's axis are uniform."""

    frames: Frames = 50
    speed_mps: Annotated[Number, Field(ge=0, le=10)] = 1.2
    spin_radps: Annotated[Number, Field(ge=0, le=100)] = 6.0

    def scenario(self, name: str, seeds: np.random.SeedSequence) -> Json:
        rng = np.random.default_rng(seeds)
        attitude, axis = rng.normal(size=4), rng.normal(size=3)
        start = {
            "position_m": list(_FROM_M),
            "quaternion": (attitude / np.linalg.norm(attitude)).tolist(),
            "velocity_mps": [rng.uniform(0.5, 1) * self.speed_mps, 0.0, 0.0],
            "angular_velocity_radps": (rng.uniform(0, self.spin_radps) * axis / np.linalg.norm(axis)).tolist(),
        }
        timing = {"frames": self.frames, "settling_frames": 0, "actions": [[0.0, 0.0, 0.0]] * self.frames}
        return {"name": name, "family": "toss", "seed": integer_seed(seeds), **timing, "start": [start]}
