"""A kernel, compiled for lanes and kept in the kernel cache.

It takes each lane's arguments as a *frame* of doubles: a stamp, the results, and then what `flattened` gives.
"""

import ctypes
import functools
import hashlib
import itertools
import operator
import pickle
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import llvmlite.binding as llvm
import numpy as np
from llvmlite import ir
from numba.core.registry import cpu_target

from collect_base import compiling
from collect_base.jit import loaded_object, target_machine
from collect_base.kernel_cache import KernelCache, cache_for
from collect_base.lanes.code import DOUBLE, INDEX, Code, Lanes
from collect_base.lanes.flow import rebuilt
from collect_base.lanes.memory import Memory, View, parameter_at
from collect_base.lanes.tracer import Tracer, Writers
from collect_base.types import Floats

# A stamp of 0 leaves its lane idle. Parameters are copied only when a lane's stamp is new.
STAMP, RESULTS, ARGUMENTS = 0, slice(1, 4), 4
_Run = ctypes.PYFUNCTYPE(None, ctypes.c_void_p, ctypes.c_void_p)


class Compiled(NamedTuple):
    """It serves the arguments that have the parameters `compiled_in`."""

    code: bytes
    frame_size: int
    slots: int
    compiled_in: Mapping[tuple[int, int, str], int]


class Program:
    def __init__(self, compiled: Compiled, width: int) -> None:
        self.width, self.frame_size = width, compiled.frame_size
        self._compiled, self._engine = compiled, loaded_object(compiled.code)
        # It takes the addresses of `width` frames in a row, and of a shadow.
        self.run: Callable[[int, int], None] = _Run(self._engine.get_function_address("run"))

    def serves(self, homes: list[Any]) -> bool:
        compiled_in = self._compiled.compiled_in.items()
        return all(parameter_at(homes[home], offset, dtype) == value for (home, offset, dtype), value in compiled_in)

    def new_shadow(self) -> Floats:
        size = self._compiled.slots * self.width
        memory = np.zeros(size + self.width)
        return memory[-memory.ctypes.data // memory.itemsize % self.width :][:size]


def usual_width() -> int:
    """As many doubles as a register holds, but four even in narrower ones."""
    return 8 if "+avx512f" in cpu_target.target_context.codegen().magic_tuple()[2] else 4


def flattened(arguments: Any) -> list[float]:
    """A number as it is, a record's address, and an array's address and shape."""
    numbers: list[float] = []
    for each in _leaves(arguments):
        if isinstance(each, np.ndarray):
            assert each.flags.c_contiguous
            numbers += each.ctypes.data, *each.shape
        else:
            numbers.append(np.asarray(each.base).ctypes.data if isinstance(each, np.void) else each)
    return numbers


@functools.cache
def _shelf(kernel: Any, *key: object) -> tuple[KernelCache, str, list[Program]]:
    """Where the programs of this kind are kept, how their names begin, and those that are loaded."""
    digest = hashlib.sha256(str(key).encode()).hexdigest()[:16]
    return (
        cache_for(Path(kernel.py_func.__code__.co_filename).resolve().parent),
        f"lanes.{kernel.__module__}-{digest}",
        [],
    )


def program_for(
    kernel: Any, arguments: tuple[Any, ...], replaced: Writers, variant: object, width: int, compiles: bool = True
) -> Program | None:
    """The kernel returns three numbers. `variant` tells the writers in `replaced` apart.

    None if it is not in the cache, and may not be compiled.
    """
    leaves = list(_leaves(arguments))
    homes = [each for each in leaves if isinstance(each, np.ndarray | np.void)]
    kinds = tuple((each.dtype, each.ndim) if hasattr(each, "dtype") else type(each) for each in leaves)
    cache, stem, known = _shelf(kernel, kinds, variant, width)
    while not (program := next((each for each in known if each.serves(homes)), None)):
        if not (content := cache.read(name := f"{stem}-{len(known)}.o")):
            if not compiles:
                return None
            cache.write(name, content := pickle.dumps(_compiled(kernel, arguments, replaced, width)))
        known.append(Program(pickle.loads(content), width))
    return program


def _leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, tuple):
        for each in value:
            yield from _leaves(each)
    else:
        yield value


def _compiled(kernel: Any, arguments: tuple[Any, ...], replaced: Writers, width: int) -> Compiled:
    machine, module = target_machine(), ir.Module()
    module.triple, module.data_layout = machine.triple, str(machine.target_data)
    pointers = DOUBLE.as_pointer(), ir.VectorType(DOUBLE, width).as_pointer()
    function = ir.Function(module, ir.FunctionType(ir.VoidType(), pointers), "run")
    tracer = Tracer(Memory(Code(function, width), function.args[1]), replaced)
    frame_size = _write_call(tracer, kernel, arguments, function.args[0])

    compiling.goes_on()
    parsed = llvm.parse_assembly(str(module))
    parsed.verify()
    passes = llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(speed_level=1))
    passes.getModulePassManager().run(parsed, passes)
    for library in tracer.subroutines.libraries:
        parsed.link_in(library._get_module_for_linking(), preserve=True)
    compiling.goes_on()
    return Compiled(machine.emit_object(parsed), frame_size, tracer.memory.size, tracer.memory.compiled_in)


def _write_call(tracer: Tracer, kernel: Any, arguments: tuple[Any, ...], frames: Any) -> int:
    """Returns the size of a frame."""
    memory, code, builder = tracer.memory, tracer.memory.code, tracer.memory.code.builder
    size, columns = ARGUMENTS + len(flattened(arguments)), itertools.count(ARGUMENTS)

    def in_frame(lane: Any, column: int) -> Any:
        return builder.gep(frames, [builder.add(builder.mul(lane, INDEX(size)), INDEX(column))])

    def given(column: int, kind: type = int) -> Lanes:
        vector = code.doubles(None)
        for lane in map(INDEX, range(code.width)):
            vector = builder.insert_element(vector, builder.load(in_frame(lane, column)), lane)
        return code.truth(Lanes(vector, int)) if kind is bool else Lanes(vector, kind)

    def traced(example: Any) -> Any:
        if isinstance(example, tuple):
            return rebuilt(example, [traced(each) for each in example])
        if isinstance(example, np.ndarray | np.void):
            return memory.view_of(example, given(next(columns)), tuple(given(next(columns)) for _ in example.shape))
        return given(next(columns), type(example))

    values, stamp, last_stamp = traced(arguments), given(STAMP), memory.slot(memory.reserved(1))
    homes, active = [View(each, 0, each.example.dtype) for each in dict.fromkeys(memory.homes)], code.truth(stamp)
    is_new = code.both(active, code.binary(operator.ne, stamp, Lanes(builder.load(last_stamp), int)))
    builder.store(code.select(active, stamp, Lanes(builder.load(last_stamp), int)).vector, last_stamp)
    for code.mask, are_fixed in ((is_new, True), (active, False)):
        with code.each_lane() as lane:
            for view in (each for each in homes if each.home.is_fixed == are_fixed):
                memory.copy(view, lane, to_home=False)
    results = [code.vector(each) for each in tracer.call(kernel, values)]
    with code.each_lane() as lane:
        for view in (each for each in homes if not each.home.is_fixed):
            memory.copy(view, lane, to_home=True)
        for column, result in enumerate(results, RESULTS.start):
            builder.store(builder.extract_element(result, lane), in_frame(lane, column))
    builder.ret_void()
    memory.write_copies()
    return size
