"""The columns that describe a vehicle's chassis, from the raw samples that its engine takes."""

import functools

import numpy as np

from collect_base.rotations import rotated
from collect_base.types import Columns, Floats, Structured

LABELS = ["episode_id", "scenario_name", "scenario_family", "split"]
# World frame. The acceleration is the centre of mass's; position and velocity are the reference frame's.
CHASSIS_SAMPLE = [
    ("position_m", float, 3),
    ("rotation", float, 4),
    ("velocity_mps", float, 3),
    ("angular_velocity_radps", float, 3),
    ("acceleration_mps2", float, 3),
]
# Below this forward speed Chrono reports slips as 0.
STANDSTILL_MPS = 1e-4


def components(pattern: str, vectors: Floats) -> Columns:
    return {pattern.format(axis): vectors[:, k] for k, axis in enumerate("xyz")}


def _per_speed(values: Floats, forward_mps: Floats) -> Floats:
    speed_mps = np.abs(forward_mps)
    return np.divide(values, speed_mps, out=np.zeros_like(values), where=speed_mps > STANDSTILL_MPS)


def chassis_columns(commands: Floats, samples: Structured) -> Columns:
    """In the published order."""
    e0, e1, e2, e3 = samples["rotation"].T
    in_body = functools.partial(rotated, samples["rotation"], inverse=True)
    velocity_mps, rates_radps = in_body(samples["velocity_mps"]), in_body(samples["angular_velocity_radps"])
    return {
        "driver_steering": commands[:, 0],
        "driver_throttle": commands[:, 1],
        "driver_braking": commands[:, 2],
        **components("pos_{}_m", samples["position_m"]),
        **{f"quat_e{k}": samples["rotation"][:, k] for k in range(4)},
        "roll_rad": np.arctan2(2 * (e2 * e3 + e0 * e1), e0**2 - e1**2 - e2**2 + e3**2),
        "pitch_rad": np.arcsin(np.clip(2 * (e0 * e2 - e1 * e3), -1, 1)),
        "yaw_rad": np.arctan2(2 * (e1 * e2 + e0 * e3), e0**2 + e1**2 - e2**2 - e3**2),
        **components("vel_world_{}_mps", samples["velocity_mps"]),
        **components("vel_body_{}_mps", velocity_mps),
        **components("acc_world_{}_mps2", samples["acceleration_mps2"]),
        **components("acc_body_{}_mps2", in_body(samples["acceleration_mps2"])),
        **components("ang_vel_world_{}_radps", samples["angular_velocity_radps"]),
        **components("ang_vel_body_{}_radps", rates_radps),
        "speed_mps": velocity_mps[:, 0],
        "body_slip_rad": np.arctan(_per_speed(velocity_mps[:, 1], velocity_mps[:, 0])),
        "roll_rate_radps": rates_radps[:, 0],
        "yaw_rate_radps": rates_radps[:, 2],
    }
