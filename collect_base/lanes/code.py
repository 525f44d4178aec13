"""The vector instructions of one LLVM function. None is fused or reordered, so each lane rounds as a scalar does."""

import math
import operator
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from llvmlite import ir
from numba.core import cgutils

DOUBLE, INDEX, BIT = ir.DoubleType(), ir.IntType(64), ir.IntType(1)
COMPARISONS = {operator.lt: "<", operator.le: "<=", operator.gt: ">", operator.ge: ">=", operator.eq: "=="}
# In additions. They say which branches are worth skipping.
SLOW_COST, GATHER_COST, CALL_COST = 4, 20, 100
_LARGEST_WHOLE = 2.0**52

# `Lanes`, or a Python number that all lanes have
type Number = Any


@dataclass(frozen=True, eq=False)
class Lanes:
    """A float, an int or a bool in each lane. Ints are held in doubles, which every processor has vectors of.

    A loop's counter is `shared` by all lanes, as an LLVM integer. A parameter can be `compiled_in`.
    """

    vector: Any
    kind: type
    shared: Any = None
    compiled_in: Callable[[], int] | None = None


def kind_of(number: Number) -> type:
    return number.kind if isinstance(number, Lanes) else type(number)


def common_kind(*numbers: Number) -> type:
    return max(map(kind_of, numbers), key=(bool, int, float).index)


class Code:
    """`mask` has the lanes that the present statement is for. The others compute too, but may have no effect."""

    def __init__(self, function: Any, width: int) -> None:
        self.builder, self.width = ir.IRBuilder(function.append_basic_block()), width
        self.doubles, self.bits = ir.VectorType(DOUBLE, width), ir.VectorType(BIT, width)
        self.mask: Number = True
        self.cost = 0

    def vector(self, number: Number, kind: type = float) -> Any:
        if not isinstance(number, Lanes):
            one = BIT(bool(number)) if kind is bool else DOUBLE(float(number))
            return ir.Constant(ir.VectorType(one.type, self.width), [one] * self.width)
        if number.kind is bool and kind is not bool:
            return self.builder.select(number.vector, self.vector(1.0), self.vector(0.0))
        return number.vector

    def spread(self, scalar: Any) -> Any:
        first = self.builder.insert_element(ir.VectorType(scalar.type, self.width)(None), scalar, INDEX(0))
        return self.builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), self.width)(None))

    def counter(self, shared: Any) -> Lanes:
        return Lanes(self.spread(self.builder.sitofp(shared, DOUBLE)), int, shared)

    def truth(self, number: Number) -> Number:
        if not isinstance(number, Lanes) or number.compiled_in:
            return bool(self.constant(number))
        return number if number.kind is bool else self.binary(operator.ne, number, 0)

    def constant(self, number: Number) -> Number:
        """Where it can be one."""
        return number.compiled_in() if isinstance(number, Lanes) and number.compiled_in else number

    def opposite(self, truth: Number) -> Number:
        return Lanes(self.builder.not_(truth.vector), bool) if isinstance(truth, Lanes) else not truth

    def both(self, first: Number, second: Number) -> Number:
        if isinstance(first, Lanes) and isinstance(second, Lanes):
            return Lanes(self.builder.and_(first.vector, second.vector), bool)
        return second and first if isinstance(first, Lanes) else first and second

    def either(self, first: Number, second: Number) -> Number:
        if isinstance(first, Lanes) and isinstance(second, Lanes):
            return Lanes(self.builder.or_(first.vector, second.vector), bool)
        return second or first if isinstance(first, Lanes) else first or second

    def in_any(self, truth: Number) -> Any:
        packed = self.builder.bitcast(self.vector(truth, bool), ir.IntType(self.width))
        return self.builder.icmp_unsigned("!=", packed, packed.type(0))

    def select(self, truth: Number, first: Number, second: Number) -> Number:
        if not isinstance(truth, Lanes):
            return first if truth else second
        kind, self.cost = common_kind(first, second), self.cost + 1
        return Lanes(self.builder.select(truth.vector, self.vector(first, kind), self.vector(second, kind)), kind)

    def binary(self, operation: Callable[..., Any], first: Number, second: Number) -> Number:
        """`operation` is one of the module `operator`."""
        if operation is operator.pow:
            return self._power(first, second)
        if not (isinstance(first, Lanes) or isinstance(second, Lanes)):
            return operation(first, second)
        kind, builder, self.cost = common_kind(first, second), self.builder, self.cost + 1
        if kind is bool and operation in (operator.and_, operator.or_):
            return (self.both if operation is operator.and_ else self.either)(first, second)
        if operation in (operator.floordiv, operator.mod) and kind is int:
            quotient = self.whole("floor", self.binary(operator.truediv, first, second))
            if operation is operator.floordiv:
                return quotient
            return self.binary(operator.sub, first, self.binary(operator.mul, quotient, second))
        vectors = self.vector(first), self.vector(second)
        if operation is operator.ne:
            return Lanes(builder.fcmp_unordered("!=", *vectors), bool)
        if operation in COMPARISONS:
            return Lanes(builder.fcmp_ordered(COMPARISONS[operation], *vectors), bool)
        if operation is operator.truediv:
            self.cost += SLOW_COST
            return Lanes(builder.fdiv(*vectors), float)
        name = {operator.add: "add", operator.sub: "sub", operator.mul: "mul"}[operation]
        if kind is float:
            return Lanes(getattr(builder, f"f{name}")(*vectors), float)
        shared = [each.shared if isinstance(each, Lanes) else INDEX(each) for each in (first, second)]
        if None not in shared:
            return self.counter(getattr(builder, name)(*shared))
        result = getattr(builder, f"f{name}")(*vectors)
        return Lanes(self._unsigned_zero(result) if name == "mul" else result, int)

    def negative(self, number: Number) -> Number:
        if kind_of(number) is float and isinstance(number, Lanes):
            return Lanes(self.builder.fneg(number.vector), float)
        return self.binary(operator.sub, 0, number) if isinstance(number, Lanes) else -number

    def extreme(self, beats: Callable[..., Any], best: Number, *others: Number) -> Number:
        """As Python's `min` and `max`, also in which NaN and which zero they give."""
        for other in others:
            best = self.select(self.binary(beats, other, best), other, best)
        return best

    def whole(self, rounding: str, number: Number) -> Number:
        """What no int can hold becomes 0, so that it cannot lead an index astray."""
        if not isinstance(number, Lanes):
            return int(getattr(math, rounding)(number))
        rounded = Lanes(self._unsigned_zero(self.intrinsic(rounding, number).vector), int)
        return self.select(self.binary(operator.lt, self.intrinsic("fabs", number), _LARGEST_WHOLE), rounded, 0)

    def intrinsic(self, name: str, *numbers: Number) -> Lanes:
        self.cost += SLOW_COST if name == "sqrt" else 1
        return Lanes(self.call(f"llvm.{name}.v{self.width}f64", self.doubles, *map(self.vector, numbers)), float)

    def from_c_library(self, name: str, *numbers: Number) -> Lanes:
        """Lane by lane, since no vector library rounds as it does."""
        result, vectors, self.cost = self.doubles(None), list(map(self.vector, numbers)), self.cost + CALL_COST
        for lane in map(INDEX, range(self.width)):
            one = self.call(name, DOUBLE, *(self.builder.extract_element(each, lane) for each in vectors))
            for attribute in ("readnone", "nounwind"):
                one.callee.attributes.add(attribute)
            result = self.builder.insert_element(result, one, lane)
        return Lanes(result, float)

    def call(self, name: str, returned: Any, *arguments: Any) -> Any:
        module, kind = self.builder.module, ir.FunctionType(returned, [each.type for each in arguments])
        return self.builder.call(module.globals.get(name) or ir.Function(module, kind, name), arguments)

    def from_table(self, element: Any, values: Sequence[float], index: Any) -> Any:
        module = self.builder.module
        table = ir.GlobalVariable(module, ir.ArrayType(element, len(values)), module.get_unique_name("table"))
        table.initializer, table.global_constant, table.linkage = table.value_type(list(values)), True, "private"
        return self.builder.load(self.builder.gep(table, [INDEX(0), index]))

    @contextmanager
    def counting(self, turns: int) -> Iterator[Any]:
        with cgutils.for_range(self.builder, INDEX(turns)) as loop:
            yield loop.index

    @contextmanager
    def each_lane(self) -> Iterator[Any]:
        """The block is scalar code, which runs for each lane of the mask. It gets that lane's number."""
        builder, self.cost = self.builder, self.cost + CALL_COST
        packed = builder.zext(builder.bitcast(self.vector(self.mask, bool), ir.IntType(self.width)), INDEX)
        before, (head, body, after) = builder.block, (builder.append_basic_block() for _ in range(3))
        builder.branch(head)
        builder.position_at_end(head)
        left = builder.phi(INDEX)
        left.add_incoming(packed, before)
        builder.cbranch(builder.icmp_unsigned("!=", left, INDEX(0)), body, after)
        builder.position_at_end(body)
        yield builder.cttz(left, BIT(1))
        left.add_incoming(builder.and_(left, builder.sub(left, INDEX(1))), builder.block)
        builder.branch(head)
        builder.position_at_end(after)

    def _unsigned_zero(self, vector: Any) -> Any:
        return self.builder.fadd(vector, self.vector(0.0))

    def _power(self, base: Number, exponent: int) -> Number:
        """By squaring, in numba's order."""
        result = None
        while exponent:
            if exponent % 2:
                result = base if result is None else self.binary(operator.mul, result, base)
            if exponent := exponent // 2:
                base = self.binary(operator.mul, base, base)
        return result
