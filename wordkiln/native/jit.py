"""How kernels are compiled, and where the compiled code is kept."""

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

Function = TypeVar("Function", bound=Callable[..., Any])

_KERNEL_IMPORT = re.compile(r"^from ((?:wordkiln\.native|trainer\.kernels)\.\w+) import", re.M)


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL and is cached on disk.

    Numba's cache misses changes to helpers in other files, so the cache folder is named after the
    sources of the module and of every kernel module that it imports from. A closure over plain
    numbers makes a specialised kernel, which gets a folder of its own.
    """
    constants = [cell.cell_contents for cell in function.__closure__ or ()]
    key = hashlib.sha256(_source_digest(function.__module__) + repr(constants).encode())
    root = os.environ.get("WORDKILN_CACHE_DIR") or platformdirs.user_cache_dir("wordkiln")
    numba.config.CACHE_DIR = str(Path(root, key.hexdigest()[:16]))
    return cast(Function, numba.njit(function, nogil=True, cache=True, error_model="numpy"))


def inline(function: Function) -> Function:
    """Compile a helper into the kernels that call it, where their constants reach it.

    It may use arrays but not allocate them: reference counting is off, since its atomic
    operations would cost more than most helpers do.
    """
    options = {"forceinline": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(Function, numba.njit(function, error_model="numpy", _nrt=False, **options))


@cache
def _source_digest(module: str) -> bytes:
    source = Path(str(sys.modules[module].__file__)).read_text(encoding="utf-8")
    imported = [_source_digest(name) for name in _KERNEL_IMPORT.findall(source)]
    return hashlib.sha256(source.encode() + b"".join(imported)).digest()
