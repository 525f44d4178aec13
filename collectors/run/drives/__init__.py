"""Recorded drives as scenarios: a logger's table, Chrono's driver file, and our own episodes."""

import logging
import math
import re
import unicodedata
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from collect_base.text import decoded
from collect_base.types import Floats, Json
from collectors.run.drives.columns import COMMANDS
from collectors.run.drives.tables import Column, Log, parquet_log, read_columns, text_log
from collectors.run.drives.units import command_of, fitting_time_scale, seconds_per_unit
from conf.schema import NO_COLUMN, DriveColumns
from drivers.base import MAX_DURATION_S

# A table that starts later than this has the times of a clock.
_LONGEST_WARMUP_S = 10.0
_MOST_NAMED = 12


class Drive(NamedTuple):
    """`reading` says which column was taken for what."""

    scenario: Json
    reading: str


def csv_drive(path: Path, content: bytes, keys: DriveColumns) -> Drive:
    return _drive(path, text_log(content, keys), keys, "hold")


def parquet_drive(path: Path, content: bytes, keys: DriveColumns) -> Drive:
    return _drive(path, parquet_log(content, keys), keys, "hold")


def text_drive(path: Path, content: bytes, keys: DriveColumns) -> Drive:
    """A table if it has a header, and otherwise Chrono's driver file.

    Chrono interpolates, and its times count from the start. Its fifth column, a clutch, has no use here.
    """
    text = decoded(content, "replace", keys.encoding)
    if not re.match(r"(\s*#.*)*\s*[-+.\d]", text):
        return csv_drive(path, content, keys)
    try:
        table = np.loadtxt(text.splitlines(), ndmin=2, usecols=range(4))
    except ValueError as error:
        raise ValueError(
            f"Chrono's driver file has time, steering, throttle and braking between blanks ({error}); "
            "give any other table a header"
        ) from None
    columns = {
        name: Column(f"column {place + 1}", "", table[:, place]) for place, name in enumerate(("time", *COMMANDS))
    }
    return _drive(path, Log(columns, [], lambda row: f"row {row + 1}"), keys, "linear", from_zero=True)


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
    names = [name for name in (*COMMANDS, "reverse") if f"driver_{name}" in stored]
    table = read_columns(content, ["time_s", *(f"driver_{name}" for name in names)])
    times_s = table["time_s"].to_numpy()
    held = {name: _profile(times_s, table[f"driver_{name}"].to_numpy(), "hold") for name in names}
    return scenario | {"driver": held}


def _drive(path: Path, log: Log, keys: DriveColumns, between: str, from_zero: bool = False) -> Drive:
    if not log.columns or len(next(iter(log.columns.values())).values) < 2:
        raise ValueError("it has under two rows; a drive needs a start and an end")
    times_s, timing = _times_s(log, keys, from_zero)
    driver, taken = {}, [timing]
    for channel, column in ((name, each) for name, each in log.columns.items() if name != "time"):
        values, change = command_of(channel, column, getattr(keys, f"{channel}_scale"))
        taken.append(f"{channel} from {column.header}{change}")
        known = ~np.isnan(values)  # a logger's channels have their own rates
        if not known.any() and channel in ("throttle", "pedal"):
            raise ValueError(
                f"its column {column.header} is empty; if it has no throttle, add drive.throttle={NO_COLUMN}"
            )
        if known.any() and (channel != "reverse" or values[known].any()):
            driver[channel] = _profile(times_s[known], values[known], keys.between or between, from_zero)
    name = re.sub(r"[^\w.-]+", "_", unicodedata.normalize("NFC", path.stem)).strip("_.-") or "drive"
    span = {"duration_s": float(times_s[-1]), "warmup_s": 0.0 if from_zero else float(times_s[0])}
    more = f" and {len(log.unused) - _MOST_NAMED} more" * (len(log.unused) > _MOST_NAMED)
    reading = f"{', '.join(taken)}; unused: {', '.join(log.unused[:_MOST_NAMED]) or 'none'}{more}"
    return Drive({"name": name, "family": "recorded", **span, "driver": driver}, reading)


def _times_s(log: Log, keys: DriveColumns, from_zero: bool) -> tuple[Floats, str]:
    """And in words where they come from."""
    if keys.rate_hz:
        times, scale = np.arange(len(next(iter(log.columns.values())).values), dtype=float), 1 / keys.rate_hz
        timing = f"{keys.rate_hz:g} rows a second"
    else:
        times = log.columns["time"].values
        for row in np.flatnonzero(~np.isfinite(times))[:1]:
            raise ValueError(f"{log.place_of(row)} has no time; fill it in, or remove the row")
        for row in np.flatnonzero(np.diff(times) < 0)[:1]:
            place = log.place_of(row + 1)
            raise ValueError(f"time runs backwards at {place}; sort the rows, or give each drive its own file")
        scale = keys.time_scale or seconds_per_unit(log.columns["time"])
        timing = f"time from {log.columns['time'].header}" + f" times {scale:g}" * (scale != 1)
    if not from_zero and not 0 <= scale * times[0] <= _LONGEST_WARMUP_S:
        times = times - times[0]
    if scale * times[-1] > MAX_DURATION_S:
        remedy = f"if its times are no seconds, set drive.time_scale={fitting_time_scale(times[-1], MAX_DURATION_S):g}"
        raise ValueError(f"it would last {scale * times[-1]:,.0f} s, and the limit is an hour; split it, or {remedy}")
    return (scale * times).round(6), timing


def _profile(times_s: Floats, values: Floats, between: str, from_zero: bool = False) -> Json:
    """It is 0 until its first time, unless that counts `from_zero`."""
    points = np.column_stack([times_s, values])
    if between == "hold":
        points = points[np.diff(values, prepend=np.nan) != 0]
    before = [] if from_zero or (len(points) and not times_s[0]) else [[0.0, 0.0]]
    if between == "hold":
        return {"kind": "hold", "points": before + points.tolist()}
    return {"kind": "piecewise_linear", "points": [[float(times_s[0]), 0.0]] * len(before) + points.tolist()}
