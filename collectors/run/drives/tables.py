"""A log's cells, from text or from Parquet."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import UTC, datetime
from itertools import islice
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from collect_base.text import decoded, parse_csv
from collect_base.types import Floats
from collectors.run.drives.columns import known_names, name_and_unit, places_of
from conf.schema import DriveColumns

# An hour at 1 kHz, and some
_MOST_ROWS, _LARGEST_COLUMNS_BYTES = 4_000_000, 2**28
_MOST_TITLE_LINES = 200
_FLAGS = {"true": 1.0, "yes": 1.0, "on": 1.0, "false": 0.0, "no": 0.0, "off": 0.0}
_GEARS = {"r": -1.0, "reverse": -1.0, **dict.fromkeys(("p", "park", "n", "neutral"), 0.0)}
_GEARS |= dict.fromkeys(("d", "drive", "s", "l", "m"), 1.0)


class Column(NamedTuple):
    """NaN is no sample."""

    header: str
    unit: str
    values: Floats


class Log(NamedTuple):
    """`place_of` names a row for a message."""

    columns: dict[str, Column]
    unused: list[str]
    place_of: Callable[[int], str]


def text_log(content: bytes, keys: DriveColumns) -> Log:
    """A logger may put a title above the header, and a row of units below it."""
    # Names and numbers are ASCII. A stray byte of a code page, in a unit or a comment, does no harm.
    text = decoded(content, "replace", keys.encoding)
    top = re.split(r"\r\n?|\n", text, maxsplit=_MOST_TITLE_LINES)[:_MOST_TITLE_LINES]
    scores = [known_names(_cells_of(line), keys) for line in top]
    sheet = parse_csv(text, len(top) - 1 - scores[::-1].index(max(scores)) if any(scores) else 0)
    places, rows = places_of(sheet.names, keys), list(islice(sheet.rows, _MOST_ROWS + 1))
    _check_rows(len(rows))

    def value(channel: str, line: int, cells: list[str]) -> float:
        try:
            return _value(channel, sheet.names[places[channel]], cells[places[channel]], sheet.number)
        except ValueError as error:
            raise ValueError(f"line {line}, column {sheet.names[places[channel]]}: {error}") from None

    def has_values(line: int, cells: list[str]) -> bool:
        for channel in places:
            with suppress(ValueError):
                if not np.isnan(value(channel, line, cells)) and channel != "reverse":
                    return True
        return False

    units = rows.pop(0)[1] if rows and not has_values(*rows[0]) else [""] * len(sheet.names)
    columns = {}
    for channel, place in places.items():
        unit = units[place].strip("()[] ").lower() or name_and_unit(sheet.names[place])[1]
        is_clock = channel == "time" and rows and ":" in rows[0][1][place]
        values = np.array([value(channel, *row) for row in rows])
        columns[channel] = Column(sheet.names[place], "s" if is_clock else unit, values)
    return Log(columns, _unused(sheet.names, places), lambda row: f"line {rows[row][0]}")


def parquet_log(content: bytes, keys: DriveColumns) -> Log:
    headers = pq.read_schema(pa.BufferReader(content)).names
    places = places_of(headers, keys)
    table = read_columns(content, (headers[place] for place in places.values()))

    def column(channel: str, header: str) -> Column:
        values, unit = table[header], name_and_unit(header)[1]
        if pa.types.is_dictionary(values.type):  # text
            texts = [[str(each).strip() for each in chunk.dictionary.to_pylist()] for chunk in values.chunks]
            numbers = [
                pa.array([_value(channel, header, each, _number) for each in part], pa.float64()) for part in texts
            ]
            parts = [part.take(chunk.indices) for part, chunk in zip(numbers, values.chunks, strict=True)]
            values, unit = (
                pa.chunked_array(parts, pa.float64()),
                "s" if any(":" in "".join(each[:1]) for each in texts) else unit,
            )
        elif pa.types.is_temporal(values.type):
            ticks = values.cast(pa.int64() if values.type.bit_width == 64 else pa.int32()).to_numpy()
            per_second = 1000.0 ** ("s", "ms", "us", "ns").index(getattr(values.type, "unit", "s"))
            return Column(header, "s", (ticks - np.nanmin(ticks)) / per_second)
        return Column(header, unit, values.cast(pa.float64(), safe=False).to_numpy())

    columns = {channel: column(channel, headers[place]) for channel, place in places.items()}
    return Log(columns, _unused(headers, places), lambda row: f"row {row + 1}")


def read_columns(content: bytes, names: Iterable[str]) -> pa.Table:
    """A small file can unpack to any size, so its footer is checked first, and text is never written out."""
    names, metadata = list(dict.fromkeys(names)), pq.read_metadata(pa.BufferReader(content))
    groups, schema = list(map(metadata.row_group, range(metadata.num_row_groups))), metadata.schema.to_arrow_schema()
    _check_rows(sum(group.num_rows for group in groups))
    for name in names:
        if schema.get_field_index(name) < 0 or pa.types.is_nested(schema.field(name).type):
            raise ValueError(f"it should have one column {name}, with a number in each row; save it so")
    chunks = (group.column(place) for group in groups for place in range(group.num_columns))
    if sum(each.total_uncompressed_size for each in chunks if each.path_in_schema in names) > _LARGEST_COLUMNS_BYTES:
        raise ValueError(f"its columns unpack to over {_LARGEST_COLUMNS_BYTES >> 20} MiB; save them as numbers")
    with pq.ParquetFile(pa.BufferReader(content), read_dictionary=names, page_checksum_verification=True) as file:
        return file.read(names, use_threads=False)


def is_gear(header: str) -> bool:
    return "gear" in header.lower() and "rev" not in header.lower()


def _cells_of(line: str) -> list[str]:
    """Roughly, and of its start."""
    return [each.strip('" ') for each in re.split(r"[,;\t]" if re.search(r"[,;\t]", line) else " +", line[:20_000])]


def _unused(headers: list[str], places: dict[str, int]) -> list[str]:
    return [each for place, each in enumerate(headers) if each and place not in places.values()]


def _value(channel: str, header: str, cell: str, number: Callable[[str], float]) -> float:
    if not cell:
        return np.nan
    if channel == "time":
        return _seconds(cell) if ":" in cell else number(cell)
    words = _GEARS if channel == "reverse" and is_gear(header) else _FLAGS
    if channel == "reverse" and cell.lower() in ("r", "d") and words is _FLAGS:
        return float(cell.lower() == "r")
    return words[cell.lower()] if cell.lower() in words else number(cell)


def _number(cell: str) -> float:
    with suppress(ValueError):
        return float(cell)
    raise ValueError(f"{cell[:40]!r} is not a number")


def _seconds(cell: str) -> float:
    """Of a date and time, of hours, minutes and seconds, or of minutes and seconds."""
    if re.fullmatch(r"\d+(:\d\d?){1,2}([.,]\d*)?", cell):
        return sum(float(part) * 60**place for place, part in enumerate(cell.replace(",", ".").split(":")[::-1]))
    moment = datetime.fromisoformat(cell if re.match(r"\d{4}-", cell) else f"1970-01-01 {cell}")
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def _check_rows(count: int) -> None:
    if count > _MOST_ROWS:
        raise ValueError(f"it has over {_MOST_ROWS:,} rows; thin it to 1 kHz or less, and split it into hours")
