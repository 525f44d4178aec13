"""Episode rows as Arrow tables, and the Parquet settings that datasets and releases share."""

import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from collect_base.spool import release_pages
from collectors.errors import InputError
from collectors.store.urls import Place, Url

COMPRESSION = "zstd"
COMPRESSION_LEVEL = 3
ROW_GROUP_ROWS = 262_144
ROW_GROUP_BYTES = 2**25


def parquet_writer(sink: Any, schema: pa.Schema, level: int = COMPRESSION_LEVEL) -> pq.ParquetWriter:
    return pq.ParquetWriter(
        sink,
        schema,
        compression=COMPRESSION,
        compression_level=level,
        use_dictionary=[field.name for field in schema if pa.types.is_dictionary(field.type)],
        use_byte_stream_split=[field.name for field in schema if pa.types.is_floating(field.type)],
        write_page_checksum=True,
        write_page_index=True,
    )


def write_rows(writer: pq.ParquetWriter, table: pa.Table) -> None:
    for group in _row_groups(table):
        writer.write_table(group, ROW_GROUP_ROWS)


def _row_groups(table: pa.Table) -> Iterator[pa.Table]:
    """Rows with pictures get small groups, which writers and readers can hold."""
    rows = ROW_GROUP_ROWS
    if any(pa.types.is_nested(field.type) for field in table.schema):
        rows = max(min(rows, ROW_GROUP_BYTES * len(table) // max(table.nbytes, 1)), 1)
    for first in range(0, max(len(table), 1), rows):
        yield table.slice(first, rows)
        release_pages()


@contextmanager
def parquet_file(source: Any) -> Iterator[pq.ParquetFile]:
    """It raises OSError or ArrowException on a damaged page, where a plain read would return wrong numbers."""
    is_far = isinstance(source, Url)
    with (
        source.opened() if is_far else nullcontext(source) as content,
        pq.ParquetFile(content, page_checksum_verification=True, pre_buffer=is_far) as file,
    ):
        yield file


def read_parquet(source: Any, columns: list[str] | None = None) -> pa.Table:
    with parquet_file(source) as file:
        return file.read(columns and list(dict.fromkeys(columns)), use_threads=False)


@contextmanager
def readable[P: Place](path: P, remedy: str) -> Iterator[P]:
    """Turn Arrow's ways of failing on this file into one line."""
    try:
        yield path
    except MemoryError:
        raise
    except (pa.ArrowException, OSError, UnicodeError) as error:
        state = "is missing" if isinstance(error, FileNotFoundError) else f"cannot be read ({str(error).strip()})"
        raise InputError(f"{path} {state}; {remedy}") from None


def describe_schema(schema: pa.Schema) -> list[list[str]]:
    return [[field.name, f"{field.type}{'' if field.nullable else ' not null'}"] for field in schema]


def episode_table(schema: pa.Schema, labels: Mapping[str, str], columns: Mapping[str, Any]) -> pa.Table:
    """The scene's columns in the declared types, with the labels and the row number where the schema has them."""
    rows = len(next(iter(columns.values())))
    numbered = {"sample_index": np.arange(rows), **columns}
    if odd := (columns.keys() - set(schema.names)) | (set(schema.names) - numbered.keys() - labels.keys()):
        raise ValueError(f"the scene's columns and its schema differ in {sorted(odd)}")

    def array(field: pa.Field) -> pa.Array:
        if field.name not in numbered:
            text = labels[field.name].encode()
            offsets = np.array([0, len(text)], np.int32)
            label = pa.Array.from_buffers(pa.string(), 1, [None, pa.py_buffer(offsets), pa.py_buffer(text)])
            return pa.DictionaryArray.from_arrays(_numbers(np.zeros(rows), pa.int32()), label)
        if pa.types.is_floating(field.type) or pa.types.is_signed_integer(field.type):
            return _numbers(numbered[field.name], field.type)
        values = numbered[field.name]
        return values if isinstance(values, pa.ChunkedArray) else pa.array(values, field.type)

    return pa.Table.from_arrays([array(field) for field in schema], schema=schema)


def _numbers(values: Any, kind: pa.DataType) -> pa.Array:
    """`pa.array` imports pandas where it is installed, which costs every worker 0.3 s and 50 MB."""
    with np.errstate(over="ignore"):
        typed = np.ascontiguousarray(values, f"{'f' if pa.types.is_floating(kind) else 'i'}{kind.byte_width}")
    return pa.Array.from_buffers(kind, len(typed), [None, pa.py_buffer(typed.reshape(len(typed)))])


def finite_rows(table: pa.Table) -> int:
    """The number of rows before the first that holds a NaN or an infinity, at any depth."""
    rows = 0
    for group in _row_groups(table):
        rows += (finite := min(map(_finite_rows_of_chunks, group.columns), default=0))
        if finite < len(group):
            break
    return rows


def _finite_rows_of_chunks(column: pa.ChunkedArray) -> int:
    rows = 0
    for chunk in column.chunks:
        rows += (finite := _finite_rows(chunk))
        if finite < len(chunk):
            break
    return rows


def _finite_rows(array: pa.Array) -> int:
    if pa.types.is_floating(array.type):
        finite = pc.is_finite(array)
        return pc.index(finite, False).as_py() if finite.false_count else len(array)
    if pa.types.is_struct(array.type):
        return min(map(_finite_rows, array.flatten()), default=len(array))
    if pa.types.is_list(array.type) or pa.types.is_fixed_size_list(array.type):
        values = array.flatten()
        if (first := _finite_rows(values)) < len(values):
            return pc.list_parent_indices(array)[first].as_py()
    return len(array)


def spread(table: pa.Table) -> pa.Table:
    """With a column for each number of a fixed-size array, such as `terrain_patch_m_0_0`. The last index runs first."""
    columns: list[tuple[str, Any]] = []
    for name, column in zip(table.column_names, table.columns, strict=True):
        values, shape = column, list[int]()
        while pa.types.is_fixed_size_list(values.type):
            values, shape = pc.list_flatten(values), [*shape, values.type.list_size]
        parts = values.to_numpy().reshape(len(table), math.prod(shape)).T if shape else [column]
        columns += zip(("_".join([name, *map(str, index)]) for index in np.ndindex(*shape)), parts, strict=True)
    return pa.table([values for _, values in columns], names=[name for name, _ in columns])
