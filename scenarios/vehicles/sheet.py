"""Read values out of a Chrono JSON file, and name the file and the key of one that is wrong."""

from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np

from collect_base.quaternions import frame_axes
from collect_base.rotations import axes
from collect_base.types import Floats, Json

# Of a table. Kernels keep each at this length, so that one compiled kernel serves every vehicle.
MOST_POINTS = 64
_HUGE = 1e30
_OF_CHRONO_8 = {
    "ShaftsPowertrain": "an EngineShafts and an AutomaticTransmissionShafts",
    "SimpleMapPowertrain": "an EngineSimpleMap and an AutomaticTransmissionSimpleMap",
    **dict.fromkeys(
        ("SimplePowertrain", "SimpleCVTPowertrain"), "an EngineSimple and an AutomaticTransmissionSimpleMap"
    ),
}


class Sheet(NamedTuple):
    """A file, or the section of it that `keys` lead to. `read` has the keys that have been read in all of the file."""

    values: Json
    file: str
    read: set[tuple[str, ...]]
    keys: tuple[str, ...] = ()

    def has(self, *keys: str) -> bool:
        return all(key in self.values for key in keys)

    def error(self, key: str, problem: str) -> ValueError:
        return ValueError(f'{self.file}: "{" / ".join([*self.keys, key])}" {problem}')

    def template(self, supported: Collection[str]) -> str:
        if (name := self.text("Template")) in _OF_CHRONO_8:
            raise ValueError(
                f"{self.file}: the template {name} is Chrono 8's, with engine and gearbox in one file; "
                f"split it into {_OF_CHRONO_8[name]}, as Chrono 10's files are"
            )
        if name not in supported:
            raise ValueError(f"{self.file}: the template {name} is not supported here; use {', '.join(supported)}")
        return name

    def refuse(self, *keys: str) -> None:
        for key in filter(self.has, keys):
            raise self.error(key, "is not supported; remove it")

    def section(self, key: str) -> "Sheet":
        return Sheet(self._given(key, dict, "a section in braces"), self.file, self.read, (*self.keys, key))

    def sections(self, key: str) -> list["Sheet"]:
        listed = {f"{key}[{place}]": each for place, each in enumerate(self._given(key, list, "a list of sections"))}
        return [self._replace(values=listed).section(name) for name in listed]

    def text(self, key: str) -> str:
        return self._given(key, str, "text")

    def flag(self, key: str) -> bool:
        return self.has(key) and self._given(key, bool, "true or false")

    def number(self, key: str, default: float | None = None) -> float:
        return float(self.array(key, (), "a number")) if default is None or self.has(key) else default

    def positive(self, key: str, default: float | None = None) -> float:
        if (value := self.number(key, default)) <= 0:
            raise self.error(key, f"is {value:g}; make it positive")
        return value

    def non_negative(self, key: str, default: float | None = None) -> float:
        if (value := self.number(key, default)) < 0:
            raise self.error(key, f"is {value:g}; make it 0 or more")
        return value

    def vector(self, key: str, size: int = 3) -> Floats:
        return self.array(key, (size,), f"{size} numbers")

    def positives(self, key: str, size: int = 3) -> Floats:
        if ((values := self.vector(key, size)) <= 0).any():
            raise self.error(key, f"is {values.tolist()}; make each positive")
        return values

    def direction(self, key: str, size: int = 3) -> Floats:
        if not (values := self.vector(key, size)).any():
            raise self.error(key, "is all zeros; give it a direction")
        return values / np.linalg.norm(values)

    def rotation(self, key: str) -> Floats:
        x, _, z = frame_axes(self.direction(key, 4))
        return axes(x, z)

    def table(self, key: str) -> Floats:
        """Rows of (x, y), sorted as Chrono sorts them."""
        rows = self.array(key, (None, 2), "a list of [x, y] pairs")
        rows = rows[rows[:, 0].argsort()]
        if len(rows) > MOST_POINTS or not np.diff(rows[:, 0]).all():
            raise self.error(key, f"should have at most {MOST_POINTS} pairs, each with another x; correct it")
        return rows

    def array(self, key: str, shape: tuple[int | None, ...], what: str) -> Floats:
        """None stands for any length but 0."""
        values = np.array(self._given(key, object, what), object)
        fits = values.ndim == len(shape) and all(n in (None, m) for n, m in zip(shape, values.shape, strict=True))
        if not (fits and values.size and all(type(each) in (int, float) and abs(each) < _HUGE for each in values.flat)):
            raise self.error(key, f"should be {what}; correct it")
        return values.astype(float)

    def _given(self, key: str, kind: type, what: str) -> Any:
        if key not in self.values:
            raise self.error(key, f"is missing; add it, as {what}")
        if not isinstance(self.values[key], kind):
            raise self.error(key, f"should be {what}; correct it")
        self.read.add((*self.keys, key))
        return self.values[key]


def padded(table: Floats) -> Floats:
    """The same function of x, in `MOST_POINTS` rows."""
    return np.vstack([table, table[-1] + np.outer(1 + np.arange(MOST_POINTS - len(table)), (1, 0))])
