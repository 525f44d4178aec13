"""The 105 published columns."""

import numpy as np

from collect_base.types import Columns, Floats, Structured
from scenarios.vehicles.columns import CHASSIS_SAMPLE, chassis_columns, components

TIRES = ("tire_fl", "tire_fr", "tire_rl", "tire_rr")
TIRE_RADIUS_M = 0.4699
RIGID_TIRE_RADIUS_M = 0.467
_TIRE_SAMPLE = np.dtype(
    [
        ("longitudinal_slip", float),
        ("slip_angle_rad", float),
        ("camber_angle_rad", float),
        ("deflection_m", float),
        ("spin_radps", float),
        # World frame, at the wheel centre
        ("force_n", float, 3),
        ("moment_nm", float, 3),
        ("axis", float, 3),
        ("velocity_mps", float, 3),
    ],
    align=True,
)
SAMPLE = np.dtype([*CHASSIS_SAMPLE, *((tire, _TIRE_SAMPLE) for tire in TIRES)], align=True)


def hmmwv_columns(commands: Floats, samples: Structured, on_soil: bool = False) -> Columns:
    columns = chassis_columns(commands, samples)
    for tire in TIRES:
        columns |= {f"{tire}_{name}": values for name, values in _tire_columns(samples[tire], on_soil).items()}
    return columns


def _tire_columns(tire: Structured, on_soil: bool) -> Columns:
    # The wheel's level heading: its axis crossed with the vertical.
    heading_x, heading_y = np.array([tire["axis"][:, 1], -tire["axis"][:, 0]]) / np.hypot(*tire["axis"].T[:2])
    force_n = tire["force_n"]
    forward_mps = tire["velocity_mps"][:, 0] * heading_x + tire["velocity_mps"][:, 1] * heading_y
    lateral_mps = tire["velocity_mps"][:, 1] * heading_x - tire["velocity_mps"][:, 0] * heading_y
    rim_mps = tire["spin_radps"] * (RIGID_TIRE_RADIUS_M if on_soil else TIRE_RADIUS_M)
    slip_ratio = (rim_mps - forward_mps) / np.maximum(np.abs(forward_mps), 0.1)
    level_slip_angle_rad = np.arctan2(lateral_mps, np.maximum(np.abs(forward_mps), 1e-6))
    return {
        "longitudinal_slip": slip_ratio if on_soil else tire["longitudinal_slip"],
        "slip_angle_rad": level_slip_angle_rad if on_soil else tire["slip_angle_rad"],
        "camber_angle_rad": tire["camber_angle_rad"],
        **components("force_world_{}_n", force_n),
        **components("moment_world_{}_nm", tire["moment_nm"]),
        "force_wheel_fx_n": force_n[:, 0] * heading_x + force_n[:, 1] * heading_y,
        "force_wheel_fy_n": force_n[:, 1] * heading_x - force_n[:, 0] * heading_y,
        "force_wheel_fz_n": force_n[:, 2],
        "spindle_omega_radps": tire["spin_radps"],
        "wheel_vx_mps": forward_mps,
        "slip_ratio": slip_ratio,
        "deflection_m": tire["deflection_m"],
    }
