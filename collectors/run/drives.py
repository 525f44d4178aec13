"""Recorded drives as scenarios: a logger's table, Chrono's driver file, and our own episodes."""

import logging
import math
import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from collect_base.text import decoded, parse_csv
from collect_base.types import Floats, Json
from conf.schema import DriveColumns

_COMMANDS = "steering", "throttle", "braking"
_NAMES = {
    "time": ("time_s", "time", "t", "timestamp"),
    "steering": ("driver_steering", "steering", "steer"),
    "throttle": ("driver_throttle", "throttle"),
    "braking": ("driver_braking", "braking", "brake"),
    "pedal": ("pedal",),
    "reverse": ("driver_reverse",),
}
# A table that starts later than this has the times of a clock.
_LONGEST_WARMUP_S = 10.0
# An hour at 1 kHz, and some
_MOST_ROWS, _LARGEST_COLUMNS_BYTES = 4_000_000, 2**28


def csv_drive(path: Path, content: bytes, keys: DriveColumns) -> Json:
    sheet = parse_csv(content)
    places, rows = _places(sheet.names, keys), list(islice(sheet.rows, _MOST_ROWS + 1))
    _check_rows(len(rows))

    def column(place: int, number: Callable[[str], float]) -> Floats:
        values = np.full(len(rows), np.nan)
        for row, (line, cells) in enumerate(rows):
            try:
                values[row] = number(cells[place]) if cells[place] else np.nan
            except ValueError as error:
                raise ValueError(f"line {line}, column {sheet.names[place]}: {error}") from None
        return values

    def seconds(cell: str) -> float:
        if ":" not in cell:
            return sheet.number(cell)
        moment = datetime.fromisoformat(cell if "-" in cell else f"1970-01-01 {cell}")
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()

    columns = {name: column(place, seconds if name == "time" else sheet.number) for name, place in places.items()}
    return _drive(path, columns, keys, "hold", lambda row: f"line {rows[row][0]}")


def parquet_drive(path: Path, content: bytes, keys: DriveColumns) -> Json:
    names = pq.read_schema(pa.BufferReader(content)).names
    chosen = {channel: names[place] for channel, place in _places(names, keys).items()}
    table = _columns(content, chosen.values())

    def column(values: pa.ChunkedArray) -> Floats:
        if pa.types.is_dictionary(values.type):  # numbers as text
            parts = [each.dictionary.cast(pa.float64()).take(each.indices) for each in values.chunks]
            values = pa.chunked_array(parts, pa.float64())
        if pa.types.is_temporal(values.type):
            ticks = values.cast(pa.int64() if values.type.bit_width == 64 else pa.int32()).to_numpy()
            return (ticks - np.nanmin(ticks)) / 1000.0 ** ("s", "ms", "us", "ns").index(
                getattr(values.type, "unit", "s")
            )
        return values.cast(pa.float64(), safe=False).to_numpy()

    columns = {channel: column(table[name]) for channel, name in chosen.items()}
    return _drive(path, columns, keys, "hold", lambda row: f"row {row + 1}")


def chrono_drive(path: Path, content: bytes, keys: DriveColumns) -> Json:
    """Chrono interpolates, and its times count from the start. The fifth column, a clutch, has no use here."""
    try:
        table = np.loadtxt(decoded(content, "replace").splitlines() or ["empty"], ndmin=2, usecols=range(4))
    except ValueError as error:
        raise ValueError(
            f"Chrono's driver file has time, steering, throttle and braking between blanks, and no header ({error}); "
            "name a table with a header .csv"
        ) from None
    columns = dict(zip(("time", *_COMMANDS), table.T, strict=True))
    return _drive(path, columns, keys, "linear", lambda row: f"row {row + 1}", from_zero=True)


def replayed(path: Path, content: bytes, sidecar: Json) -> Json:
    """Our own episode's scenario. What a vehicle's policy commanded takes the place of the policy."""
    scenario, stored = sidecar["spec"]["scenario"], pq.read_schema(pa.BufferReader(content)).names
    policy = scenario.get("driver", {}).get("policy")
    if not policy or "driver_steering" not in stored or scenario.keys() & {"branch", "takeover"}:
        return scenario
    steps = policy.get("control_step_s", 0) / sidecar["spec"]["scene"]["simulation"]["record_step_s"]
    if not math.isclose(steps, round(steps)):
        message = (
            "%s has commands that changed between its rows, so its replay drifts; python -m collectors replay is exact"
        )
        logging.getLogger(__name__).warning(message, path)
    names = [name for name in (*_COMMANDS, "reverse") if f"driver_{name}" in stored]
    table = _columns(content, ["time_s", *(f"driver_{name}" for name in names)])
    times_s = table["time_s"].to_numpy()
    held = {name: _profile(times_s, table[f"driver_{name}"].to_numpy(), "hold") for name in names}
    return scenario | {"driver": held}


def _columns(content: bytes, names: Iterable[str]) -> pa.Table:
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


def _check_rows(count: int) -> None:
    if count > _MOST_ROWS:
        raise ValueError(f"it has over {_MOST_ROWS:,} rows; thin it to 1 kHz or less, and split it into hours")


def _places(names: Sequence[str], keys: DriveColumns) -> dict[str, int]:
    """Unless a key names it, a column is known by its name, in any letter case and with any unit in brackets."""
    plain = [re.sub(r"\s*[(\[].*", "", name).strip().lower() for name in names]
    places = {}
    for channel, known in _NAMES.items():
        if typed := getattr(keys, channel):
            if typed not in names:
                raise ValueError(f"it has no column {typed}; set drive.{channel} to one of {', '.join(names)}")
            places[channel] = names.index(typed)
        elif found := next((name for name in known if name in plain), None):
            if plain.count(found) > 1:
                raise ValueError(f"two columns are called {found}; rename one, or set drive.{channel}")
            places[channel] = plain.index(found)
    if "time" not in places or len(places) == 1:
        lacking = "throttle" if "time" in places else "time"
        raise ValueError(
            f"its first line names no column for {lacking}; remove any lines above the header, "
            f"or set drive.{lacking} to one of {', '.join(names)}"
        )
    for place, name in enumerate(plain):
        for channel in set(_COMMANDS) - places.keys():
            if channel[:4] in name and place not in places.values():
                message = "the column %s is not used, and %s stays 0; to use it, set drive.%s"
                logging.getLogger(__name__).warning(message, names[place], channel, channel)
    return places


def _drive(
    path: Path,
    columns: Mapping[str, Floats],
    keys: DriveColumns,
    between: str,
    place_of: Callable[[int], str],
    from_zero: bool = False,
) -> Json:
    scaled = {name: values * getattr(keys, f"{name}_scale") for name, values in columns.items()}
    times_s = scaled.pop("time")
    if len(times_s) < 2:
        raise ValueError("it has under two rows; a drive needs a start and an end")
    for row in np.flatnonzero(~np.isfinite(times_s))[:1]:
        raise ValueError(f"{place_of(row)} has no time; fill it in, or remove the row")
    for row in np.flatnonzero(np.diff(times_s) < 0)[:1]:
        raise ValueError(f"time runs backwards at {place_of(row + 1)}; sort the rows, or give each drive its own file")
    if not from_zero and not 0 <= times_s[0] <= _LONGEST_WARMUP_S:
        times_s = times_s - times_s[0]
    times_s = times_s.round(6)
    if times_s[-1] > 3600:
        raise ValueError(
            f"it would last {times_s[-1]:,.0f} s, and the limit is an hour; for ms set drive.time_scale=0.001"
        )
    known = {name: ~np.isnan(values) for name, values in scaled.items()}  # a logger's channels have their own rates
    driver = {
        name: _profile(times_s[rows], scaled[name][rows], keys.between or between, from_zero)
        for name, rows in known.items()
        if rows.any()
    }
    name = re.sub(r"[^\w.-]+", "_", unicodedata.normalize("NFC", path.stem)).strip("_.-") or "drive"
    warmup_s = 0.0 if from_zero else float(times_s[0])
    return {
        "name": name,
        "family": "recorded",
        "duration_s": float(times_s[-1]),
        "warmup_s": warmup_s,
        "driver": driver,
    }


def _profile(times_s: Floats, values: Floats, between: str, from_zero: bool = False) -> Json:
    """It is 0 until its first time, unless that counts `from_zero`."""
    points = np.column_stack([times_s, values])
    if between == "hold":
        points = points[np.diff(values, prepend=np.nan) != 0]
    before = [] if from_zero or (len(points) and not times_s[0]) else [[0.0, 0.0]]
    if between == "hold":
        return {"kind": "hold", "points": before + points.tolist()}
    return {"kind": "piecewise_linear", "points": [[float(times_s[0]), 0.0]] * len(before) + points.tolist()}
