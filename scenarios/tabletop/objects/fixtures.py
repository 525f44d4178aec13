"""Walls and ramps that are fixed to the table, and count as part of it."""

import math
from typing import Annotated, Literal

import numpy as np
from pydantic import Field
from pydantic.dataclasses import dataclass

from collect_base.fields import CHECKED, Number
from collect_base.rotations import heading
from collect_base.types import Floats
from scenarios.tabletop.objects.shapes import TABLE_TOP_M

_Side = Annotated[Number, Field(ge=0.005, le=1.2)]


@dataclass(frozen=True, config=CHECKED)
class Fixture:
    """A ramp rises along its own x."""

    kind: Literal["wall", "ramp"]
    x_m: Annotated[Number, Field(ge=-0.7, le=0.7)]
    y_m: Annotated[Number, Field(ge=0.25, le=1.1)]
    size_m: tuple[_Side, _Side, Annotated[Number, Field(ge=0.005, le=0.25)]]
    yaw_deg: Number = 0.0

    @property
    def rotation(self) -> Floats:
        return heading(math.radians(self.yaw_deg))

    @property
    def corners_m(self) -> Floats:
        """In the world."""
        shares = np.indices((2, 2, 2)).reshape(3, -1).T
        shares = shares[shares[:, 0] >= shares[:, 2]] if self.kind == "ramp" else shares
        return ((shares - (0.5, 0.5, 0)) * self.size_m) @ self.rotation.T + (self.x_m, self.y_m, TABLE_TOP_M)

    def gap_m(self, x_m: float, y_m: float) -> float:
        """In plan."""
        own_m = np.array([x_m - self.x_m, y_m - self.y_m, 0]) @ self.rotation
        return math.hypot(*(np.abs(own_m) - np.divide(self.size_m, 2))[:2].clip(0))
