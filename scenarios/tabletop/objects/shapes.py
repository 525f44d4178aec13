"""What is in the room: sizes and masses. Each body has its own frame, and objects stand on z = 0 of theirs."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from collect_base.fields import Number
from collect_base.types import Floats, Json

FLOOR_M = -1.097
ROOM_SIZE_M = 10.0, 10.0, 8.0
TABLE_TOP_M = -0.072
TABLE_SIZE_M = 1.4, 2.2, 0.05
FRICTION, STATIC_FRICTION = 0.6, 0.75  # of the robot on the table
GOAL_TOLERANCE_M = 0.03

# Bodies are numbered so, and a contact names the lower number first.
FLOOR, TABLE, FOREARM, GRIPPER, FIRST_OBJECT = range(-1, 4)
# In a segmentation only: the background, and the robot up to its elbow, which touches nothing
NOTHING, UPPER_ROBOT = -3, -2

type Kind = Literal["flashlight", "box", "can", "bottle", "cube", "block", "sphere"]
Friction = Annotated[Number, Field(ge=0.01, le=1.5)]
Name = Annotated[str, Field(pattern=r"^\w([\w '-]{0,58}\w)?$")]

# For each form: the share of its box that it fills, and its mean squares along x, y and z, as shares of the box's
_FORMS = {
    "box": (1, (1 / 12,) * 3),
    "cylinder": (math.pi / 4, (1 / 16, 1 / 16, 1 / 12)),
    "sphere": (math.pi / 6, (1 / 20,) * 3),
}
_RIM = np.exp(2j * np.pi * np.arange(16) / 16)


class Part(NamedTuple):
    """A cylinder stands upright."""

    form: Literal["box", "cylinder", "sphere"]
    size_m: tuple[float, float, float]

    @property
    def outline_m(self) -> Floats:
        """Points of its surface, about its middle, whose hull is all but the whole."""
        if self.form == "box":
            return np.multiply(np.indices((2, 2, 2)).reshape(3, -1).T - 0.5, self.size_m)
        rings = (
            [(1, -1), (1, 1)]
            if self.form == "cylinder"
            else [(math.sin(a), math.cos(a)) for a in np.linspace(0, np.pi, 9)]
        )
        return np.array([(r * each.real, r * each.imag, z) for r, z in rings for each in _RIM]) * self.size_m / 2


@dataclass(frozen=True)
class Shape:
    """`parts` are stacked from the base up."""

    parts: tuple[Part, ...]
    mass_kg: float
    # Where it is not that of a solid body
    gyration_m2: float | None = None
    standing = np.eye(3)

    @property
    def size_m(self) -> Floats:
        return np.append(self._sizes_m[:, :2].max(axis=0), self._sizes_m[:, 2].sum())

    @property
    def equal_sides(self) -> int:
        """So many of its first sides are equal, at any size."""
        return {"box": 1, "cylinder": 2, "sphere": 3}[self.parts[0].form]

    @cached_property
    def outline_m(self) -> Floats:
        """About its centre of mass."""
        return np.vstack([part.outline_m + centre_m for part, centre_m in zip(self.parts, self.centres_m, strict=True)])

    @cached_property
    def reach_m(self) -> float:
        return float(np.hypot(*self.outline_m.T[:2]).max())

    @property
    def radius_m(self) -> float:
        """How far its points are from its centre of mass, at most."""
        return float(np.linalg.norm(self.outline_m, axis=1).max())

    @property
    def centre_m(self) -> float:
        return float(self._shares @ self._middles_m)

    @property
    def centres_m(self) -> Floats:
        """Of its parts, from its centre of mass."""
        return np.outer(self._middles_m - self.centre_m, (0, 0, 1))

    def inertia_kgm2(self, mass_kg: float) -> Floats:
        if self.gyration_m2:
            return np.full(3, mass_kg * self.gyration_m2)
        own_m2 = np.square(self._sizes_m) * [_FORMS[part.form][1] for part in self.parts]
        squares_m2 = self._shares @ (own_m2 + np.square(self.centres_m))
        return mass_kg * (squares_m2.sum() - squares_m2)

    def resized(self, size_m: ArrayLike) -> "Shape":
        """A solid body of the same density."""
        factors = np.divide(size_m, self.size_m)
        parts = tuple(part._replace(size_m=tuple((factors * part.size_m).tolist())) for part in self.parts)
        return Shape(parts, self.mass_kg * float(factors.prod()))

    def description(self) -> Json:
        parts = [
            part._asdict() | {"size_m": list(part.size_m), "centre_m": centre_m}
            for part, centre_m in zip(self.parts, self.centres_m.tolist(), strict=True)
        ]
        return {"size_m": self.size_m.tolist(), "parts": parts}

    @property
    def _sizes_m(self) -> Floats:
        return np.array([part.size_m for part in self.parts])

    @property
    def _middles_m(self) -> Floats:
        return self._sizes_m[:, 2].cumsum() - self._sizes_m[:, 2] / 2

    @property
    def _shares(self) -> Floats:
        """Of the mass, for each part."""
        volumes_m3 = self._sizes_m.prod(axis=1) * [_FORMS[part.form][0] for part in self.parts]
        return volumes_m3 / volumes_m3.sum()


def _turned(*radii_and_heights_m: tuple[float, float]) -> tuple[Part, ...]:
    return tuple(Part("cylinder", (2 * radius_m, 2 * radius_m, height_m)) for radius_m, height_m in radii_and_heights_m)


SHAPES: dict[Kind, Shape] = {
    "flashlight": Shape(_turned((0.020, 0.105), (0.024, 0.050), (0.029, 0.045)), 0.280),
    "box": Shape((Part("box", (0.05, 0.05, 0.13)),), 0.325),
    "can": Shape(_turned((0.036, 0.124)), 0.47),
    "bottle": Shape(_turned((0.034, 0.180), (0.024, 0.020), (0.012, 0.012)), 0.79),
    "cube": Shape((Part("box", (0.1048,) * 3),), 0.37, gyration_m2=8.1e-4 / 0.37),
    "block": Shape((Part("box", (0.09, 0.06, 0.05)),), 0.19),
    "sphere": Shape((Part("sphere", (0.065,) * 3),), 0.14),
}

BEAM_SIZE_M = 0.40, 0.045, 0.06
BEAM_SWEPT_RADIUS_M = 0.02
# Centre and heading: two along y on the table, and two along x across them.
BEAM_PLACES = (
    *(((x_m, 0.65, -0.022), math.pi / 2) for x_m in (-0.14, 0.14)),
    *(((0.0, y_m, 0.078), 0.0) for y_m in (0.51, 0.79)),
)
