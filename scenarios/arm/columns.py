"""The 47 published columns. A row is one transition."""

from typing import Any

import numpy as np
import pyarrow as pa

from collect_base.types import Columns, Floats
from drivers.arm_geometry import CHASSIS_POSITION_M, CHASSIS_ROTATION, JOINTS
from scenarios.arm.parameters import BASE_AXES, BASE_ORIGIN_M
from scenarios.channels.channel import components
from scenarios.scene import LABEL, declared_schema

_BY_JOINT = "q", "qd", "qcmd", "act", "qcmd_next", "q_next", "qd_next"
_END_EFFECTOR = "ee", "ee_base", "ee_next", "ee_next_base"


def arm_schema(sensed: list[pa.Field]) -> pa.Schema:
    floats = [f"{name}_{joint}" for name in _BY_JOINT for joint in range(JOINTS)]
    floats += [f"{name}_{axis}" for name in _END_EFFECTOR for axis in "xyz"]
    schema = declared_schema(["episode_id", "split"], ["contact_force_n", *floats])
    for name, kind in (("collision_kind", LABEL), ("collision", pa.int32())):
        schema = schema.insert(4, pa.field(name, kind, nullable=False))
    return pa.schema([*schema, *sensed])


def collision_columns(forces_n: Floats, last_kind: str) -> dict[str, Any]:
    kinds = [""] * (len(forces_n) - 1) + [last_kind]
    return {"collision": np.array(list(map(bool, kinds))), "collision_kind": kinds, "contact_force_n": forces_n}


def state_columns(q: Floats, qd: Floats, commands_rad: Floats, world_m: Floats, suffix: str = "") -> Columns:
    """Of the moments at which steps begin."""
    base_m = ((world_m - CHASSIS_POSITION_M) @ CHASSIS_ROTATION - BASE_ORIGIN_M) @ BASE_AXES
    by_joint = _joints(f"q{suffix}", q) | _joints(f"qd{suffix}", qd) | _joints(f"qcmd{suffix}", commands_rad)
    return by_joint | components(f"ee{suffix}_{{}}", world_m) | components(f"ee{suffix}_base_{{}}", base_m)


def step_columns(changes_rad: Floats, q: Floats, qd: Floats, commands_rad: Floats, world_m: Floats) -> Columns:
    """Of the steps that end at these moments."""
    return _joints("act", changes_rad) | state_columns(q, qd, commands_rad, world_m, "_next")


def _joints(name: str, values: Floats) -> Columns:
    return {f"{name}_{joint}": values[:, joint] for joint in range(JOINTS)}
