"""Put a vehicle that rests on level ground onto any ground, at the origin and heading along +x."""

from typing import Any

import numpy as np

from drivers.profiles import Floats
from scenarios.course import ground_at
from scenarios.jit import Record
from scenarios.multibody import axes, ch_vector, frame, xyz


def footprint_frame(chassis: Any, origin_m: Floats, ground_m: float) -> Any:
    """The level frame on the ground under the chassis's reference point `origin_m`."""
    x_m, y_m, _ = xyz(chassis.TransformPointLocalToParent(ch_vector(origin_m)))
    return frame((x_m, y_m, ground_m), axes(xyz(chassis.GetRot().GetAxisX()), (0, 0, 1)))


def spawn_frame(course: Record, heights_m: Floats, wheels_m: Floats) -> Any:
    """The footprint frame on the plane that best fits the ground under the wheels' (x, y), with none below it."""
    under_m = np.array([ground_at(course, heights_m, x_m, y_m)[0] for x_m, y_m in wheels_m])
    slope = np.linalg.lstsq(wheels_m - wheels_m.mean(axis=0), under_m - under_m.mean())[0]
    rotation = axes((1, 0, slope[0]), (-slope[0], -slope[1], 1))
    tilted_m = wheels_m @ rotation[:, :2].T
    height_m = max(ground_at(course, heights_m, x_m, y_m)[0] - z_m for x_m, y_m, z_m in tilted_m)
    return frame((0, 0, height_m), rotation)
