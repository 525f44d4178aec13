"""Numbers that record the arithmetic done with them, so that it can be compiled.

A value has one lane, or one for each of several like parts. What is known now, such as a product with 0, is never
recorded, and neither is the same sum twice.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

# A `Value` or a float. To mypy a product of two arrays is an array, so the name cannot say more.
type Number = Any
type Numbers = NDArray[Any]


class Place(NamedTuple):
    """In an array of doubles, with an offset for each lane."""

    array: str
    offsets: tuple[int, ...]


@dataclass(frozen=True, eq=False, slots=True)
class Value:
    """Unless it `varies`, it follows from parameters alone. `detail` is a load's or a store's place, or a lane."""

    trace: "Trace"
    number: int
    operation: str
    operands: tuple[Number, ...]
    detail: Any
    lanes: int
    varies: bool

    def __neg__(self) -> Number:
        return self.operands[0] if self.operation == "neg" else self.trace.record("neg", self)

    def __add__(self, other: Any) -> Any:
        if isinstance(other, np.ndarray):
            return NotImplemented
        if (_is_negation(self) and other is -self) or (_is_negation(other) and self is -other):
            return 0.0
        return self if other == 0 else self.trace.record("add", *_in_order(self, other))

    def __mul__(self, other: Any) -> Any:
        if isinstance(other, np.ndarray):
            return NotImplemented
        if other in (0, 1):
            return self if other else 0.0
        if _is_negation(other):
            return -(self * -other)
        return -(-self * other) if _is_negation(self) else self.trace.record("mul", *_in_order(self, other))

    def __sub__(self, other: Any) -> Any:
        return self + -other

    def __rsub__(self, other: Any) -> Any:
        return -self + other

    def __rtruediv__(self, other: float) -> Number:
        return self.trace.record("div", float(other), self)

    __radd__, __rmul__ = __add__, __mul__


class Trace:
    """`values` are in the order of their making, which is one in which they can be computed."""

    def __init__(self) -> None:
        self.values: list[Value] = []
        self._known: dict[object, Value] = {}

    def load(self, array: str, offsets: Sequence[int], varies: bool = True) -> Value:
        return self._made("load", (), Place(array, tuple(offsets)), len(offsets), varies)

    def store(self, array: str, offsets: Sequence[int], value: Number) -> None:
        self._made("store", (value,), Place(array, tuple(offsets)), len(offsets), True)

    def record(self, operation: str, *operands: Number, detail: Any = None, lanes: int | None = None) -> Value:
        values = [each for each in operands if isinstance(each, Value)]
        lanes = lanes or max(each.lanes for each in values)
        return self._made(operation, operands, detail, lanes, any(each.varies for each in values))

    def _made(self, operation: str, operands: tuple[Number, ...], detail: Any, lanes: int, varies: bool) -> Value:
        if (key := (operation, operands, detail)) not in self._known:
            self._known[key] = Value(self, len(self.values), operation, operands, detail, lanes, varies)
            self.values.append(self._known[key])
        return self._known[key]


def applied(operation: str, value: Number, *others: Number) -> Value:
    """One of sqrt, sin, cos, min and max."""
    return value.trace.record(operation, value, *others)


def lane(value: Any, index: int) -> Any:
    """Of a number, or of each in an array."""
    if isinstance(value, np.ndarray):
        return numbers(*(lane(each, index) for each in value))
    if not isinstance(value, Value) or value.lanes == 1:
        return value
    return -lane(-value, index) if _is_negation(value) else value.trace.record("lane", value, detail=index, lanes=1)


def packed(trace: Trace, lanes: Sequence[Number]) -> Number:
    if all(each == lanes[0] for each in lanes):
        return lanes[0]
    varies = any(isinstance(each, Value) and each.varies for each in lanes)
    return trace._made("pack", tuple(lanes), None, len(lanes), varies)


def numbers(*values: Any) -> Numbers:
    return np.array(values, dtype=object)


def _is_negation(value: Any) -> bool:
    return value.operation == "neg" if isinstance(value, Value) else value < 0


def _in_order(first: Value, second: Any) -> tuple[Number, Number]:
    if not isinstance(second, Value):
        return first, float(second)
    return (first, second) if first.number <= second.number else (second, first)
