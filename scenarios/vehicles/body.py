"""A vehicle's body, which has no collision shape. So an episode must end where the body would touch the ground."""

from typing import NamedTuple

import numpy as np

from collect_base.types import Floats


class Body(NamedTuple):
    """`outline_m` has points of its surface, in the chassis reference frame."""

    rollover_deg: float
    outline_m: Floats


class RigidTire(NamedTuple):
    """What stands for each tire on soil: a ring of these sizes, or a mesh of Chrono's."""

    radius_m: float
    rim_radius_m: float
    width_m: float
    mesh: str | None = None


class RigidWheels(NamedTuple):
    """`bodies` are their rows in the exchange."""

    tire: RigidTire
    bodies: range


def across(*stations_m: tuple[float, float, float]) -> Floats:
    """For each (x, y, z), five points from -y to y."""
    return np.array([(x_m, share * y_m, z_m) for x_m, y_m, z_m in stations_m for share in (-1, -0.5, 0, 0.5, 1)])
