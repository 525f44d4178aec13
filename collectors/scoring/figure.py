"""One number of a score, with its interval and its baselines."""

import math
from typing import Any, NamedTuple


class Key(NamedTuple):
    measure: str
    channel: str | None
    horizon_s: float | None


class Figure(NamedTuple):
    """Without a family, it is of all. A value is None where it is undefined or infinite.

    `interval` has 95%, from resampling its `units`.
    """

    measure: str
    channel: str | None
    horizon_s: float | None
    family: str | None
    value: float | None
    interval: tuple[float, float] | None
    baselines: dict[str, float | None]
    units: int


def finite(value: Any) -> float | None:
    return float(value) if value is not None and math.isfinite(value) else None
