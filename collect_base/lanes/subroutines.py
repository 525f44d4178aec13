"""Call a `subroutine` for each lane in turn. It is numba's own code, and works on the episode's own memory."""

from collections.abc import Iterator
from typing import Any

import numba
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.np.arrayobj import populate_array

from collect_base.lanes.code import DOUBLE, INDEX, Lanes, kind_of
from collect_base.lanes.memory import Memory, View

_TYPES = {float: types.float64, int: types.int64, bool: types.boolean}


class Subroutines:
    """`libraries` have the code of those that were called."""

    def __init__(self, memory: Memory) -> None:
        self._memory, self._code, self._context = memory, memory.code, cpu_target.target_context
        self.libraries: list[Any] = []

    def call(self, subroutine: Any, arguments: tuple[Any, ...]) -> Any:
        builder, kinds = self._code.builder, tuple(map(_type_of, arguments))
        subroutine.compile(kinds)
        compiled, views = subroutine.overloads[kinds], [each for each in _views(arguments) if not each.home.is_fixed]
        self.libraries += [] if compiled.library in self.libraries else [compiled.library]
        function, returned = (
            self._context.declare_function(builder.module, compiled.fndesc),
            compiled.signature.return_type,
        )
        with self._code.each_lane() as lane:
            for view in views:
                self._memory.copy(view, lane, to_home=True)
            given = [self._of_lane(each, lane) for each in arguments]
            _, result = self._context.call_conv.call_function(builder, function, returned, kinds, given)
            for view in views:
                self._memory.copy(view, lane, to_home=False)
            slots = self._kept(result, returned, lane)
        return self._loaded(slots, returned)

    def _of_lane(self, value: Any, lane: Any) -> Any:
        code, builder, context, kind = self._code, self._code.builder, self._context, _type_of(value)
        if isinstance(value, tuple):
            return context.make_tuple(builder, kind, [self._of_lane(each, lane) for each in value])
        if not isinstance(value, View):
            scalar = builder.extract_element(code.vector(value, kind_of(value)), lane)
            return builder.fptosi(scalar, INDEX) if kind_of(value) is int else scalar
        address = self._of_lane(self._memory.address(value), lane)
        if not value.shape:
            return builder.inttoptr(address, context.get_value_type(kind))
        array, shape = context.make_array(kind)(context, builder), [self._of_lane(each, lane) for each in value.shape]
        strides = [INDEX(value.dtype.itemsize)]
        for length in shape[:0:-1]:
            strides.insert(0, builder.mul(strides[0], length))
        populate_array(array, builder.inttoptr(address, array.data.type), shape, strides, strides[-1], None)
        return array._getvalue()

    def _kept(self, result: Any, kind: Any, lane: Any) -> Any:
        """In this lane of new slots, which it returns."""
        builder = self._code.builder
        if isinstance(kind, types.BaseTuple):
            return [self._kept(*each, lane) for each in zip(cgutils.unpack_tuple(builder, result), kind, strict=True)]
        if kind == types.none:
            return None
        slot = self._memory.reserved(1)
        place = builder.gep(builder.bitcast(self._memory.slot(slot), DOUBLE.as_pointer()), [lane])
        builder.store(self._context.cast(builder, result, kind, types.float64), place)
        return slot

    def _loaded(self, slots: Any, kind: Any) -> Any:
        if isinstance(kind, types.BaseTuple):
            values = [self._loaded(*each) for each in zip(slots, kind, strict=True)]
            return kind.instance_class._make(values) if isinstance(kind, types.BaseNamedTuple) else tuple(values)
        if slots is None:
            return None
        number = Lanes(self._code.builder.load(self._memory.slot(slots)), float if kind == types.float64 else int)
        return self._code.truth(number) if isinstance(kind, types.Boolean) else number


def _type_of(value: Any) -> Any:
    if isinstance(value, tuple):
        return types.BaseTuple.from_types(list(map(_type_of, value)), type(value))
    if isinstance(value, View):
        element = numba.from_dtype(value.dtype)
        return types.Array(element, len(value.shape), "C") if value.shape else element
    return _TYPES[kind_of(value)]


def _views(value: Any) -> Iterator[View]:
    if isinstance(value, tuple):
        for each in value:
            yield from _views(each)
    elif isinstance(value, View):
        yield value
