"""Walk through a kernel's source, and write what it does for all lanes.

What is constant is worked out now: functions are inlined, tuples taken apart, and loops unrolled unless a lane can
leave them early. So a force law is written once, as plain Python, for numba and for this.
"""

import ast
import builtins
import functools
import math
import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from collect_base.jit import implementation, is_subroutine, source_of
from collect_base.lanes.code import DOUBLE, Lanes, Number, kind_of
from collect_base.lanes.flow import BROKE, CONTINUED, EXITS, RESULT, RETURNED, Lost, Variables, branch, loop
from collect_base.lanes.memory import Memory, View
from collect_base.lanes.subroutines import Subroutines

_OPERATORS: dict[type, Callable[..., Any]] = {
    **{ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Div: operator.truediv},
    **{ast.FloorDiv: operator.floordiv, ast.Mod: operator.mod, ast.Pow: operator.pow},
    **{ast.BitAnd: operator.and_, ast.BitOr: operator.or_, ast.BitXor: operator.xor},
    **{ast.Lt: operator.lt, ast.LtE: operator.le, ast.Gt: operator.gt, ast.GtE: operator.ge},
    **{ast.Eq: operator.eq, ast.NotEq: operator.ne},
}
_OF_C_LIBRARY = math.sin, math.cos, math.asin, math.atan, math.atan2, math.tanh, math.exp, math.expm1, math.hypot
_VALUE = "<value>"

# For functions whose lanes somebody else writes, from the memory and the arguments
type Writers = Mapping[Any, Callable[..., Any]]


class _Span(NamedTuple):
    start: Number
    stop: Number


class Tracer:
    def __init__(self, memory: Memory, replaced: Writers) -> None:
        self.memory, self.subroutines, code = memory, Subroutines(memory), memory.code
        self._known: dict[Any, Callable[..., Any]] = {
            min: functools.partial(code.extreme, operator.lt),
            max: functools.partial(code.extreme, operator.gt),
            abs: lambda x: replace(code.intrinsic("fabs", x), kind=kind_of(x)) if isinstance(x, Lanes) else abs(x),
            len: lambda each: each.shape[0] if isinstance(each, View) else len(each),
            range: lambda *ends: _Span(*map(code.constant, (0, *ends)[-2:])),
            enumerate: lambda each: tuple(enumerate(each)),
            int: functools.partial(code.whole, "trunc"),
            math.floor: functools.partial(code.whole, "floor"),
            math.sqrt: functools.partial(code.intrinsic, "sqrt"),
            math.copysign: functools.partial(code.intrinsic, "copysign"),
            math.isnan: lambda x: code.binary(operator.ne, x, x),
            math.isfinite: lambda x: code.binary(operator.lt, code.intrinsic("fabs", x), math.inf),
            **{each: functools.partial(code.from_c_library, each.__name__) for each in _OF_C_LIBRARY},
            **{each: functools.partial(writer, memory) for each, writer in replaced.items()},
        }

    def call(self, function: Any, arguments: tuple[Any, ...]) -> Any:
        if function in self._known:
            return self._known[function](*arguments)
        if isinstance(function, type):  # a named tuple
            return function(*arguments)
        if is_subroutine(function):
            return self.subroutines.call(function, arguments)
        if not hasattr(function, "py_func"):
            first: Any = arguments[0]
            return _Call(self, implementation(function, getattr(first, "_fields", None) or first.dtype.names)).result(
                arguments
            )
        return _Call(self, function.py_func).result(arguments)


@functools.cache
def _definition(function: Callable[..., Any]) -> ast.FunctionDef:
    [definition] = ast.parse(source_of(function)).body
    assert isinstance(definition, ast.FunctionDef)
    return definition


class _Call(ast.NodeVisitor):
    """One call of one function. A visit carries out a statement, or gives an expression's value."""

    def __init__(self, tracer: Tracer, function: Callable[..., Any]) -> None:
        self._tracer, self._memory, self._code, self._function = tracer, tracer.memory, tracer.memory.code, function
        self._variables: Variables = dict.fromkeys(EXITS, False)

    def result(self, arguments: tuple[Any, ...]) -> Any:
        definition = _definition(self._function)
        names = [each.arg for each in (*definition.args.posonlyargs, *definition.args.args)]
        self._variables |= zip(names, arguments, strict=True)
        try:
            self._carry_out(definition.body)
        except Exception as error:
            error.add_note(f"in the lanes of {self._function.__module__}.{self._function.__name__}")
            raise
        return self._variables.get(RESULT)

    def generic_visit(self, node: ast.AST) -> None:
        raise TypeError(f"lanes have no {ast.unparse(node)}; move it into a subroutine")

    def _carry_out(self, statements: Sequence[ast.stmt]) -> None:
        self._in_turn([functools.partial(self.visit, each) for each in statements])

    def _in_turn(self, steps: Sequence[Callable[[], Any]]) -> None:
        """Each for the lanes that have not left."""
        for done, step in enumerate(steps, 1):
            step()
            left = functools.reduce(self._code.either, (self._variables[each] for each in EXITS))
            if left is not False:
                if steps[done:]:
                    self._choose(self._code.opposite(left), functools.partial(self._go_on, steps[done:]))
                return

    def _go_on(self, steps: Sequence[Callable[[], Any]]) -> None:
        self._variables |= dict.fromkeys(EXITS, False)
        self._in_turn(steps)

    def _choose(self, truth: Number, *ways: Callable[[], None]) -> None:
        if isinstance(truth, Lanes):
            branch(self._code, self._variables, truth, *ways)
        elif truth or len(ways) > 1:
            ways[not truth]()

    def _chosen(self, truth: Number, *ways: Callable[[], Any]) -> Any:
        def keep(way: Callable[[], Any]) -> None:
            self._variables[_VALUE] = way()

        self._choose(truth, *(functools.partial(keep, way) for way in ways))
        return self._variables.pop(_VALUE)

    def _truth(self, node: ast.expr) -> Number:
        return self._code.truth(self.visit(node))

    # Statements

    def visit_Expr(self, node: ast.Expr) -> None:
        self.visit(node.value)

    def visit_Assign(self, node: ast.Assign) -> None:
        value = self.visit(node.value)
        for target in node.targets:
            self._assign(target, value)

    def visit_AugAssign(self, node: ast.AugAssign) -> None:
        self._assign(node.target, self.visit_BinOp(ast.BinOp(node.target, node.op, node.value)))

    def visit_If(self, node: ast.If) -> None:
        ways = [functools.partial(self._carry_out, each) for each in (node.body, node.orelse) if each]
        self._choose(self._truth(node.test), *ways)

    def visit_Return(self, node: ast.Return) -> None:
        self._variables |= {RESULT: self.visit(node.value) if node.value else None, RETURNED: True}

    def visit_Break(self, node: ast.Break) -> None:
        self._variables[BROKE] = True

    def visit_Continue(self, node: ast.Continue) -> None:
        self._variables[CONTINUED] = True

    def visit_For(self, node: ast.For) -> None:
        def turn(item: Any) -> None:
            self._assign(node.target, item)
            self._carry_out(node.body)
            self._variables[CONTINUED] = False

        items, inner = self.visit(node.iter), list(ast.walk(node))
        if isinstance(items, _Span):
            if any(isinstance(each, Lanes | ast.Break | ast.Return) for each in (*items, *inner)):
                assigned = [each.id for each in inner if isinstance(each, ast.Name) and isinstance(each.ctx, ast.Store)]
                loop(self._code, self._variables, dict.fromkeys(assigned), items, turn)
                return
            items = range(*items)
        elif isinstance(items, View):
            items = [self._value(self._memory.element(items, each)) for each in range(items.shape[0])]
        for item in items:
            turn(item)

    def _assign(self, target: ast.expr, value: Any) -> None:
        if isinstance(target, ast.Name):
            self._variables[target.id] = value
        elif isinstance(target, ast.Tuple):
            for each in zip(target.elts, value, strict=True):
                self._assign(*each)
        else:
            self._memory.store(self._part(target), value)

    # Expressions

    def visit_Constant(self, node: ast.Constant) -> Any:
        return node.value

    def visit_Name(self, node: ast.Name) -> Any:
        names = self._variables if node.id in self._variables else vars(builtins) | self._function.__globals__
        if names[node.id] is Lost:
            raise TypeError(f"lanes cannot tell what {node.id} is here; give each branch or turn its own")
        return names[node.id]

    def visit_Tuple(self, node: ast.Tuple) -> tuple[Any, ...]:
        return self._spread(node.elts)

    def visit_Slice(self, node: ast.Slice) -> slice:
        return slice(*(each and self.visit(each) for each in (node.lower, node.upper)))

    def visit_Attribute(self, node: ast.Attribute | ast.Subscript) -> Any:
        return self._value(self._part(node))

    visit_Subscript = visit_Attribute

    def visit_Call(self, node: ast.Call) -> Any:
        return self._tracer.call(self.visit(node.func), self._spread(node.args))

    def visit_BinOp(self, node: ast.BinOp) -> Any:
        return self._code.binary(_OPERATORS[type(node.op)], self.visit(node.left), self.visit(node.right))

    def visit_UnaryOp(self, node: ast.UnaryOp) -> Number:
        if isinstance(node.op, ast.Not):
            return self._code.opposite(self._truth(node.operand))
        return self._code.negative(self.visit(node.operand))

    def visit_Compare(self, node: ast.Compare) -> Number:
        values = self._spread([node.left, *node.comparators])
        operations = [_OPERATORS[type(each)] for each in node.ops]
        return functools.reduce(self._code.both, map(self._code.binary, operations, values, values[1:]))

    def visit_BoolOp(self, node: ast.BoolOp) -> Number:
        first, *others = node.values
        rest = functools.partial(self._truth, ast.BoolOp(node.op, others) if len(others) > 1 else others[0])
        ways = (rest, lambda: False) if isinstance(node.op, ast.And) else (lambda: True, rest)
        return self._chosen(self._truth(first), *ways)

    def visit_IfExp(self, node: ast.IfExp) -> Any:
        return self._chosen(self._truth(node.test), lambda: self.visit(node.body), lambda: self.visit(node.orelse))

    def _spread(self, nodes: Sequence[ast.expr]) -> tuple[Any, ...]:
        parts = (self.visit(each.value) if isinstance(each, ast.Starred) else [self.visit(each)] for each in nodes)
        return tuple(value for part in parts for value in part)

    def _value(self, part: Any) -> Any:
        return self._memory.load(part) if isinstance(part, View) and part.is_number else part

    def _part(self, node: Any) -> Any:
        """Of a tuple, a module or a constant array; or of memory, as a view."""
        whole = self.visit(node.value)
        if isinstance(node, ast.Attribute):
            if not isinstance(whole, View) or node.attr == "shape":
                return getattr(whole, node.attr)
            if node.attr == "size":
                return functools.reduce(functools.partial(self._code.binary, operator.mul), whole.shape)
            return self._memory.member(whole, node.attr)
        index = self.visit(node.slice)
        if isinstance(whole, tuple):
            return whole[self._code.constant(index)]
        if isinstance(whole, np.ndarray):
            return self._from_table(whole, index)
        for each in index if isinstance(index, tuple) else [index]:
            if isinstance(each, slice):
                kept = range(whole.shape[0])[each]
                whole = replace(self._memory.element(whole, kept.start), shape=(len(kept), *whole.shape[1:]))
            else:
                whole = self._memory.element(whole, each)
        return whole

    def _from_table(self, table: Any, index: tuple[Number, ...]) -> Number:
        """A constant's rows can be chosen by a loop's counter."""
        row, *rest = index
        if not isinstance(row, Lanes):
            return float(table[index])
        return Lanes(self._code.spread(self._code.from_table(DOUBLE, table[:, *rest].tolist(), row.shared)), float)
