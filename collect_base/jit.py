"""Compile kernels with numba, and keep them in the kernel cache."""

import functools
import hashlib
import inspect
import linecache
import pickle
import warnings
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, cast, get_type_hints

import llvmlite.binding as llvm
import numba
import numpy as np
from numba.core import caching, compiler, event, registry, serialize
from numba.extending import overload

from collect_base import compiling
from collect_base.kernel_cache import cache_for
from collect_base.linked_only import LinkedOnly
from collect_base.records import Handle

_INLINED = {"error_model": "numpy", "forceinline": True, "_nrt": False}
_BARE = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
_ENTRY_POINTS: dict[object, Callable[..., Any]] = {}
_IMPLEMENTATIONS: dict[tuple[object, frozenset[str]], Callable[..., Any]] = {}

# numba says so of each overload that it weighs for a record, and then takes the exact one.
warnings.filterwarnings("ignore", ".* has been considered a subtype of ", numba.NumbaExperimentalFeatureWarning)


def inline[F: Callable[..., Any]](function: F) -> F:
    """For functions that only kernels call. They cannot allocate, which spares them counting references."""
    return cast(F, _ForKernels(function, _INLINED))


def implements[F: Callable[..., Any]](seam: F, kind: type) -> Callable[[F], F]:
    """As `inline`, for what a kernel's call of `seam` does when its first argument is a record or tuple of this `kind`.

    The choice is made by the names of its fields, when the kernel is compiled, and so costs nothing at a step.
    """
    fields = get_type_hints(kind).keys()

    def register(function: F) -> F:
        def chosen(first: Any, *_: Any) -> F | None:
            return function if set(first.fields) == fields else None

        overload(seam, _INLINED | _BARE | {"pipeline_class": LinkedOnly}, strict=False)(chosen)
        _IMPLEMENTATIONS[seam, frozenset(fields)] = function
        return function

    return register


def implementation(seam: object, fields: Iterable[str]) -> Callable[..., Any]:
    return _IMPLEMENTATIONS[seam, frozenset(fields)]


def subroutine[F: Callable[..., Any]](function: F) -> F:
    """As `inline`, for a long function that several places call, or one that searches. Lanes call it one by one."""
    # Left unset, `forceinline` would be its caller's.
    return cast(F, _ForKernels(function, _INLINED | {"forceinline": False}))


def is_subroutine(function: object) -> bool:
    return isinstance(function, _ForKernels) and not function.targetoptions["forceinline"]


def kernel[F: Callable[..., Any]](function: F) -> F:
    """For functions that Python calls, each with one signature. Division by zero gives inf or NaN."""
    return _cached(function, parallel=False)


def threaded_kernel[F: Callable[..., Any]](function: F) -> F:
    """A kernel whose `prange` loops are shared among NUMBA_NUM_THREADS threads."""
    return _cached(function, parallel=True)


def with_fixed_types[F: Callable[..., Any]](compiled: F) -> F:
    """For a kernel that gets the same types at every call: finding those of a record takes longer than a step."""
    entry_point = None

    def call(*arguments: Any) -> Any:
        nonlocal entry_point
        if not entry_point:
            if (key := (compiled, _kind_of(arguments))) not in _ENTRY_POINTS:
                _ENTRY_POINTS[key] = cast(Any, compiled).compile(tuple(map(_type_of, arguments)))
            entry_point = _ENTRY_POINTS[key]
        return entry_point(*arguments)

    return cast(F, call)


def source_of(function: Callable[..., Any]) -> str:
    """As it was imported, even if its file has been edited since."""
    code = function.__code__
    return "".join(inspect.getblock(_lines_of(code.co_filename)[code.co_firstlineno - 1 :]))


_lines_of = functools.cache(linecache.getlines)


def target_machine() -> Any:
    """LLVM's, for the processor that numba compiles for."""
    triple, processor, features = registry.cpu_target.target_context.codegen().magic_tuple()
    return llvm.Target.from_triple(triple).create_target_machine(processor, features, jit=True)


def loaded_object(code: bytes) -> Any:
    """An engine that gives the addresses of its functions. They live as long as it does."""
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), target_machine())
    engine.add_object_file(llvm.ObjectFileRef.from_data(code))
    engine.finalize_object()
    return engine


def _kind_of(argument: Any) -> object:
    """What decides its type, and is quicker to find."""
    if isinstance(argument, tuple):
        return type(argument), *map(_kind_of, argument)
    if isinstance(argument, np.ndarray | np.void):
        return argument.dtype, argument.ndim, argument.flags.num
    return argument.record.dtype if isinstance(argument, Handle) else type(argument)


def _type_of(argument: Any) -> Any:
    if isinstance(argument, tuple):
        return numba.types.BaseTuple.from_types(list(map(_type_of, argument)), type(argument))
    if isinstance(argument, Handle):
        return _type_of(argument.record)
    if isinstance(argument, np.void):
        return _record_type(argument.dtype)
    if isinstance(argument, np.ndarray) and argument.dtype.names and argument.flags.carray:
        return numba.types.Array(_record_type(argument.dtype), argument.ndim, "C")
    return numba.typeof(argument)


_record_type = functools.cache(numba.from_dtype)


def _cached[F: Callable[..., Any]](function: F, parallel: bool) -> F:
    _lines_of(function.__code__.co_filename)
    dispatcher = numba.njit(error_model="numpy", parallel=parallel, no_cfunc_wrapper=True)(function)
    dispatcher._cache = _Overloads(function)
    return dispatcher


class _ForKernels(registry.CPUDispatcher):  # type: ignore[misc]
    """Without the wrappers for Python and for C, which take a third of the time to compile."""

    def __init__(self, function: Callable[..., Any], options: dict[str, Any]) -> None:
        _lines_of(function.__code__.co_filename)
        super().__init__(function, targetoptions=options | _BARE | {"nopython": True}, pipeline_class=LinkedOnly)
        self._for_python = functools.cache(lambda: numba.njit(**options)(function))

    def __call__(self, *arguments: Any) -> Any:
        return self._for_python()(*arguments)


class _Overloads(caching.NullCache):  # type: ignore[misc]
    """In place of numba's own cache, which checks nothing that it loads, and knows only the kernel's own file."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self._files = cache_for(Path(function.__code__.co_filename).resolve().parent)

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        content = self._files.read(self._name(signature))
        return content and compiler.CompileResult._rebuild(context, *pickle.loads(content))

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if not compiled.library.has_dynamic_globals:  # it has this process's addresses in it
            self._files.write(self._name(signature), serialize.dumps(compiled._reduce()))

    def _name(self, signature: Any) -> str:
        assert not self._function.__closure__, "the name would not tell two closures apart"
        types = hashlib.sha256(str(signature).encode()).hexdigest()[:16]
        return f"{self._function.__module__}.{self._function.__qualname__}-{types}.nbc"


class _Passes(event.Listener):  # type: ignore[misc]
    def on_start(self, _: object) -> None:
        compiling.goes_on()

    def on_end(self, _: object) -> None:
        pass


event.register("numba:run_pass", _Passes())
