"""What is in the room: sizes and masses. Each body has its own frame, and objects stand on z = 0 of theirs."""

import math
from typing import Literal, NamedTuple

import numpy as np

from collect_base.types import Floats

FLOOR_M = -1.097
ROOM_SIZE_M = 10.0, 10.0, 8.0
TABLE_TOP_M = -0.072
TABLE_SIZE_M = 1.4, 2.2, 0.05
FRICTION, STATIC_FRICTION = 0.6, 0.75  # of table, floor and robot

# Bodies are numbered so, and a contact names the lower number first.
FLOOR, TABLE, FOREARM, GRIPPER, FIRST_OBJECT = range(-1, 4)
# In a segmentation only: the background, and the robot up to its elbow, which touches nothing
NOTHING, UPPER_ROBOT = -3, -2

type Kind = Literal["flashlight", "box", "can", "bottle", "cube"]


class Part(NamedTuple):
    """An upright cylinder, or with `square` a box whose side is twice the radius."""

    radius_m: float
    height_m: float
    square: bool = False


class Shape(NamedTuple):
    """`parts` are stacked from the base up."""

    parts: tuple[Part, ...]
    mass_kg: float
    density_varies: bool = True
    # Where it is not that of a solid body
    gyration_m2: float | None = None

    @property
    def reach_m(self) -> float:
        return max(part.radius_m * (math.sqrt(2) if part.square else 1) for part in self.parts)

    @property
    def radius_m(self) -> float:
        """A bound on how far its points are from its centre of mass."""
        return self.reach_m + self.centre_m

    @property
    def middles_m(self) -> Floats:
        heights_m = np.array([part.height_m for part in self.parts])
        return heights_m.cumsum() - heights_m / 2

    @property
    def shares(self) -> Floats:
        """Of the mass, for each part."""
        volumes = np.array([part.radius_m**2 * part.height_m * (4 if part.square else math.pi) for part in self.parts])
        return volumes / volumes.sum()

    @property
    def centre_m(self) -> float:
        return float(self.shares @ self.middles_m)

    def inertia_kgm2(self, mass_kg: float) -> Floats:
        if self.gyration_m2:
            return np.full(3, mass_kg * self.gyration_m2)
        across = np.array([part.radius_m**2 / (3 if part.square else 4) for part in self.parts])
        along = np.array([part.height_m**2 / 12 for part in self.parts]) + (self.middles_m - self.centre_m) ** 2
        return mass_kg * np.array([across + along, across + along, 2 * across]) @ self.shares


SHAPES: dict[Kind, Shape] = {
    "flashlight": Shape((Part(0.020, 0.105), Part(0.024, 0.050), Part(0.029, 0.045)), 0.280, density_varies=False),
    "box": Shape((Part(0.025, 0.13, square=True),), 0.325),
    "can": Shape((Part(0.036, 0.124),), 0.47),
    "bottle": Shape((Part(0.034, 0.180), Part(0.024, 0.020), Part(0.012, 0.012)), 0.79),
    "cube": Shape((Part(0.0524, 0.1048, square=True),), 0.37, gyration_m2=8.1e-4 / 0.37),
}

BEAM_SIZE_M = 0.40, 0.045, 0.06
BEAM_SWEPT_RADIUS_M = 0.02
# Centre and heading: two along y on the table, and two along x across them.
BEAM_PLACES = (
    *(((x_m, 0.65, -0.022), math.pi / 2) for x_m in (-0.14, 0.14)),
    *(((0.0, y_m, 0.078), 0.0) for y_m in (0.51, 0.79)),
)

# A link's x axis runs along it from its joint, and its y axis is the pitch axis.
LINK_MASSES_KG = 6.19, 2.51, 9.53, 0.69 + 0.38 + 2 * 0.094
FOREARM_RADIUS_M = 0.035
HAND_RADIUS_M, HAND_LENGTH_M = 0.04, 0.05
FINGER_SIZE_M = 0.05, 0.010, 0.022
FINGER_CENTRES_M = (0.075, -0.029, 0.0), (0.075, 0.029, 0.0)
