"""Find values that no sound simulation gives, in rows that are already taken. It needs neither PyChrono nor numba.

Rows say less than a running model knows, so these limits are far wider than those of `endings`.
"""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from collect_base.types import Floats, Json
from scenarios.health.endings import IMPOSSIBLE_VALUE
from terrain import Ground

type Rows = Mapping[str, Any]

# In SI units. Slips just above standstill reach a million.
LARGEST_VALUE = 1e9
_ROUNDING = 2.0**-23


class Impossible(NamedTuple):
    row: int
    end_reason: str
    what: str


class Gearing(NamedTuple):
    """The speeds at which the engine reaches its limit. The driveline's speed is the spins times `levers_m`."""

    top_speed_mps: float
    reverse_speed_mps: float
    levers_m: tuple[float, ...]


class Propulsion(NamedTuple):
    """A vehicle's upper bounds, for each kilogram of it when empty. The inertia is that of each column of `spins`."""

    power_wpkg: float
    spins: tuple[str, ...]
    spin_inertia_m2: float
    gearing: Gearing | None = None


class Known(NamedTuple):
    """What the audit has beside the rows. A scene with only one vehicle knows its propulsion itself."""

    ground: Ground | None = None
    propulsion: Propulsion | None = None
    # The scene's recorded keys
    settings: Json | None = None


def rows_of(table: pa.Table) -> Rows:
    return {
        name: column.to_numpy() if pa.types.is_floating(column.type) else column
        for name, column in zip(table.column_names, table.columns, strict=True)
    }


def earliest(found: Iterable[Impossible]) -> Impossible | None:
    """Of several in one row, the first found."""
    with np.errstate(all="ignore"):
        return min(found, key=lambda each: each.row, default=None)


def flagged(bad: NDArray[np.bool_], what: str, end_reason: str = IMPOSSIBLE_VALUE) -> Iterator[Impossible]:
    """The first row that has a True, at any depth."""
    if bad.any():
        yield Impossible(int(bad.reshape(len(bad), -1).any(axis=1).argmax()), end_reason, what)


def stacked(rows: Rows, pattern: str, parts: Iterable[object] = "xyz") -> Floats:
    return np.array([np.asarray(rows[pattern.format(part)]) for part in parts], float).T


def rise(values: Floats) -> Floats:
    """How far each value lies above the lowest so far."""
    return values - np.minimum.accumulate(values, axis=0)


def absurd_values(rows: Rows) -> Iterator[Impossible]:
    for name, values in rows.items():
        if isinstance(values, np.ndarray) and values.dtype.kind == "f":
            for each in flagged(np.abs(values) > LARGEST_VALUE, name):
                yield each._replace(what=f"{name} is {values[each.row]:.3g}")


def bad_rotations(quaternions: Floats) -> Iterator[Impossible]:
    return flagged(np.abs(np.linalg.norm(quaternions, axis=-1) - 1) > 1e-3, "a quaternion is not of unit length")


def motion_mismatch(
    times_s: Floats, places: Floats, rates: Floats, what: str, *, jolt: float, drift: float, crashes: bool = False
) -> Iterator[Impossible]:
    """Where `places` part from the integral of their `rates`.

    Between two rows that hides at most one acceleration of `jolt`. A lasting error may grow at the rate `drift`.
    With `crashes`, any change of the rates that lasts may have come at once.
    """
    if len(times_s) < 2:
        return
    step_s = float(times_s[1] - times_s[0])
    travelled = step_s * (rates.cumsum(axis=0) - (rates + rates[:1]) / 2)
    allowance = jolt * step_s**2 / 4 + 4 * _ROUNDING * np.abs(places)
    # A jolt may come at any row, so a tenth of one counts as lasting.
    lasting = (drift + jolt * step_s / 40) * step_s * np.indices(places.shape)[0]
    if crashes:
        padded = np.concatenate([rates[:1], rates, rates[-1:]])
        before, after = padded[:-2], padded[2:]
        changes = np.abs(
            np.diff(rates.clip(np.minimum(before, after), np.maximum(before, after)), axis=0, prepend=rates[:1])
        )
        lasting += step_s * (changes + np.roll(changes, -1, axis=0)).cumsum(axis=0)
    error = places - travelled
    yield from flagged(np.maximum(rise(error - lasting), rise(-error - lasting)) > allowance, what)
