"""Numba's compiler, without the work that our kernels do not need.

Like `cache`, this module reaches into Numba's internals.
"""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from numba import _dynfunc
from numba.core import ir
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.untyped_passes import LiteralPropagationSubPipelinePass

from wordkiln.jit.target import codegen


@register_pass(mutates_CFG=False, analysis_only=False)
class _PlainStarts(FunctionPass):  # type: ignore[misc]
    """Type the constant that a variable starts from as a plain number.

    Numba would first take `size = 0` for a literal, and compile each helper that is given `size`
    twice: for 0, and then for any number.
    """

    _name = "plain_starts"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        assignments = [
            each for block in state.func_ir.blocks.values() for each in block.find_insts(ir.Assign)
        ]
        values = {each.target.name: each.value for each in assignments}
        for value in values.values():
            if isinstance(value, ir.Expr) and value.op == "phi":
                for incoming in value.incoming_values:
                    if isinstance(start := _origin(incoming, values), ir.Const):
                        start.use_literal_type &= not isinstance(start.value, int)
        return False


def _origin(value: Any, values: dict[str, Any]) -> Any:
    """Return what a variable was copied from, through any tuples that were unpacked."""
    if isinstance(value, ir.Var):
        return _origin(values.get(value.name), values)
    if isinstance(value, ir.Expr) and value.op == "exhaust_iter":
        return _origin(value.value, values)
    if isinstance(value, ir.Expr) and value.op == "static_getitem":
        whole = _origin(value.value, values)
        if isinstance(whole, ir.Expr) and whole.op == "build_tuple" and type(value.index) is int:
            return _origin(whole.items[value.index], values)
    return value


class _KernelLibrary(JITCodeLibrary):  # type: ignore[misc]
    def _optimize_functions(self, module: Any) -> None:
        """Leave each function to the passes on the whole module, which would repeat its own."""
        module.data_layout = self._codegen._data_layout


class _HelperLibrary(_KernelLibrary):
    def _optimize_final_module(self) -> None:
        """Only tidy the code. It is optimised in each kernel that it becomes part of."""
        options = {"loop_vectorize": False, "slp_vectorize": False, "cost": "cheap"}
        passes, builder = self._codegen._module_pass_manager(opt=1, **options)
        passes.run(self._final_module, builder)

    def _finalize_final_module(self) -> None:
        self._finalize_dynamic_globals()
        self._finalized = True


class KernelCompiler(Compiler):  # type: ignore[misc]
    _library = _KernelLibrary

    def define_pipelines(self) -> list[Any]:
        [pipeline] = super().define_pipelines()
        pipeline.add_pass_after(_PlainStarts, LiteralPropagationSubPipelinePass)
        pipeline.finalize()
        return [pipeline]

    def compile_extra(self, function: Any) -> Any:
        self.state.library = self._library(codegen(), function.__qualname__)
        self.state.library.enable_object_caching()
        with _collector_paused():
            return super().compile_extra(function)


class HelperCompiler(KernelCompiler):
    """A compiler that emits no machine code, since a helper runs only as part of a kernel."""

    _library = _HelperLibrary

    def compile_extra(self, function: Any) -> Any:
        self.state.targetctx = self.state.targetctx.subtarget(get_executable=_placeholder)
        return super().compile_extra(function)


def _placeholder(library: Any, described: Any, environment: Any) -> Any:
    """Return the callable by which Numba identifies a helper. It has no machine address."""
    module, name = described.lookup_module(), described.qualname
    return _dynfunc.make_function(module, name, "", 0, environment, (library,))


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Pause the garbage collector, which would scan the compiler's millions of objects often."""
    collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if collecting:
            gc.enable()
