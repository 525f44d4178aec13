"""Level ground without an edge."""

from typing import Any

import numpy as np
from pydantic.dataclasses import dataclass

from collect_base.fields import CHECKED
from terrain.base import Friction, Ground, Terrain


@dataclass(frozen=True, config=CHECKED)
class Flat(Terrain):
    friction: Friction = 0.9

    def ground(self, episode_id: str) -> Ground:
        return Ground(np.zeros((2, 2)), length_m=1.0, width_m=1.0, friction=self.friction)

    def published_config(self) -> dict[str, Any]:
        return {"type": "rigid", "length_m": None, "width_m": None, "friction": self.friction}
