"""Checking what the service depends on. It migrates nothing, and removes what it writes."""

import hashlib
import os
import platform
import secrets
import shutil
import sqlite3
import tempfile
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Literal, NamedTuple

import psutil
from llvmlite.binding import get_host_cpu_features
from sqlalchemy import Connection, text

from wordkiln.errors import WordkilnError
from wordkiln.jit.cache import SUFFIX, cache_folder
from wordkiln.runtime.resources import available_cores, is_full
from wordkiln.service.db.database import open_database
from wordkiln.service.db.registry import announce_change
from wordkiln.service.db.schema import REVISION, stored_revision
from wordkiln.service.db.urls import database_url
from wordkiln.service.settings import GIB, Settings
from wordkiln.service.stores import open_store
from wordkiln.storage.store import file_key

Result = Literal["ok", "warning", "failed"]
Outcome = tuple[Result, str]

_NETWORK_FILE_SYSTEMS = {"nfs", "nfs4", "cifs", "smb3", "smbfs", "fuse.sshfs", "9p"}
_INSTRUCTIONS = ("avx2", "fma", "avx512f", "avx512vnni", "avxvnni", "neon", "dotprod")


class Check(NamedTuple):
    name: str
    result: Result
    """With a warning the service works, but more slowly or at some risk."""
    detail: str


def run_checks(settings: Settings) -> list[Check]:
    checks: dict[str, Callable[[], Outcome]] = {
        "database": lambda: _check_database(settings),
        "store": lambda: _check_store(settings),
        "cache": _check_cache,
        "disk": lambda: _check_disk(settings),
        "cpu": _check_cpu,
    }
    return [Check(name, *_outcome(check)) for name, check in checks.items()]


def _outcome(check: Callable[[], Outcome]) -> Outcome:
    try:
        return check()
    except WordkilnError as error:
        return "failed", error.message
    except OSError as error:
        return "failed", f"{error}. Check WORDKILN_DATA_DIR, and that this user may write there."


def _check_database(settings: Settings) -> Outcome:
    url = database_url(settings)
    name = f"SQLite {sqlite3.sqlite_version}"
    if url.get_backend_name() == "sqlite" and not (file := Path(str(url.database))).exists():
        _try_writing(file.parent if settings.database_url else _nearest_existing(file))
        return "ok", f"{name}. The first start will create {file}."
    with closing(open_database(settings)) as database, database.writing() as connection:
        if not database.is_sqlite:
            name = f"PostgreSQL {connection.scalar(text('SHOW server_version'))}"
        found = stored_revision(connection)
        _try_changing(connection, migrated=found == REVISION)
        connection.rollback()
    if found == REVISION:
        return "ok", f"{name}, at schema {REVISION}."
    return "ok", f"{name}. The next start will bring it to schema {REVISION}."


def _try_changing(connection: Connection, *, migrated: bool) -> None:
    """Make the first kind of write that the service will need. The caller rolls it back."""
    if migrated:
        announce_change(connection)
    else:
        connection.execute(text("CREATE TABLE wordkiln_doctor (probe INTEGER)"))


def _check_store(settings: Settings) -> Outcome:
    """Put, list, get and delete a small file, as the service does."""
    content = secrets.token_bytes(16)
    parent = None if settings.store_url else _nearest_existing(settings.data_dir)
    with tempfile.TemporaryDirectory(prefix=".wordkiln-doctor-", dir=parent) as folder:
        store = open_store(settings.model_copy(update={"data_dir": Path(folder)}))
        store.check_access()
        sha256 = hashlib.sha256(content).hexdigest()
        (probe := Path(folder, "probe")).write_bytes(content)
        store.put_file(file_key(sha256), probe)
        try:
            store.fetch_verified(sha256, "the test file", Path(folder))
        finally:
            store.delete(file_key(sha256))
        if store.has_file(file_key(sha256)):
            return "failed", "A deleted file is still there. Check the key's rights."
    return "ok", f"{settings.store_url or settings.data_dir} keeps, returns and deletes a file."


def _check_cache() -> Outcome:
    remedy = "Each start compiles kernels again. Set WORDKILN_CACHE_DIR to a writable folder."
    if (folder := cache_folder()) is None:
        return "warning", f"This user has no home folder. {remedy}"
    try:
        _try_writing(_nearest_existing(folder))
    except OSError as error:
        return "warning", f"{folder} cannot be written ({error.strerror}). {remedy}"
    kernels = sum(1 for _ in folder.glob(f"*{SUFFIX}"))
    return "ok", f"{folder} is writable, and holds {kernels:,} compiled kernels."


def _check_disk(settings: Settings) -> Outcome:
    folder = _nearest_existing(settings.data_dir)
    free = shutil.disk_usage(folder).free
    room = f"{settings.data_dir} has {free / GIB:,.1f} GiB free."
    if free < GIB:
        remedy = "Free some, for example with `wordkiln prune`, or move WORDKILN_DATA_DIR."
        return "failed" if is_full(folder) else "warning", f"{room} {remedy}"
    _try_writing(folder)
    if (kind := _file_system(folder)) in _NETWORK_FILE_SYSTEMS:
        return "warning", (
            f"{room} It is on {kind}, where locks may not hold. Move WORDKILN_DATA_DIR to a local "
            "disk."
        )
    return "ok", room


def _check_cpu() -> Outcome:
    features = get_host_cpu_features()
    present = [name for name in _INSTRUCTIONS if features.get(name)]
    found = ", ".join([platform.machine(), f"{available_cores()} cores", *present]) + "."
    if chosen := [name for name in ("NUMBA_CPU_NAME", "NUMBA_CPU_FEATURES") if name in os.environ]:
        return "warning", f"{found} Unset {' and '.join(chosen)} to compile for this CPU."
    if platform.machine() == "x86_64" and not {"avx2", "fma"} <= set(present):
        return "warning", (
            f"{found} Without AVX2 and FMA, kernels are much slower. In a virtual machine, pass "
            "the host's CPU type through."
        )
    return "ok", found


def _nearest_existing(path: Path) -> Path:
    path = path.absolute()
    return next(folder for folder in (path, *path.parents) if folder.exists())


def _try_writing(folder: Path) -> None:
    with tempfile.TemporaryFile(dir=folder, buffering=0) as file:
        file.write(bytes(2**16))


def _file_system(folder: Path) -> str:
    mounts = {Path(disk.mountpoint): disk.fstype for disk in psutil.disk_partitions(all=True)}
    folder = folder.resolve()
    return next((mounts[path] for path in (folder, *folder.parents) if path in mounts), "")
