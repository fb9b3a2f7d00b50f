"""The disk cache of compiled kernels. An unusable cache costs time and nothing else.

Numba's own cache misses changes to helpers in other files, and its folder is a setting of the whole
process. So each kernel gets a cache of its own, through `numba.core.caching`. That module is
internal to Numba, which is why `pyproject.toml` pins Numba's upper version.
"""

import fcntl
import hashlib
import itertools
import logging
import os
import pickle
import re
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import platformdirs
from numba.core.caching import CompileResultCacheImpl, FunctionCache, IndexDataCacheFile
from numba.core.runtime import rtsys

from wordkiln.runtime.locks import locked

log = logging.getLogger(__name__)

# Parsing each module with `ast` would slow every start.
_IMPORT = re.compile(r"^(?:from ([\w.]+) )?import (\([^)]*\)|.+)", re.M)
_NAME = re.compile(r"[\w.]+")
_CHECKSUM_BYTES = hashlib.sha256().digest_size


def cache_folder() -> Path | None:
    """Return the cache's folder, or None if none is set and the user has no home."""
    if chosen := os.environ.get("WORDKILN_CACHE_DIR"):
        return Path(chosen)
    try:
        folder = Path(platformdirs.user_cache_dir("wordkiln"))
    except RuntimeError:
        return None
    return folder if folder.is_absolute() else None


class _Locator:
    """A kernel's cache folder, which is named after its sources, wherever they are installed.

    The sources are its module and all of our modules that it imports, directly or not. A closure
    over plain numbers makes a specialised kernel, which gets a folder of its own.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        constants = [cell.cell_contents for cell in function.__closure__ or ()]
        key = hashlib.sha256(_source_digest(function.__module__) + repr(constants).encode())
        self._folder = Path(cache_folder() or "", key.hexdigest()[:16])
        self._py_file = function.__code__.co_filename  # for Numba's warning that it cannot cache

    def get_cache_path(self) -> str:
        return str(self._folder)

    def ensure_cache_path(self) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)

    def get_source_stamp(self) -> str:
        return self._folder.name


class _FileNames(CompileResultCacheImpl):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any]) -> None:
        self._lineno = function.__code__.co_firstlineno
        self._locator = _Locator(function)
        python = sys.implementation.cache_tag
        self._filename_base = f"{function.__name__}-{self._lineno}.{python}"


class _Files(IndexDataCacheFile):  # type: ignore[misc]
    """A kernel's index, and a file of code for each of its signatures.

    Without the lock, two processes could give one file name to different signatures, and a later
    one would run the wrong code. Code is written before the index names it, for the same reason.
    """

    def load(self, key: Any) -> Any:
        with locked(Path(self._cache_path), fcntl.LOCK_SH):
            return super().load(key)

    def save(self, key: Any, data: Any) -> None:
        with locked(Path(self._cache_path), fcntl.LOCK_EX):
            try:
                names = self._load_index()
            except Exception:
                names = {}
            if not names:
                self.flush()  # Another Numba's index may name the file that we now replace.
            unused = (
                n for n in map(self._data_name, itertools.count(1)) if n not in names.values()
            )
            name = names.get(key) or next(unused)
            self._save_data(name, data)
            self._save_index({**names, key: name})

    def _save_data(self, name: str, data: Any) -> None:
        """Save code with a checksum, since damaged machine code can unpickle and then crash."""
        content = self._dump(data)
        with self._open_for_write(self._data_path(name)) as file:
            file.write(content + hashlib.sha256(content).digest())

    def _load_data(self, name: str) -> Any:
        stored = Path(self._data_path(name)).read_bytes()
        content, checksum = stored[:-_CHECKSUM_BYTES], stored[-_CHECKSUM_BYTES:]
        return pickle.loads(content) if hashlib.sha256(content).digest() == checksum else None


class KernelCache(FunctionCache):  # type: ignore[misc]
    _impl_class = _FileNames

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        stamp = self._impl.locator.get_source_stamp()
        self._cache_file = _Files(self._cache_path, self._impl.filename_base, stamp)
        if cache_folder() is None:
            self.disable()

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Load cached code without importing Numba's compiler, which takes a third of a second."""
        rtsys.initialize(context)
        try:
            return self._load_overload(signature, context)
        except Exception:  # A damaged pickle can raise anything.
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        try:
            super().save_overload(signature, compiled)
        except OSError as error:
            _warn_once(error.strerror)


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
