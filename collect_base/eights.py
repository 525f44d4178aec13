"""Eight float32 numbers that numba kernels treat as one, so that plain arithmetic compiles to SIMD instructions.

The compiler does not vectorise a loop over a neighbour list by itself. With this type a kernel takes eight particles,
or triangles, at a time. Operations are generic LLVM vectors, so they work on any processor.
"""

import itertools
import math
import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, overload, register_model, type_callable

from collect_base.jit import inline

# A number, or eight
type Real = Any
type Reals = tuple[Any, ...]

LANES = 8
ROW = 12
_INT = ir.IntType(32)
_FLOATS, _FLAGS = ir.VectorType(ir.FloatType(), LANES), ir.VectorType(ir.IntType(1), LANES)


class _Vector(types.Type):  # type: ignore[misc]
    pass


_floats, _flags = _Vector("lanes"), _Vector("lane_flags")


@register_model(_Vector)
class _Model(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _FLOATS if kind == _floats else _FLAGS)


def where(condition: Any, if_true: Real, if_false: Real) -> Real:
    return if_true if condition else if_false


@overload(where)
def _where_for_numbers(condition: Any, if_true: Real, if_false: Real) -> Real:
    return where if isinstance(condition, types.Boolean) else None


def _shuffle(builder: Any, first: Any, second: Any, order: Any) -> Any:
    return builder.shuffle_vector(first, second, ir.Constant(ir.VectorType(_INT, len(order)), list(order)))


def _spread(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    """A plain number goes to every lane."""
    if isinstance(kind, _Vector):
        return value
    first = builder.insert_element(_FLOATS(None), context.cast(builder, value, kind, types.float32), _INT(0))
    return _shuffle(builder, first, first, [0] * LANES)


def _define(function: Callable[..., Any], result: Any, emit: Callable[..., Any], *operands: tuple[Any, ...]) -> None:
    """`operands` lists the types that each may have. At least one must be a vector."""
    signatures = [kinds for kinds in itertools.product(*operands) if any(isinstance(kind, _Vector) for kind in kinds)]

    def typed(*given: Any) -> Any:
        return (
            result
            if tuple(types.Number if kind in types.number_domain else kind for kind in given) in signatures
            else None
        )

    typers = (lambda a: typed(a)), (lambda a, b: typed(a, b)), (lambda a, b, c: typed(a, b, c))
    type_callable(function)(lambda _: typers[len(operands) - 1])

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return emit(builder, *(_spread(context, builder, *each) for each in zip(values, signature.args, strict=True)))

    for kinds in signatures:
        lower_builtin(function, *kinds)(lower)


def _arithmetic(name: str) -> Callable[..., Any]:
    return lambda builder, a, b: getattr(builder, name)(a, b, flags=["contract"])


def _call(builder: Any, name: str, *values: Any) -> Any:
    kind = ir.FunctionType(values[0].type, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), values)


_ANY = _floats, types.Number
for _function, _name in (
    (operator.add, "fadd"),
    (operator.sub, "fsub"),
    (operator.mul, "fmul"),
    (operator.truediv, "fdiv"),
):
    _define(_function, _floats, _arithmetic(_name), _ANY, _ANY)
_define(operator.lt, _flags, lambda builder, a, b: builder.fcmp_ordered("<", a, b), _ANY, _ANY)
_define(operator.gt, _flags, lambda builder, a, b: builder.fcmp_ordered(">", a, b), _ANY, _ANY)
_define(math.sqrt, _floats, lambda builder, a: _call(builder, f"llvm.sqrt.v{LANES}f32", a), _ANY)
_define(where, _floats, lambda builder, flags, a, b: builder.select(flags, a, b), (_flags,), _ANY, _ANY)


def _address(context: Any, builder: Any, kind: Any, array: Any, offset: Any, count: int) -> Any:
    """Of `count` elements, `offset` elements into a contiguous array."""
    first = builder.gep(context.make_array(kind)(context, builder, array).data, [offset])
    return builder.bitcast(first, ir.VectorType(context.get_data_type(kind.dtype), count).as_pointer())


def _transposed(builder: Any, quads: list[Any]) -> list[Any]:
    """Transposes a 4 x 4 matrix in the low halves of four vectors, and another in their high halves."""
    low, high = (0, 8, 1, 9, 4, 12, 5, 13), (2, 10, 3, 11, 6, 14, 7, 15)
    pairs = [[_shuffle(builder, quads[k], quads[k + 1], order) for k in (0, 2)] for order in (low, high)]
    orders = (0, 1, 8, 9, 4, 5, 12, 13), (2, 3, 10, 11, 6, 7, 14, 15)
    return [_shuffle(builder, a, b, order) for a, b in pairs for order in orders]


def _read_rows(context: Any, builder: Any, signature: Any, rows: Any, starts: list[Any]) -> Any:
    columns = []
    for first in range(0, ROW, 4):
        offsets = (builder.add(start, start.type(first)) for start in starts)
        quads = [builder.load(_address(context, builder, signature.args[0], rows, at, 4), align=4) for at in offsets]
        columns += _transposed(builder, [_shuffle(builder, quads[k], quads[k + 4], range(LANES)) for k in range(4)])
    return context.make_tuple(builder, signature.return_type, columns)


@intrinsic
def gather(_: Any, rows: Any, numbers: Any, first: Any) -> Any:
    """The 12 columns of the rows that start at the offsets `numbers.flat[first:first + 8]`.

    It loads whole rows and transposes them. With the processor's own gathers, a sweep takes twice as long.
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        data = context.make_array(numbers)(context, builder, values[1]).data
        chosen = [builder.load(builder.gep(data, [builder.add(values[2], values[2].type(k))])) for k in range(LANES)]
        return _read_rows(
            context, builder, signature, values[0], [builder.zext(each, values[2].type) for each in chosen]
        )

    return types.UniTuple(_floats, ROW)(rows, numbers, types.intp), generate


@intrinsic
def read_rows(_: Any, rows: Any, first: Any) -> Any:
    """The 12 columns of `rows[first:first + 8]`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        start = builder.mul(values[1], values[1].type(ROW))
        starts = [builder.add(start, start.type(k * ROW)) for k in range(LANES)]
        return _read_rows(context, builder, signature, values[0], starts)

    return types.UniTuple(_floats, ROW)(rows, types.intp), generate


@intrinsic
def write_rows(_: Any, rows: Any, first: Any, columns: Any) -> Any:
    """The inverse of `read_rows`."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        vectors, index = cgutils.unpack_tuple(builder, values[2]), values[1].type
        for column in range(0, ROW, 4):
            for k, pair in enumerate(_transposed(builder, vectors[column : column + 4])):
                for half in (0, 4):
                    offset = builder.add(builder.mul(values[1], index(ROW)), index((k + half) * ROW + column))
                    quad = _shuffle(builder, pair, pair, range(half, half + 4))
                    builder.store(quad, _address(context, builder, rows, values[0], offset, 4), align=4)

    return types.void(rows, types.intp, types.UniTuple(_floats, ROW)), generate


@intrinsic
def load(_: Any, array: Any, first: Any) -> Any:
    """`array.flat[first:first + 8]`."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, array, values[0], values[1], LANES), align=4)

    return _floats(array, types.intp), generate


@intrinsic
def store(_: Any, array: Any, first: Any, lanes: Any) -> Any:
    """The inverse of `load`."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        builder.store(values[2], _address(context, builder, array, values[0], values[1], LANES), align=4)

    return types.void(array, types.intp, _floats), generate


@intrinsic
def spread(_: Any, number: Any) -> Any:
    return _floats(number), lambda context, builder, _, values: _spread(context, builder, values[0], number)


@intrinsic
def bits(_: Any, flags: Any) -> Any:
    """A comparison's eight results as a number, with the first lane's in its lowest bit."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.zext(builder.bitcast(values[0], ir.IntType(LANES)), context.get_value_type(types.intp))

    return types.intp(flags), generate


@inline
def zeros() -> Reals:
    zero = spread(0.0)
    return zero, zero, zero, zero, zero, zero, zero, zero, zero, zero, zero, zero, zero


@inline
def added(a: Reals, b: Reals) -> Reals:
    return (
        *(a[0] + b[0], a[1] + b[1], a[2] + b[2], a[3] + b[3], a[4] + b[4], a[5] + b[5], a[6] + b[6]),
        *(a[7] + b[7], a[8] + b[8], a[9] + b[9], a[10] + b[10], a[11] + b[11], a[12] + b[12]),
    )
