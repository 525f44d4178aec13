"""numba optimises every function with all that it calls, and makes machine code of it, at each level of calls.

A function that only kernels call needs neither. Leaving both to the kernel saves a third of the time to compile.
"""

from typing import Any

import llvmlite.binding as llvm
from numba.core import codegen, compiler


class _Library(codegen.JITCodeLibrary):  # type: ignore[misc]
    is_inlined = False

    def _optimize_final_module(self) -> None:
        if not self.is_inlined:
            super()._optimize_final_module()

    def _finalize_final_module(self) -> None:
        """Callers link the whole module. numba itself then looks up only the variable for its environment."""
        self._finalize_dynamic_globals()
        self._finalized = True
        variables = self._get_module_for_linking().global_variables
        environments = llvm.parse_assembly("\n".join(str(each) for each in variables if "NumbaEnv" in each.name))
        self.codegen._add_module(environments)
        self.codegen._engine.finalize_object()


class LinkedOnly(compiler.Compiler):  # type: ignore[misc]
    """A `pipeline_class`."""

    def compile_extra(self, function: Any) -> Any:
        self.state.library = _Library(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.is_inlined = self.state.flags.forceinline
        return super().compile_extra(function)
