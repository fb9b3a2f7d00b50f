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


class KernelCompiler(Compiler):  # type: ignore[misc]
    def define_pipelines(self) -> list[Any]:
        [pipeline] = super().define_pipelines()
        pipeline.add_pass_after(_PlainStarts, LiteralPropagationSubPipelinePass)
        pipeline.finalize()
        return [pipeline]

    def compile_extra(self, function: Any) -> Any:
        with _collector_paused():
            return super().compile_extra(function)


class HelperCompiler(KernelCompiler):
    """A compiler that emits no machine code, since a helper runs only as part of a kernel."""

    def compile_extra(self, function: Any) -> Any:
        state = self.state
        state.library = _HelperLibrary(state.targetctx.codegen(), function.__qualname__)
        state.targetctx = state.targetctx.subtarget(get_executable=_placeholder)
        return super().compile_extra(function)


class _HelperLibrary(JITCodeLibrary):  # type: ignore[misc]
    def _finalize_final_module(self) -> None:
        self._finalize_dynamic_globals()
        self._finalized = True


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
