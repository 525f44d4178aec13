"""Episode rows as Arrow tables, and the Parquet settings that datasets and releases share."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

COMPRESSION = "zstd"
COMPRESSION_LEVEL = 3
ROW_GROUP_ROWS = 262_144


def parquet_writer(sink: Any, schema: pa.Schema) -> pq.ParquetWriter:
    return pq.ParquetWriter(
        sink,
        schema,
        compression=COMPRESSION,
        compression_level=COMPRESSION_LEVEL,
        use_dictionary=[field.name for field in schema if pa.types.is_dictionary(field.type)],
        use_byte_stream_split=[field.name for field in schema if pa.types.is_floating(field.type)],
        write_page_checksum=True,
    )


def read_parquet(source: Any, columns: list[str] | None = None) -> pa.Table:
    """Raises OSError or ArrowException on a damaged page, where a plain read would return wrong numbers."""
    with pq.ParquetFile(source, page_checksum_verification=True) as file:
        return file.read(columns, use_threads=False)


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
            return pa.DictionaryArray.from_arrays(np.zeros(rows, np.int32), [labels[field.name]]).cast(field.type)
        if pa.types.is_floating(field.type):
            with np.errstate(over="ignore"):
                return pa.array(np.asarray(numbered[field.name], field.type.to_pandas_dtype()))
        return pa.array(numbered[field.name], field.type)

    return pa.Table.from_arrays([array(field) for field in schema], schema=schema)


def finite_rows(table: pa.Table) -> int:
    """The number of rows before the first that holds a NaN or an infinity, at any depth."""
    return min((_finite_rows(column.combine_chunks()) for column in table.columns), default=0)


def _finite_rows(array: pa.Array) -> int:
    if pa.types.is_floating(array.type):
        finite = np.isfinite(array.to_numpy(zero_copy_only=False))
        return len(array) if finite.all() else int(finite.argmin())
    if pa.types.is_struct(array.type):
        return min(map(_finite_rows, array.flatten()), default=len(array))
    if pa.types.is_list(array.type) or pa.types.is_fixed_size_list(array.type):
        values = array.flatten()
        if (first := _finite_rows(values)) < len(values):
            return pc.list_parent_indices(array)[first].as_py()
    return len(array)
