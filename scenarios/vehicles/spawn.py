"""Let a vehicle come to rest on level ground, and put it onto any ground, at the origin and heading along +x."""

from typing import Any

import numpy as np

from collect_base.rotations import axes
from collect_base.types import Floats
from scenarios.health.endings import check_start
from scenarios.multibody.assembly import ch_vector, frame, xyz
from scenarios.vehicles.course import height_at
from scenarios.vehicles.scene import Drive, Run
from terrain import Ground

_SETTLING_STEP_S = 0.005
# A heavy load at one end still rocks a little. Tipping over is faster.
_TIPPING_RADPS = 0.25
_REMEDY = "move the payload towards the middle, or lighten it"


def settling_run(ground_m: float, duration_s: float) -> Run:
    """Braked and unrecorded, and on ice, so that the wheels keep no sideways preload."""
    ice = Ground(np.full((2, 2), ground_m), length_m=1.0, width_m=1.0, friction=1e-3)
    steps = round(duration_s / _SETTLING_STEP_S)
    return Run(ice, np.tile([0.0, 0.0, 1.0], (steps, 1)), _SETTLING_STEP_S, range(steps, steps), lambda _: None)


def check_settled(settling: Drive, chassis: Any) -> None:
    """Every episode with these settings would start from this pose."""
    check_start(settling.end_reason, 0, _REMEDY)
    if not chassis.GetAngVelParent().Length() <= _TIPPING_RADPS:
        raise ValueError(f"the start cannot settle: the vehicle is tipping over; {_REMEDY}")


def footprint_frame(chassis: Any, origin_m: Floats, ground_m: float) -> Any:
    """The level frame on the ground under the chassis's reference point `origin_m`."""
    x_m, y_m, _ = xyz(chassis.TransformPointLocalToParent(ch_vector(origin_m)))
    return frame((x_m, y_m, ground_m), axes(xyz(chassis.GetRot().GetAxisX()), (0, 0, 1)))


def spawn_frame(ground: Ground, wheels_m: Floats) -> Any:
    """The footprint frame on the plane that best fits the ground under the wheels' (x, y), with none below it."""
    under_m = np.array([height_at(ground, x_m, y_m) for x_m, y_m in wheels_m])
    slope = np.linalg.lstsq(wheels_m - wheels_m.mean(axis=0), under_m - under_m.mean())[0]
    rotation = axes((1, 0, slope[0]), (-slope[0], -slope[1], 1))
    height_m = max(height_at(ground, x_m, y_m) - z_m for x_m, y_m, z_m in wheels_m @ rotation[:, :2].T)
    return frame((0, 0, height_m), rotation)
