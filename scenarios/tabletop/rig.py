"""What an episode's objects meet: the hand, the fixtures, and the friction of each pair."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from pydantic.dataclasses import dataclass

from collect_base.fields import CHECKED
from collect_base.types import Floats, Json
from scenarios.tabletop.objects.fixtures import Fixture
from scenarios.tabletop.objects.shapes import FIRST_OBJECT, FRICTION, STATIC_FRICTION, Friction, Name
from scenarios.tabletop.robot.hands import PUBLISHED_HAND, Hand

OWN_BODIES = "table", "forearm", "gripper"


@dataclass(frozen=True, config=CHECKED)
class PairFriction:
    """Each of the two is the table, a part of the robot, or objects by their name or kind."""

    between: tuple[Name, Name]
    friction: Friction


class Rig(NamedTuple):
    hand: Hand = PUBLISHED_HAND
    force_limit_n: float = 20.0
    stiffness_scale: float = 1.0
    fixtures: Sequence[Fixture] = ()
    pairs: Sequence[PairFriction] = ()

    def frictions(self, drawn: list[Json]) -> Floats:
        """Kinetic and static, by the numbers of two bodies. Two objects take the lower of their own."""
        own = np.array(
            [*[(math.inf,) * 2] * FIRST_OBJECT, *((each["friction"], each["static_friction"]) for each in drawn)]
        )
        frictions = np.minimum(own[:, None], own)
        frictions[:FIRST_OBJECT, :FIRST_OBJECT] = FRICTION, STATIC_FRICTION
        names = [*({name} for name in OWN_BODIES), *({each["kind"], each["name"]} for each in drawn)]
        for pair in self.pairs:
            first, second = (np.array([name in each for each in names]) for name in pair.between)
            chosen = np.outer(first, second) | np.outer(second, first)
            frictions[chosen] *= pair.friction / frictions[chosen][:, :1]
        return frictions


PUBLISHED_RIG = Rig()
