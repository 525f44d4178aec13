"""Where a vehicle's episode begins."""

import cmath
import math
from typing import Annotated

import numpy as np
from pydantic import BaseModel, Field

from collect_base.fields import CHECKED, Number


class Start(BaseModel):
    """The values of the columns of these names at time 0. The vehicle is already rolling, straight ahead unless told.

    Left unset, a turning vehicle's `applied_steering` is what holds it in that turn.
    """

    model_config = CHECKED
    x_m: Annotated[Number, Field(ge=-1e6, le=1e6)] = 0.0
    y_m: Annotated[Number, Field(ge=-1e6, le=1e6)] = 0.0
    yaw_rad: Annotated[Number, Field(ge=-100, le=100)] = 0.0
    speed_mps: Annotated[Number, Field(ge=0)] = 0.0
    vel_body_y_mps: Annotated[Number, Field(ge=-10, le=10)] | None = None
    yaw_rate_radps: Annotated[Number, Field(ge=-3, le=3)] | None = None
    applied_steering: Annotated[Number, Field(ge=-1, le=1)] | None = None

    def on_the_way(self, time_s: float) -> tuple[complex, float]:
        """The place, as x + iy, and the yaw that these velocities would give at that time."""
        turn_rad = (self.yaw_rate_radps or 0.0) * time_s
        chord_m = complex(self.speed_mps, self.vel_body_y_mps or 0.0) * time_s * float(np.sinc(turn_rad / math.tau))
        return complex(self.x_m, self.y_m) + chord_m * cmath.rect(
            1, self.yaw_rad + turn_rad / 2
        ), self.yaw_rad + turn_rad
