"""What a policy that names no columns sees of a vehicle."""

import math
from typing import Any

from collect_base.quaternions import frame_axes
from drivers.policy import Observation

_NEEDED = (
    *(f"pos_{axis}_m" for axis in "xyz"),
    *(f"quat_e{k}" for k in range(4)),
    *(f"vel_world_{axis}_mps" for axis in "xyz"),
    *(f"ang_vel_world_{axis}_radps" for axis in "xyz"),
)


def observation_of(world: Any) -> Observation:
    """These formulas differ from the columns' in the last bit, which recorded closed-loop episodes need to replay."""
    values = world.exact(*_NEEDED)
    position_m, attitude, velocity_mps, spin_radps = values[:3], values[3:7], values[7:10], values[10:]
    forward, left, up = frame_axes(attitude)
    angles_rad = (
        math.atan2(left[2], up[2]),
        math.atan2(-forward[2], math.hypot(left[2], up[2])),
        math.atan2(forward[1], forward[0]),
    )
    rates = math.sumprod(forward, velocity_mps), math.sumprod(left, velocity_mps), math.sumprod(up, spin_radps)
    return Observation._make([world.time_s, *position_m, *angles_rad, *rates])
