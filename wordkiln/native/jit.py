"""How kernels are compiled, and where the compiled code is kept.

Numba's own cache misses changes to helpers in other files, and its folder is a setting of the whole
process. So each kernel gets a cache of its own, through `numba.core.caching`. That module is
internal to Numba, which is why `pyproject.toml` pins Numba's upper version.
"""

import hashlib
import os
import re
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs
from numba.core.caching import CompileResultCacheImpl, FunctionCache

Function = TypeVar("Function", bound=Callable[..., Any])

_KERNEL_IMPORT = re.compile(r"^from (wordkiln\.(?:native|training\.kernels)\.\w+) import", re.M)


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL and is cached on disk."""
    dispatcher = numba.njit(function, nogil=True, error_model="numpy")
    dispatcher._cache = _Cache(function)
    return cast(Function, dispatcher)


def inline(function: Function) -> Function:
    """Compile a helper into the kernels that call it, where their constants reach it.

    It may use arrays but not allocate them: reference counting is off, since its atomic
    operations would cost more than most helpers do.
    """
    options = {"forceinline": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(Function, numba.njit(function, error_model="numpy", _nrt=False, **options))


class _Locator:
    """Names a kernel's cache folder after its sources, wherever they are installed.

    The sources are its module and every kernel module that this imports from. A closure over
    plain numbers makes a specialised kernel, which gets a folder of its own.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        constants = [cell.cell_contents for cell in function.__closure__ or ()]
        key = hashlib.sha256(_source_digest(function.__module__) + repr(constants).encode())
        root = os.environ.get("WORDKILN_CACHE_DIR") or platformdirs.user_cache_dir("wordkiln")
        self._folder = Path(root, key.hexdigest()[:16])

    def get_cache_path(self) -> str:
        return str(self._folder)

    def ensure_cache_path(self) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)

    def get_source_stamp(self) -> str:
        return self._folder.name


class _Files(CompileResultCacheImpl):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any]) -> None:
        self._lineno = function.__code__.co_firstlineno
        self._locator = _Locator(function)
        python = sys.implementation.cache_tag
        self._filename_base = f"{function.__name__}-{self._lineno}.{python}"


class _Cache(FunctionCache):  # type: ignore[misc]
    _impl_class = _Files


@cache
def _source_digest(module: str) -> bytes:
    source = Path(str(sys.modules[module].__file__)).read_text(encoding="utf-8")
    imported = [_source_digest(name) for name in _KERNEL_IMPORT.findall(source)]
    return hashlib.sha256(source.encode() + b"".join(imported)).digest()
