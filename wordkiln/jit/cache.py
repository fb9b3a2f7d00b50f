"""The disk cache of compiled kernels. An unusable cache costs time and nothing else.

Numba's own cache misses changes to helpers in other files, and its folder is a setting of the whole
process. Ours has one file for each kernel and signature, named after all that its code depends on.
It reaches into Numba's internals, which is why `pyproject.toml` pins Numba's upper version.
"""

import hashlib
import logging
import os
import pickle
import re
import sys
import sysconfig
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
import platformdirs
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.runtime import rtsys
from numba.core.serialize import dumps

from wordkiln.jit.target import CPU, FEATURES
from wordkiln.runtime.locks import locked, locked_if_possible

SUFFIX = ".kernel"
SHIPPED = Path(__file__).with_name("compiled")
"""The cache that a wheel or an image carries. It is read, and never written."""

log = logging.getLogger(__name__)

# Parsing each module with `ast` would slow every start.
_IMPORT = re.compile(r"^(?:from ([\w.]+) )?import (\([^)]*\)|.+)", re.M)
_NAME = re.compile(r"[\w.]+")
_CHECKSUM_BYTES = hashlib.sha256().digest_size
_PLATFORM = sysconfig.get_platform(), sys.implementation.cache_tag, CPU, FEATURES
_COMPILER = numba.__version__, numba.config.BOUNDSCHECK, int(numba.config.OPT)


def cache_folder() -> Path | None:
    """Return the cache's folder, or None if none is set and the user has no home."""
    if chosen := os.environ.get("WORDKILN_CACHE_DIR"):
        return Path(chosen)
    try:
        folder = Path(platformdirs.user_cache_dir("wordkiln"))
    except RuntimeError:
        return None
    return folder if folder.is_absolute() else None


class KernelCache(NullCache):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any]) -> None:
        self._function, self.folder = function, cache_folder()

    def file_name(self, signature: Any) -> str:
        """Hash the sources, the constants of a specialised kernel, the types and the machine."""
        function = self._function
        constants = [cell.cell_contents for cell in function.__closure__ or ()]
        own = function.__qualname__, function.__code__.co_firstlineno, constants
        parts = repr((own, [*map(str, signature)], _PLATFORM, _COMPILER)).encode()
        key = hashlib.sha256(_source_digest(function.__module__) + parts).hexdigest()
        return f"{function.__name__}-{key[:24]}{SUFFIX}"

    def has(self, signature: Any) -> bool:
        return any(map(os.path.exists, self._paths(signature)))

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Load cached code without importing Numba's compiler, which takes a third of a second."""
        rtsys.initialize(context)
        for path in self._paths(signature):
            with suppress(Exception):  # A pickle can raise anything.
                stored = path.read_bytes()
                content, checksum = stored[:-_CHECKSUM_BYTES], stored[-_CHECKSUM_BYTES:]
                # Damaged machine code can unpickle and then crash.
                if hashlib.sha256(content).digest() == checksum:
                    return CompileResult._rebuild(context, *pickle.loads(content))
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if self.folder is None or compiled.library.has_dynamic_globals:
            return
        content, partial = dumps(compiled._reduce()), self.folder / f"{uuid.uuid4().hex}.partial"
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            partial.write_bytes(content + hashlib.sha256(content).digest())
            partial.replace(self.folder / self.file_name(signature))
        except OSError as error:
            _warn_once(error.strerror)
            with suppress(OSError):
                partial.unlink()

    @contextmanager
    def claimed(self, signature: Any, wait: bool = True) -> Iterator[None]:
        """Tell other processes that this one compiles the kernel.

        If one does already, wait a little for it, or else raise BlockingIOError.
        """
        claim = Path(self.folder or os.devnull, self.file_name(signature)).with_suffix(".lock")
        with suppress(OSError):
            claim.parent.mkdir(parents=True, exist_ok=True)
            claim.touch()
        with locked_if_possible(claim) if wait else locked(claim, wait=False):
            yield
            with suppress(OSError):
                claim.unlink()

    def fill(self, dispatcher: Any, signature: Any) -> None:
        """Compile the kernel, unless it is cached or another process has claimed it."""
        if not self.has(signature):
            with suppress(FileNotFoundError), self.claimed(signature, wait=False):
                type(dispatcher).compile(dispatcher, signature)

    def _paths(self, signature: Any) -> list[Path]:
        name = self.file_name(signature)
        return [folder / name for folder in (SHIPPED, self.folder) if folder]


@cache
def _warn_once(cause: str) -> None:
    log.warning(
        "Compiled kernels cannot be kept in %s (%s), so each start compiles them again. "
        "Set WORDKILN_CACHE_DIR to a writable folder with room.",
        cache_folder(),
        cause,
    )


@cache
def _source_digest(module: str) -> bytes:
    """Return a hash of a module and of each module of its own package or ours that it imports."""
    file = Path(str(sys.modules[module].__file__))
    root = file.parents[module.count(".") + (file.stem == "__init__")]
    packages = {module.partition(".")[0], "wordkiln"}
    digests, pending = {}, [module]
    while pending:
        name = pending.pop()
        if name not in digests and name.partition(".")[0] in packages:
            digests[name], imported = _scan_module(root, name)
            pending += imported
    return hashlib.sha256(b"".join(digests[name] for name in sorted(digests))).digest()


@cache
def _scan_module(root: Path, module: str) -> tuple[bytes, list[str]]:
    """Return a module's hash and the names that it imports. Both are empty for other names."""
    path = f"{root}/{module.replace('.', '/')}"
    file = next(filter(os.path.isfile, (f"{path}.py", f"{path}/__init__.py")), None)
    if file is None:
        return b"", []
    source, imported = Path(file).read_text(encoding="utf-8"), list[str]()
    for parent, listed in _IMPORT.findall(source):
        names = _NAME.findall(listed)
        imported += [parent, *(f"{parent}.{name}" for name in names)] if parent else names
    return hashlib.sha256(source.encode()).digest(), imported
