"""Compile a trace for this processor, with the LLVM that numba brings."""

import ctypes
import hashlib
import struct
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

import llvmlite.binding as llvm

from collect_base.jit import loaded_object, target_machine
from collect_base.kernel_cache import cache_for
from scenarios.multibody.compiled.values import Number, Place, Trace, Value

PREPARED = "prepared"
_Function = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p)
_INSTRUCTIONS = {"add": "fadd", "mul": "fmul", "div": "fdiv", "neg": "fneg"}


class Plan(NamedTuple):
    """The values that are needed, in order, and the places of those that `prepare` hands to `run`."""

    values: list[Value]
    prepared: dict[Value, Place]


class Program(NamedTuple):
    """Two C functions `int f(double** arrays)`, which return 0. `arrays` are in the order of these names.

    `prepare` computes all that follows from the parameters, and leaves it in the array `PREPARED` for `run`.
    """

    prepare: Callable[[int], int]
    run: Callable[[int], int]
    run_address: int
    arrays: list[str]
    prepared_size: int
    plan: Plan
    # The code lives as long as this does.
    engine: Any


def compiled(trace: Trace) -> Program:
    needed = _needed(trace.values)
    handed = [value for value in needed if value.varies for value in _inputs(value) if not value.varies]
    places, size = {}, 0
    for value in dict.fromkeys(handed):
        places[value], size = Place(PREPARED, tuple(range(size, size + value.lanes))), size + value.lanes
    arrays = sorted({PREPARED, *(value.detail.array for value in needed if isinstance(value.detail, Place))})

    prepare, run = _Writer("prepare", arrays, {}), _Writer("run", arrays, places)
    for value in needed:
        (run if value.varies else prepare).write(value)
    for value, place in places.items():
        prepare.store(place, value)
    declarations = sorted(prepare.declarations | run.declarations)
    engine = _loaded("\n".join([*declarations, prepare.text(), run.text()]))
    prepare_at, run_at = map(engine.get_function_address, ("prepare", "run"))
    return Program(_Function(prepare_at), _Function(run_at), run_at, arrays, size, Plan(needed, places), engine)


def _inputs(value: Value) -> Iterable[Value]:
    return (each for each in value.operands if isinstance(each, Value))


def _needed(values: list[Value]) -> list[Value]:
    needed = {value for value in values if value.operation == "store"}
    for value in reversed(values):
        if value in needed:
            needed.update(_inputs(value))
    return [value for value in values if value in needed]


def _loaded(source: str) -> Any:
    cache, name = (
        cache_for(Path(__file__).resolve().parent),
        f"step-{hashlib.sha256(source.encode()).hexdigest()[:16]}.o",
    )
    if not (code := cache.read(name)):
        cache.write(name, code := target_machine().emit_object(llvm.parse_assembly(source)))
    return loaded_object(code)


def _type(lanes: int) -> str:
    return "double" if lanes == 1 else f"<{lanes} x double>"


class _Writer:
    """One function in LLVM's language. Nothing in it may be reordered or fused, so every processor rounds alike."""

    def __init__(self, name: str, arrays: list[str], prepared: dict[Value, Place]) -> None:
        self.declarations: set[str] = set()
        self._lines, self._prepared = [f"define i32 @{name}(ptr %arrays) nounwind {{"], prepared
        self._names: dict[Value, str] = {}
        self._arrays = {
            array: self._line(f"load ptr, ptr {self._line(f'getelementptr ptr, ptr %arrays, i32 {number}')}")
            for number, array in enumerate(arrays)
        }

    def text(self) -> str:
        return "\n".join([*self._lines, "ret i32 0", "}"])

    def write(self, value: Value) -> None:
        if value.operation == "store":
            self.store(value.detail, value.operands[0])
        else:
            self._names[value] = self._computed(value)

    def store(self, place: Place, value: Number) -> None:
        lanes = len(place.offsets)
        whole = self._operand(value, lanes)
        for index, offset in enumerate(place.offsets):
            single = whole if lanes == 1 else self._line(f"extractelement {_type(lanes)} {whole}, i32 {index}")
            self._lines.append(f"store double {single}, ptr {self._address(place.array, offset)}")

    def _computed(self, value: Value) -> str:
        operation, lanes, kind = value.operation, value.lanes, _type(value.lanes)
        if operation == "load":
            return self._load(value.detail)
        if operation == "lane":
            [whole] = _inputs(value)
            return self._line(
                f"extractelement {_type(whole.lanes)} {self._operand(whole, whole.lanes)}, i32 {value.detail}"
            )
        if operation == "pack":
            return self._packed([self._operand(each, 1) for each in value.operands])
        operands = [self._operand(each, lanes) for each in value.operands]
        if operation in _INSTRUCTIONS:
            return self._line(f"{_INSTRUCTIONS[operation]} {kind} {', '.join(operands)}")
        if operation in ("min", "max"):
            first = self._line(f"fcmp {'olt' if operation == 'min' else 'ogt'} {kind} {', '.join(operands)}")
            return self._line(
                f"select {kind.replace('double', 'i1')} {first}, {kind} {operands[0]}, {kind} {operands[1]}"
            )
        function = f"{kind} @llvm.{operation}.{'' if lanes == 1 else f'v{lanes}'}f64"
        self.declarations.add(f"declare {function}({kind})")
        return self._line(f"call {function}({kind} {operands[0]})")

    def _operand(self, value: Number, lanes: int) -> str:
        if not isinstance(value, Value):
            bits = f"0x{struct.pack('>d', value).hex()}"
            return bits if lanes == 1 else f"<{', '.join([f'double {bits}'] * lanes)}>"
        name = self._load(self._prepared[value]) if value in self._prepared else self._names[value]
        return name if value.lanes == lanes else self._packed([name] * lanes)

    def _load(self, place: Place) -> str:
        first, lanes = place.offsets[0], len(place.offsets)
        if place.offsets == tuple(range(first, first + lanes)):
            return self._line(f"load {_type(lanes)}, ptr {self._address(place.array, first)}, align 8")
        return self._packed([self._load(Place(place.array, (offset,))) for offset in place.offsets])

    def _packed(self, singles: list[str]) -> str:
        whole = "poison"
        for index, single in enumerate(singles):
            whole = self._line(f"insertelement {_type(len(singles))} {whole}, double {single}, i32 {index}")
        return whole

    def _address(self, array: str, offset: int) -> str:
        return self._line(f"getelementptr double, ptr {self._arrays[array]}, i32 {offset}")

    def _line(self, instruction: str) -> str:
        name = f"%v{len(self._lines)}"
        self._lines.append(f"{name} = {instruction}")
        return name
