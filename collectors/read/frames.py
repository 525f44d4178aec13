"""Columns of pictures and of lists, as arrays. Pictures stay encoded until a window asks for them."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from collectors.errors import InputError
from scenarios.channels import pictures

type Arrays = NDArray[Any] | dict[str, NDArray[Any]]


def is_picture(kind: pa.DataType) -> bool:
    return pa.types.is_struct(kind) and kind.get_field_index("bytes") >= 0


def is_frame_data(kind: pa.DataType) -> bool:
    """Whether it has no place in a table of numbers."""
    return is_picture(kind) or pa.types.is_list(kind)


def decoded(cell: pa.StructScalar) -> NDArray[Any]:
    return pictures.decoded(cell["bytes"].as_py())


def longest_list(column: pa.ChunkedArray) -> int:
    return pc.max(pc.list_value_length(column)).as_py() or 0


def arrays_of(table: pa.Table, rows: range, longest: Mapping[str, int]) -> dict[str, Arrays]:
    """A list of records gives a dict of arrays, padded with zeros to `longest`, and with each row's `count`."""
    found: dict[str, Arrays] = {}
    for name, column in zip(table.column_names, table.columns, strict=True):
        if is_picture(column.type):
            found[name] = np.stack([decoded(column[row]) for row in rows if column[row].is_valid])
            continue
        chosen = column.slice(rows[0], rows[-1] + 1 - rows[0]).combine_chunks().take(np.subtract(rows, rows[0]))
        found[name] = _padded(name, chosen, longest[name]) if pa.types.is_list(column.type) else _numbers(name, chosen)
    return found


def _padded(name: str, lists: pa.ListArray, longest: int) -> Arrays:
    counts, items = pc.list_value_length(lists).to_numpy(), lists.flatten()
    filled = np.arange(longest) < counts[:, None]

    def padded(values: pa.Array) -> NDArray[Any]:
        numbers = _numbers(name, values)
        array = np.zeros((*filled.shape, *numbers.shape[1:]), numbers.dtype)
        array[filled] = numbers
        return array

    if not pa.types.is_struct(items.type):
        return padded(items)
    return {"count": counts.copy()} | {field.name: padded(items.field(field.name)) for field in items.type}


def _numbers(name: str, values: pa.Array) -> NDArray[Any]:
    if pa.types.is_fixed_size_list(values.type):
        inner = _numbers(name, values.flatten())
        return inner.reshape(len(values), values.type.list_size, *inner.shape[1:])
    if not (pa.types.is_floating(values.type) or pa.types.is_integer(values.type)):
        raise InputError(f"the column {name} does not hold numbers; read it with table()")
    return values.to_numpy().copy()
