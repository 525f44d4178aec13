"""From a scene's columns to Gymnasium's spaces."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from gymnasium import spaces
from numpy.typing import NDArray

from collect_base.types import Json
from collectors.errors import InputError
from scenarios.health.audit import LARGEST_VALUE
from scenarios.stepped import SteppedScene


def observation_space(scene: SteppedScene[Any], names: Sequence[str]) -> spaces.Dict:
    schema, shapes = scene.schema(), scene.shapes()
    return spaces.Dict([(name, _column_space(name, schema.field(name).type, shapes.get(name))) for name in names])


def flat_space(columns: spaces.Dict) -> spaces.Box:
    for name, space in columns.items():
        if not space.is_np_flattenable:
            raise InputError(f"{name} has a varying number of rows, and fits no flat vector; leave it out of observe")
    return spaces.Box(-LARGEST_VALUE, LARGEST_VALUE, (spaces.flatdim(columns),), np.float32)


def flattened(seen: Json, leading: tuple[int, ...] = ()) -> NDArray[np.float32]:
    """All but the `leading` axes."""
    parts = [
        flattened(each, leading) if isinstance(each, dict) else each.reshape(*leading, -1) for each in seen.values()
    ]
    return np.concatenate(parts, axis=-1, dtype=np.float32, casting="unsafe")


def action_space(scene: SteppedScene[Any]) -> spaces.Box:
    return spaces.Box(scene.action.low.astype(np.float32), scene.action.high.astype(np.float32))


def _column_space(name: str, kind: pa.DataType, shape: tuple[int, ...] | None) -> spaces.Space[Any]:
    if pa.types.is_struct(kind) and name.endswith(("_depth", "lidar_range_m", "lidar_intensity")):
        return spaces.Box(0, LARGEST_VALUE, shape, np.float32)
    if pa.types.is_struct(kind) and name.endswith(("_segmentation", "lidar_class")):
        return spaces.Box(-128, 127, shape, np.int16)
    if pa.types.is_struct(kind):
        return spaces.Box(0, 255, shape, np.uint8)
    if not pa.types.is_list(kind):
        return _space(kind, ())
    return _space(kind.value_type, shape) if shape else spaces.Sequence(_space(kind.value_type, ()), stack=True)


def _space(kind: pa.DataType, shape: tuple[int, ...]) -> spaces.Space[Any]:
    """A list of records is a record of arrays."""
    if pa.types.is_struct(kind):
        return spaces.Dict([(field.name, _space(field.type, shape)) for field in kind])
    if pa.types.is_fixed_size_list(kind):
        return _space(kind.value_type, (*shape, kind.list_size))
    dtype = np.dtype(f"{'f' if pa.types.is_floating(kind) else 'i'}{kind.byte_width}")  # Arrow's own way needs pandas
    return spaces.Box(-LARGEST_VALUE, LARGEST_VALUE, shape, dtype.type)
