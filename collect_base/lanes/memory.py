"""Where a kernel's lanes find their records and arrays.

Each episode keeps its own memory, its *home*. For one call, the numbers that the lanes use are copied to a *shadow*,
where each is a vector. Arrays, and fields that each lane indexes in its own way, are read and written at home.
"""

import math
import operator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from llvmlite import ir

from collect_base.lanes.code import DOUBLE, GATHER_COST, INDEX, Code, Lanes, Number
from collect_base.records import are_parameters

_KINDS = {"f": float, "i": int, "b": bool}


@dataclass(eq=False)
class Home:
    """One argument's memory. `number` counts them, and `example` is the first episode's.

    `slots` has the place in the shadow for each offset that lanes use, with its type. It has none for an array.
    """

    number: int
    example: Any
    address: Lanes
    is_shadowed: bool
    is_fixed: bool
    slots: dict[int, tuple[int, np.dtype[Any]]] = field(default_factory=dict)
    written: set[int] = field(default_factory=set)
    # By each field's offset: its first slot, or None if it stays at home
    fields: dict[int, int | None] = field(default_factory=dict)


@dataclass(frozen=True)
class View:
    """A record, an array or one number, at `offset` bytes. It lies in the `field` with that offset and byte size."""

    home: Home
    offset: Number
    dtype: np.dtype[Any]
    shape: tuple[Number, ...] = ()
    field: tuple[int, int] = 0, 0

    @property
    def is_number(self) -> bool:
        return not (self.shape or self.dtype.names)


class Memory:
    """`compiled_in` has the parameters whose values the code depends on, by their home's number, offset and type."""

    def __init__(self, code: Code, shadow: Any) -> None:
        self.code, self.shadow, self.size = code, shadow, 0
        self.homes: list[Home] = []
        self.compiled_in: dict[tuple[int, int, str], int] = {}
        self._copies: dict[tuple[Home, range, bool], Any] = {}

    def view_of(self, example: Any, address: Lanes, shape: tuple[Number, ...] = ()) -> View:
        """A record that is given twice has one shadow."""
        is_record = isinstance(example, np.void)
        home = Home(len(self.homes), example, address, is_record, is_record and are_parameters(example))
        self.homes.append(next((each for each in self.homes if each.example is example), home))
        return View(self.homes[-1], 0, example.dtype, shape)

    def reserved(self, count: int) -> int:
        self.size += count
        return self.size - count

    def pin(self, view: View, slot: int) -> None:
        """Choose a number's slot, before its first use. No loop's counter may index its field."""
        view.home.slots[view.offset] = slot, view.dtype

    def member(self, record: View, name: str) -> View:
        dtype, within = record.dtype.fields[name][:2]  # type: ignore[index]
        offset = self.code.binary(operator.add, record.offset, within)
        return View(record.home, offset, dtype.base, dtype.shape, (offset, dtype.itemsize))

    def element(self, array: View, index: Number) -> View:
        code, (length, *shape) = self.code, array.shape
        if isinstance(index := code.constant(index), Lanes) and index.shared is None:
            index = code.select(code.binary(operator.lt, index, 0), code.binary(operator.add, index, length), index)
        elif not isinstance(index, Lanes) and index < 0:
            index = code.binary(operator.add, index, length)
        for each in (*shape, array.dtype.itemsize):
            index = code.binary(operator.mul, index, each)
        return replace(array, offset=code.binary(operator.add, array.offset, index), shape=tuple(shape))

    def load(self, view: View) -> Number:
        kind, code = _KINDS[view.dtype.kind], self.code
        can_be_compiled_in = view.home.is_fixed and kind is not float and not isinstance(view.offset, Lanes)
        if can_be_compiled_in and kind is bool:
            return bool(self._compile_in(view))
        if (slot := self.slot_of(view)) is None:
            element = _element_type(view.dtype)
            vector = _as_doubles(code.builder, self._at_home("gather", view, ir.VectorType(element, code.width)(None)))
        else:
            vector = code.builder.load(self.slot(slot))
        if kind is bool:
            return code.truth(Lanes(vector, int))
        return Lanes(vector, kind, compiled_in=(lambda: self._compile_in(view)) if can_be_compiled_in else None)

    def store(self, view: View, number: Number) -> None:
        code = self.code
        if (slot := self.slot_of(view, written=True)) is None:
            self._at_home("scatter", view, _from_doubles(code.builder, code.vector(number), view.dtype))
        else:
            self.store_in(self.slot(slot), number)

    def store_in(self, pointer: Any, number: Number) -> None:
        code = self.code
        code.builder.store(
            code.vector(code.select(code.mask, number, Lanes(code.builder.load(pointer), float))), pointer
        )

    def slot(self, number: Number) -> Any:
        return self.code.builder.gep(self.shadow, [INDEX(number) if isinstance(number, int) else number], inbounds=True)

    def address(self, view: View) -> Lanes:
        return self.code.binary(operator.add, view.home.address, view.offset)

    def copy(self, view: View, lane: Any, to_home: bool) -> None:
        """In scalar code: what lanes write of it to its home, or what they use of it from there."""
        if view.home.is_shadowed:
            builder, size = self.code.builder, view.dtype.itemsize * math.prod(view.shape)
            key = view.home, range(view.offset, view.offset + size), to_home
            if key not in self._copies:
                kind = ir.FunctionType(ir.VoidType(), [INDEX, DOUBLE.as_pointer()])
                self._copies[key] = ir.Function(builder.module, kind, f"copy_{len(self._copies)}")
            address = builder.fptosi(builder.extract_element(view.home.address.vector, lane), INDEX)
            column = builder.gep(builder.bitcast(self.shadow, DOUBLE.as_pointer()), [lane])
            builder.call(self._copies[key], [address, column])

    def write_copies(self) -> None:
        """At the end, when it is known which numbers the lanes use."""
        for (home, offsets, to_home), function in self._copies.items():
            builder, (address, column) = ir.IRBuilder(function.append_basic_block()), function.args
            function.attributes.add("noinline")
            for offset in sorted(each for each in (home.written if to_home else home.slots) if each in offsets):
                slot, dtype = home.slots[offset]
                theirs = builder.inttoptr(builder.add(address, INDEX(offset)), _element_type(dtype).as_pointer())
                ours = builder.gep(column, [INDEX(slot * self.code.width)])
                if to_home:
                    builder.store(_from_doubles(builder, builder.load(ours), dtype), theirs)
                else:
                    builder.store(_as_doubles(builder, builder.load(theirs)), ours)
            builder.ret_void()

    def _compile_in(self, view: View) -> int:
        key = view.home.number, view.offset, view.dtype.str
        return self.compiled_in.setdefault(key, parameter_at(view.home.example, *key[1:]))

    def _offsets(self, view: View) -> range:
        """Those that it can have."""
        start, size = view.field if isinstance(view.offset, Lanes) else (view.offset, 1)
        return range(start, start + size, view.dtype.itemsize)

    def slot_of(self, view: View, written: bool = False) -> Any:
        """None if it stays at home, which a field's first use decides. With a loop's counter, it is an LLVM integer."""
        home, (start, size), builder = view.home, view.field, self.code.builder
        if not home.is_shadowed:
            return None
        is_scattered = isinstance(view.offset, Lanes) and view.offset.shared is None
        if start not in home.fields:
            home.fields[start] = None if is_scattered else self.reserved(size // view.dtype.itemsize)
        if (first := home.fields[start]) is None or (is_scattered and home.is_fixed):
            return None
        if is_scattered or isinstance(start, Lanes):
            raise TypeError("lanes cannot index a field both alike and each in its own way")
        for offset in self._offsets(view):
            home.slots.setdefault(offset, (first + (offset - start) // view.dtype.itemsize, view.dtype))
        home.written.update(self._offsets(view) if written else ())
        if not isinstance(view.offset, Lanes):
            return home.slots[view.offset][0]
        within = builder.sdiv(builder.sub(view.offset.shared, INDEX(start)), INDEX(view.dtype.itemsize))
        return builder.add(INDEX(first), within)

    def _at_home(self, way: str, view: View, vector: Any) -> Any:
        """A gather, or a scatter of this vector, in the lanes of the mask."""
        code, element = self.code, vector.type.element
        addresses = code.builder.fptosi(self.address(view).vector, ir.VectorType(INDEX, code.width))
        pointers = code.builder.inttoptr(addresses, ir.VectorType(element.as_pointer(), code.width))
        name, mask = f"llvm.masked.{way}.v{code.width}{element.intrinsic_name}.v{code.width}p0", code.mask
        code.cost += GATHER_COST
        if way == "gather":
            return code.call(name, vector.type, pointers, code.vector(mask, bool), vector)
        return code.call(name, ir.VoidType(), vector, pointers, code.vector(mask, bool))


def parameter_at(record: Any, offset: int, dtype: str) -> int:
    return int(np.frombuffer(record.base, dtype, 1, offset)[0])


def _element_type(dtype: np.dtype[Any]) -> Any:
    return DOUBLE if dtype.kind == "f" else ir.IntType(8 * dtype.itemsize)


def _like(value: Any, element: Any) -> Any:
    return ir.VectorType(element, value.type.count) if isinstance(value.type, ir.VectorType) else element


def _as_doubles(builder: Any, value: Any) -> Any:
    return value if value.type == _like(value, DOUBLE) else builder.sitofp(value, _like(value, DOUBLE))


def _from_doubles(builder: Any, value: Any, dtype: np.dtype[Any]) -> Any:
    return value if dtype.kind == "f" else builder.fptosi(value, _like(value, _element_type(dtype)))
