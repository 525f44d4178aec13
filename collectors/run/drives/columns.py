"""Which of a log's columns is which channel, and in which unit."""

import logging
import re
import unicodedata
from collections.abc import Sequence

from conf.schema import NO_COLUMN, DriveColumns

COMMANDS = "steering", "throttle", "braking"
_NAMES = {
    "time": ("time_s", "time", "t", "timestamp", "time_stamp", "elapsed_time"),
    "steering": ("driver_steering", "steering", "steer"),
    "throttle": ("driver_throttle", "throttle", "gas", "accelerator", "gas_pedal", "accelerator_pedal"),
    "braking": ("driver_braking", "braking", "brake", "brakes", "brake_pedal"),
    "pedal": ("pedal",),
    "reverse": ("driver_reverse", "reverse", "reverse_gear", "gear"),
}
TIME_UNITS_S = {
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1.0),
    **dict.fromkeys(("ms", "msec", "millis", "millisecond", "milliseconds"), 1e-3),
    **dict.fromkeys(("us", "\N{MICRO SIGN}s", "\N{GREEK SMALL LETTER MU}s", "usec", "microseconds"), 1e-6),
    **dict.fromkeys(("ns", "nsec", "nanoseconds"), 1e-9),
    **dict.fromkeys(("min", "minutes"), 60.0),
    **dict.fromkeys(("h", "hours"), 3600.0),
}
PER_CENT = "%", "pct", "percent"
# In brackets, or at the end of the name, as in time_ms, "time in ms" and throttle%
_UNIT = re.compile(rf"\s*[(\[]([^)\]]*).*|(?:[ _/]+(?:in[ _])?|(?=%))({'|'.join([*TIME_UNITS_S, *PER_CENT])})$")


def name_and_unit(header: str) -> tuple[str, str]:
    """The name is in small letters, and without a prefix such as the `field.` of a ROS topic."""
    header = unicodedata.normalize("NFKC", header).lower().strip("#% ") + "%" * header.endswith("%")
    found = _UNIT.search(header)
    name = header[: found.start()] if found else header
    return re.sub(r"[ -]+", "_", re.split(r"[./]", name)[-1].strip()), (found[1] or found[2] or "") if found else ""


def known_names(headers: Sequence[str], keys: DriveColumns) -> int:
    """How much a line looks like the header."""
    typed = [name for channel in _NAMES if (name := getattr(keys, channel))]
    return sum(
        any(name_and_unit(each)[0] in known for known in _NAMES.values()) or any(_is(each, name) for name in typed)
        for each in headers
    )


def places_of(headers: Sequence[str], keys: DriveColumns) -> dict[str, int]:
    """A key names a channel's column. Without one, it is known by its name."""
    places = {channel: _typed(headers, channel, name) for channel in _NAMES if (name := _key(keys, channel))}
    names = ["" if place in places.values() else name_and_unit(each)[0] for place, each in enumerate(headers)]
    replaced = ["time"] * bool(keys.rate_hz) + ["throttle", "braking"] * ("pedal" in places)
    for channel, known in _NAMES.items():
        found = next((name for name in known if name in names), None)
        if found and not getattr(keys, channel) and channel not in replaced:
            if names.count(found) > 1:
                raise ValueError(f"two columns are called {found}; rename one, or set drive.{channel}")
            places[channel] = names.index(found)
    others = [each for place, each in enumerate(headers) if each and place not in places.values()]
    if "time" not in places and not keys.rate_hz:
        choices = f"set drive.time to one of {', '.join(others)}, or " * bool(others)
        raise ValueError(f"it names no column for time; {choices}give its rows a second as drive.rate_hz")
    if not places.keys() & {"throttle", "pedal"} and keys.throttle != NO_COLUMN:
        choices = f"set drive.throttle to one of {', '.join(others)}, or " * bool(others)
        raise ValueError(f"it names no column for throttle; {choices}if it has none, add drive.throttle={NO_COLUMN}")
    for header in others:
        for channel in COMMANDS:
            if channel[:4] in header.lower() and channel not in places and not getattr(keys, channel):
                message = "the column %s is not used, and %s stays 0; to use it, set drive.%s"
                logging.getLogger(__name__).warning(message, header, channel, channel)
    return {channel: places[channel] for channel in _NAMES if channel in places}


def _key(keys: DriveColumns, channel: str) -> str | None:
    return None if getattr(keys, channel) == NO_COLUMN else getattr(keys, channel)


def _typed(headers: Sequence[str], channel: str, name: str) -> int:
    if name in headers:
        return headers.index(name)
    if len(found := [place for place, header in enumerate(headers) if _is(header, name)]) == 1:
        return found[0]
    if "\N{REPLACEMENT CHARACTER}" in "".join(headers):
        raise ValueError(f"it has no column {name}, and is not UTF-8; set drive.encoding, such as cp1252")
    raise ValueError(f"it has no column {name}; set drive.{channel} to one of {', '.join(headers)}")


def _is(header: str, typed: str) -> bool:
    """A character that could not be decoded may be any."""
    return bool(re.fullmatch(re.escape(header).replace("\N{REPLACEMENT CHARACTER}", "."), typed))
