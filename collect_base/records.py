"""Typed memory for kernels.

A class here is a declaration. Calling it gives a numpy record with those fields, which a kernel takes as one argument,
and which mypy checks as if it were an instance. A field's class attribute is its default.
"""

import functools
from collections.abc import Callable, Iterator
from typing import Any, Self, cast, dataclass_transform, get_type_hints

import numpy as np
from numpy.typing import NDArray

from collect_base.types import Floats, Integers

_fields: Callable[[type], dict[str, Any]] = functools.cache(get_type_hints)
# The class of each record that has been made, by the names of its fields
_CLASSES: dict[tuple[str, ...], type] = {}
_ELEMENTS = {float: np.float64, Floats: np.float64, int: np.int64, Integers: np.int64, bool: np.bool_}


class _Record:
    def __new__(cls, **given: Any) -> Self:
        values = {
            name: np.asarray(given[name] if name in given else getattr(cls, name), _ELEMENTS.get(kind))
            for name, kind in _fields(cls).items()
        }
        memory = np.zeros(1, _dtype(tuple((name, value.dtype, value.shape) for name, value in values.items())))
        _CLASSES[tuple(values)] = cls
        for name, value in values.items():
            memory[name] = value
        return cast(Self, memory[0])


@functools.cache
def _dtype(fields: tuple[tuple[str, np.dtype[Any], tuple[int, ...]], ...]) -> np.dtype[Any]:
    """Like records share one, whose hash numpy then remembers."""
    return np.dtype((np.record, np.dtype(list(fields), align=True)))


@dataclass_transform(kw_only_default=True, frozen_default=True)
class Parameters(_Record):
    """What stays the same throughout an episode."""


@dataclass_transform(kw_only_default=True)
class State(_Record):
    """What one step hands to the next. A snapshot holds it."""


@dataclass_transform(kw_only_default=True)
class Scratch(_Record):
    """What every step writes before it reads it. Kernels cannot allocate."""


class Row:
    """Floats, and other rows, that a kernel writes out. Rows exist only in arrays of `row_type`."""


def array_of(*records: _Record, copies: int = 1) -> Any:
    """Kernels index it as a sequence of records. Unlike a record's own arrays, its length is no part of its type."""
    return np.array(list(records), cast(Any, records[0]).dtype).repeat(copies)


def are_parameters(record: Any) -> bool:
    return issubclass(_CLASSES[record.dtype.names], Parameters)


def bytes_of(state: State) -> NDArray[np.uint8]:
    """Its own memory, not a copy."""
    return np.frombuffer(cast(Any, state).base, np.uint8)


class Handle:
    """A record, for a kernel `with_fixed_types`. numba asks a record for its `data` at every call, and numpy then
    spells out all its fields, which takes longer than several steps.
    """

    def __init__(self, record: Any) -> None:
        self.record, self.data = record, np.frombuffer(record.base, np.uint8).data


def with_handles(memory: Any) -> Any:
    """The same record, or named tuple with records, as it is fastest to hand over."""
    if hasattr(memory, "_make"):
        return memory._make(map(with_handles, memory))
    return Handle(memory) if isinstance(memory, np.record) else memory


def row_type(kind: type[Row]) -> np.dtype[np.void]:
    return np.dtype([(name, float if each is float else row_type(each)) for name, each in _fields(kind).items()])


def column_names(kind: type[Row], prefix: str = "") -> Iterator[str]:
    """In the order of memory. An inner row's field names follow its own."""
    for name, each in _fields(kind).items():
        yield from [prefix + name] if each is float else column_names(each, f"{prefix}{name}_")
