"""How kernels are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core.compiler_lock import global_compiler_lock
from numba.core.event import trigger_event

from wordkiln.jit.ahead import start_helpers
from wordkiln.jit.cache import KernelCache
from wordkiln.jit.compiler import HelperCompiler, KernelCompiler
from wordkiln.jit.signatures import Signature
from wordkiln.runtime.forks import on_fork

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}

# A fork waits for a compile in another thread. The child could neither finish it nor start another.
on_fork(
    before=global_compiler_lock.acquire,
    after_in_parent=global_compiler_lock.release,
    after_in_child=global_compiler_lock.release,
)


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL and is cached on disk."""
    dispatcher: Any = numba.njit(function, nogil=True, pipeline_class=KernelCompiler, **_OPTIONS)
    dispatcher._cache = cache = KernelCache(function)
    load_or_compile = dispatcher.compile

    def compile_with_helpers(arguments: Any) -> Any:
        if cache.has(arguments) or not cache.folder:
            return load_or_compile(arguments)
        # A wait for a helper is reported as compiling too.
        about = {"dispatcher": dispatcher, "args": arguments, "return_type": None}
        with global_compiler_lock, trigger_event("numba:compile", about), cache.claimed(arguments):
            start_helpers(Signature.of(function, arguments), cache.folder)
            return load_or_compile(arguments)

    dispatcher.compile = compile_with_helpers
    return cast(Function, dispatcher)


def inline(function: Function) -> Function:
    """Compile a helper into the kernels that call it, where their constants reach it.

    It may use arrays but not allocate them: reference counting is off, since its atomic
    operations would cost more than most helpers do.
    """
    options = {"forceinline": True, "no_cpython_wrapper": True, "_nrt": False, **_OPTIONS}
    return cast(Function, numba.njit(function, pipeline_class=HelperCompiler, **options))
