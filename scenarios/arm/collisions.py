"""The published rules by which an arm's episode ends."""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from collect_base.types import Floats
from drivers.arm_geometry import GROUND_MARGIN_M, JOINT_LIMITS_RAD
from scenarios.arm.parameters import ADJACENT, LIMIT_TOLERANCE_RAD, LINKS, TOUCH_N


class Collision(NamedTuple):
    kind: str
    links: list[str]


def find_collision(forces_n: dict[str, float], lowest_m: Floats, q: Floats) -> Collision | None:
    """The first rule that holds names the cause."""
    touching = [name for name, force_n in forces_n.items() if force_n > TOUCH_N]
    if pair := next((pair for pair in combinations(touching, 2) if pair not in ADJACENT), None):
        return Collision("self", sorted(pair))
    if grounded := [
        name for name, height_m in zip(LINKS, lowest_m.tolist(), strict=True) if height_m <= GROUND_MARGIN_M
    ]:
        return Collision("ground", sorted(grounded))
    if touching:
        return Collision("track", [max(touching, key=forces_n.__getitem__)])
    if len(beyond := np.flatnonzero(np.abs(q) > JOINT_LIMITS_RAD + LIMIT_TOLERANCE_RAD)):
        return Collision("joint_limit", [f"q_{joint}_{'hi' if q[joint] > 0 else 'lo'}" for joint in beyond])
    return None
