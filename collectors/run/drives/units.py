"""From a log's own units to seconds and to commands."""

import logging
import re

import numpy as np

from collect_base.types import Floats
from collectors.run.drives.columns import PER_CENT, TIME_UNITS_S
from collectors.run.drives.tables import Column, is_gear

_FRACTIONS_S = 1e-3, 1e-6, 1e-9
# Since 1970: the years 2001 to 2096
_TIME_STAMPS_S = 1e9, 4e9
_PLAIN = "", "-"
# No factor leads from these to a command, unless the user knows the vehicle's lock or its brakes.
_PHYSICAL = re.compile(r"deg.*|grad|°|\N{REPLACEMENT CHARACTER}|rad.*|m?bar|[km]?pa|psi|k?n|n.?m|[cm]?m|m?v")
# A sensor's noise
_SLACK = 0.05
_warn = logging.getLogger(__name__).warning


def seconds_per_unit(time: Column) -> float:
    if time.unit in TIME_UNITS_S:
        return TIME_UNITS_S[time.unit]
    low_s, high_s = _TIME_STAMPS_S
    for unit_s in (1.0, *_FRACTIONS_S):
        if low_s <= unit_s * time.values[0] <= high_s:
            return unit_s
    if time.unit not in _PLAIN:
        raise ValueError(f"its time is in {time.unit!r}; set drive.time_scale to the seconds in one of those")
    return 1.0


def fitting_time_scale(length: float, longest_s: float) -> float:
    return next((each for each in _FRACTIONS_S if each * length <= longest_s), _FRACTIONS_S[-1])


def command_of(channel: str, column: Column, typed_scale: float | None) -> tuple[Floats, str]:
    """The values, and in words what was done to them. A typed scale takes the place of the unit's."""
    if channel == "reverse" and is_gear(column.header) and typed_scale is None:
        return np.where(np.isnan(column.values), np.nan, column.values < 0), " where it is R or negative"
    scale = (0.01 if column.unit in PER_CENT else 1.0) if typed_scale is None else typed_scale
    values, lowest = scale * column.values, -1.0 if channel in ("steering", "pedal") else 0.0
    least, most = np.nanmin(values, initial=0), np.nanmax(values, initial=0)
    fits = channel == "reverse" or (lowest - _SLACK <= least and most <= 1 + _SLACK)
    remedy = f"set drive.{channel}_scale so that it runs from {lowest:g} to 1"
    if typed_scale is None and _PHYSICAL.fullmatch(column.unit):
        if not fits:
            raise ValueError(f"its column {column.header} is in {column.unit}; {remedy}")
        _warn("the column %s is in %s, and is taken as it is; %s", column.header, column.unit, remedy)
    elif channel == "throttle" and least < -_SLACK:
        message = "throttle goes down to %g, and counts as 0 there; if that brakes, set drive.pedal='%s'"
        _warn(message, least, column.header)
    elif not fits:
        _warn("%s runs from %g to %g, and is clamped; %s", channel, least, most, remedy)
    return values, "" if scale == 1 else f" times {scale:g}"
