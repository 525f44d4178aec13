"""The 47 published columns. A row is one transition."""

from typing import Any

import numpy as np
import pyarrow as pa

from collect_base.types import Columns, Floats
from drivers.arm_geometry import CHASSIS_POSITION_M, CHASSIS_ROTATION, JOINTS
from scenarios.arm.parameters import BASE_AXES, BASE_ORIGIN_M
from scenarios.scene import LABEL, declared_schema
from scenarios.vehicles.columns import components


def arm_schema(sensed: list[str]) -> pa.Schema:
    joints = np.zeros((1, JOINTS))
    floats = transition_columns(joints, joints, joints, np.zeros((1, 3)))
    schema = declared_schema(["episode_id", "split"], ["contact_force_n", *floats, *sensed])
    for name, kind in (("collision_kind", LABEL), ("collision", pa.int32())):
        schema = schema.insert(4, pa.field(name, kind, nullable=False))
    return schema


def collision_columns(forces_n: list[float], kind: str | None) -> dict[str, Any]:
    kinds = [""] * (len(forces_n) - 1) + [kind or ""]
    return {"collision": np.array(list(map(bool, kinds))), "collision_kind": kinds, "contact_force_n": forces_n}


def transition_columns(q: Floats, qd: Floats, commands_rad: Floats, world_m: Floats) -> Columns:
    """From n + 1 states, so that a row's `*_next` values are the very numbers of the next row."""
    base_m = ((world_m - CHASSIS_POSITION_M) @ CHASSIS_ROTATION - BASE_ORIGIN_M) @ BASE_AXES
    by_joint = {
        "q": q[:-1],
        "qd": qd[:-1],
        "qcmd": commands_rad[:-1],
        "act": np.diff(commands_rad, axis=0),
        "qcmd_next": commands_rad[1:],
        "q_next": q[1:],
        "qd_next": qd[1:],
    }
    return {
        **{f"{name}_{joint}": values[:, joint] for name, values in by_joint.items() for joint in range(JOINTS)},
        **components("ee_{}", world_m[:-1]),
        **components("ee_base_{}", base_m[:-1]),
        **components("ee_next_{}", world_m[1:]),
        **components("ee_next_base_{}", base_m[1:]),
    }
