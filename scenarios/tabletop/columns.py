"""A frame's row, and the Arrow types of its columns."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from collect_base.types import Structured
from scenarios.channels.pictures import PICTURE, hugging_face_features
from scenarios.scene import declared_schema
from scenarios.tabletop.contacts import CONTACT, PAIR

OBJECT = np.dtype(
    [("position_m", "f4", 3), ("quaternion", "f4", 4), ("velocity_mps", "f4", 3), ("angular_velocity_radps", "f4", 3)]
)
NODE = np.dtype(("f4", 3))
_STATE = [
    *(f"{kind}_{joint}" for kind in ("q", "qd", "qcmd") for joint in range(4)),
    *(
        name
        for part in ("tip", "ego")
        for name in (*(f"{part}_{axis}_m" for axis in "xyz"), *(f"{part}_quat_e{k}" for k in range(4)))
    ),
]
WRENCH = [*(f"wrist_force_{axis}_n" for axis in "xyz"), *(f"wrist_torque_{axis}_nm" for axis in "xyz")]
GRIPPER_STATE = ["wrist_yaw_rad", "wrist_yaw_rate_radps", "grip_opening_m", "grip_force_n"]
_LISTS = {"contacts": CONTACT, "pairs": PAIR, "objects": OBJECT, "beam_nodes_m": NODE}


def action_columns(gripper: bool) -> list[str]:
    return [f"action_{axis}" for axis in range(5 if gripper else 3)]


def number_columns(gripper: bool) -> list[str]:
    actions = action_columns(gripper)
    return [*actions, *_STATE, *WRENCH, *GRIPPER_STATE * gripper, *(f"applied_{name}" for name in actions)]


def tabletop_schema(
    beams: bool, gripper: bool, pictures: Collection[str], reward: bool, sensed: list[str]
) -> pa.Schema:
    fields = dict.fromkeys(["action_limits", "contact_mode", "contact_onset"], pa.int32())
    fields |= {"reward": pa.float32()} if reward else {}
    fields |= {name: _list_of(_arrow_type(kind)) for name, kind in _LISTS.items() if beams or name != "beam_nodes_m"}
    numbers = number_columns(gripper)
    taken = {"episode_id", "scenario_family", "split", "sample_index", "time_s", *numbers, *fields, *sensed}
    for name in taken.intersection(pictures):
        raise ValueError(f"there is a column {name} already; give cameras.views.{name} another name")
    fields |= dict.fromkeys(pictures, PICTURE)
    fields |= dict.fromkeys(sensed, pa.float32())
    # Pillow, with which `datasets` decodes, cannot read two floats for a pixel.
    features = hugging_face_features(name for name in pictures if not name.endswith("_flow"))
    first = declared_schema(["episode_id", "scenario_family", "split"], numbers)
    return pa.schema(
        [*first, *(pa.field(name, kind, nullable=name in pictures) for name, kind in fields.items())],
        features if pictures else None,
    )


def batch_of(rows: Sequence[dict[str, Any]], names: list[str], schema: pa.Schema) -> pa.RecordBatch:
    """Each row has `numbers` with these names, and its other columns by name."""
    numbers = np.array([row["numbers"] for row in rows], np.float32).T.copy()
    columns = dict(zip(names, map(pa.array, numbers), strict=True))
    for field in schema:
        values = [row[field.name] for row in rows if field.name in row]
        if field.name in _LISTS:
            offsets = pa.array(np.cumsum([0, *map(len, values)]), pa.int32())
            # Of records, np.concatenate would compare every field's type for every row.
            items = np.frombuffer(b"".join(values), values[0].dtype)
            columns[field.name] = pa.ListArray.from_arrays(offsets, _array(items, field.type.value_type), field.type)
        elif values:
            columns[field.name] = pa.array(
                [{"bytes": each} for each in values] if field.type == PICTURE else values, field.type
            )
    return pa.record_batch(columns)


def _list_of(kind: pa.DataType, size: int = -1) -> pa.DataType:
    return pa.list_(pa.field("element", kind), size)  # the name that Parquet gives it


def _arrow_type(kind: np.dtype[Any]) -> pa.DataType:
    if kind.names:
        return pa.struct([(name, _arrow_type(kind[name])) for name in kind.names])
    return _list_of(pa.from_numpy_dtype(kind.base), kind.shape[0]) if kind.shape else pa.from_numpy_dtype(kind)


def _array(values: Structured, kind: pa.DataType) -> pa.Array:
    if pa.types.is_struct(kind):
        return pa.StructArray.from_arrays([_array(values[field.name], field.type) for field in kind], fields=list(kind))
    if pa.types.is_fixed_size_list(kind):
        return pa.FixedSizeListArray.from_arrays(_array(values.ravel(), kind.value_type), type=kind)
    return pa.array(np.ascontiguousarray(values), kind)
