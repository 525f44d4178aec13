"""Which columns are the state, the action and the pose. The presets are those of the published caches."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from collect_base.types import Floats
from collectors.errors import InputError, suggestion
from scenarios.tabletop.columns import GRIPPER_STATE, action_columns
from scenarios.vehicles.columns import REVERSE_COLUMN

# They jump at half a turn.
ANGLES = "yaw_rad", "roll_rad"


class Fields(NamedTuple):
    state: list[str]
    action: list[str]
    rollout: list[str]


def _tires(*suffixes: str) -> list[str]:
    return [f"tire_{wheel}_{suffix}" for wheel in ("fl", "fr", "rl", "rr") for suffix in suffixes]


_DRIVER = ["driver_steering", "driver_throttle", "driver_braking"]
_POSE = ["pos_x_m", "pos_y_m", "yaw_rad"]
_PLANAR = ["vel_body_x_mps", "vel_body_y_mps"]
_CHASSIS = [*_PLANAR, "roll_rad", "pitch_rad", "roll_rate_radps", "ang_vel_body_y_radps", "yaw_rate_radps"]
_SPIN = _tires("spindle_omega_radps")
_FORCES = _tires("force_wheel_fx_n", "force_wheel_fy_n", "force_wheel_fz_n")

PRESETS = {
    "default": Fields(_CHASSIS, _DRIVER, _POSE),
    "tire_normal_force_omega": Fields([*_CHASSIS, *_tires("force_wheel_fz_n"), *_SPIN], _DRIVER, _POSE),
    "tire_force_omega": Fields([*_CHASSIS, *_FORCES, *_SPIN], _DRIVER, _POSE),
    "tracked": Fields([*_PLANAR, "yaw_rate_radps"], _DRIVER, _POSE),
    "arm": Fields(
        [f"{kind}_{joint}" for kind in ("q", "qd") for joint in range(4)],
        [f"qcmd_next_{joint}" for joint in range(4)],
        [f"ee_base_{axis}" for axis in "xyz"],
    ),
    "tabletop": Fields(
        [f"{kind}_{joint}" for kind in ("q", "qd") for joint in range(4)],
        [f"action_{axis}" for axis in range(3)],
        [f"tip_{axis}_m" for axis in "xyz"],
    ),
}
PRESETS["gripper"] = PRESETS["tabletop"]._replace(
    state=[*PRESETS["tabletop"].state, *GRIPPER_STATE], action=action_columns(gripper=True)
)


def natural_preset(kind: str | None, columns: Collection[str]) -> str:
    if kind == "tabletop" and GRIPPER_STATE[0] in columns:
        return "gripper"
    return {"m113": "tracked", "arm": "arm", "tabletop": "tabletop"}.get(kind or "", "default")


def chosen_fields(preset: str, columns: Collection[str], **own: Sequence[str] | None) -> Fields:
    """The preset's, but for those that are given."""
    if preset not in PRESETS:
        raise InputError(f"there is no preset {preset}; {suggestion(preset, PRESETS)}")
    fields = PRESETS[preset]
    if REVERSE_COLUMN in columns:
        fields = fields._replace(action=[*fields.action, REVERSE_COLUMN])
    given = {
        kind: [names] if isinstance(names, str) else list(names) for kind, names in own.items() if names is not None
    }
    return fields._replace(**given)


def wrapped(column: str, differences: Floats) -> Floats:
    """Those of an angle go the short way round."""
    return (differences + np.pi) % (2 * np.pi) - np.pi if column in ANGLES else differences
