"""An even slope through the origin."""

import cmath
import math
from dataclasses import asdict
from typing import Annotated, Any

import numpy as np
from pydantic import Field
from pydantic.dataclasses import dataclass

from collect_base.fields import CHECKED, Number
from terrain.base import Fraction, Friction, Ground, Length, Terrain


@dataclass(frozen=True, config=CHECKED)
class Slope(Terrain):
    """It rises towards `uphill_deg`, counted from +x to +y."""

    slope_deg: Annotated[Number, Field(ge=-45, le=45)] = 10.0
    uphill_deg: Annotated[Number, Field(ge=-360, le=360)] = 0.0
    friction: Friction = 0.9
    length_m: Length = 2000.0
    width_m: Length = 2000.0
    keep_within_fraction: Fraction = 0.9

    def ground(self, episode_id: str) -> Ground:
        rise = cmath.rect(math.tan(math.radians(self.slope_deg)), math.radians(self.uphill_deg))
        sides = np.array([-0.5, 0.5])
        heights_m = np.add.outer(rise.imag * self.width_m * sides, rise.real * self.length_m * sides)
        return Ground(heights_m, self.length_m, self.width_m, self.friction, self.keep_within_fraction)

    def published_config(self) -> dict[str, Any]:
        return {"type": "rigid_slope", **asdict(self)}
