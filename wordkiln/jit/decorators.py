"""How kernels are compiled."""

import os
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core.compiler_lock import global_compiler_lock

import wordkiln.runtime.forks  # noqa: F401
from wordkiln.jit.cache import KernelCache
from wordkiln.jit.compiler import HelperCompiler, KernelCompiler

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}

# A fork waits for a compile in another thread. The child could neither finish it nor start another.
os.register_at_fork(
    before=global_compiler_lock.acquire,
    after_in_parent=global_compiler_lock.release,
    after_in_child=global_compiler_lock.release,
)


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL and is cached on disk."""
    dispatcher = numba.njit(function, nogil=True, pipeline_class=KernelCompiler, **_OPTIONS)
    dispatcher._cache = KernelCache(function)
    return cast(Function, dispatcher)


def inline(function: Function) -> Function:
    """Compile a helper into the kernels that call it, where their constants reach it.

    It may use arrays but not allocate them: reference counting is off, since its atomic
    operations would cost more than most helpers do.
    """
    options = {"forceinline": True, "no_cpython_wrapper": True, "_nrt": False, **_OPTIONS}
    return cast(Function, numba.njit(function, pipeline_class=HelperCompiler, **options))
