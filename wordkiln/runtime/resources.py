"""The cores, memory and disk that this process may really use, container limits included."""

import errno
import math
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psutil

from wordkiln.errors import DiskFull, OutOfResources

_DISK_FULL_ERRORS = {errno.ENOSPC, errno.EDQUOT, errno.EFBIG}
_REMEDY_BY_SHORTAGE = {
    errno.EMFILE: "this process may open no more files. Raise `ulimit -n`",
    errno.ENFILE: "the system may open no more files. Raise fs.file-max",
    errno.ENOMEM: "memory, or the number of its mappings, ran out. Keep fewer models loaded "
    "(on a server, lower WORDKILN_MEMORY_BUDGET_BYTES), or add memory or raise vm.max_map_count",
}
_CGROUP = Path("/sys/fs/cgroup")


def available_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    match _cgroup_numbers("cpu.max") or _cgroup_numbers(
        "cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"
    ):
        case [quota, period]:
            return min(cores or 1, math.ceil(quota / period))
    return cores or 1


def available_memory() -> int:
    """Return the bytes that could be allocated now without swapping or being killed."""
    process = psutil.Process()
    usage = process.memory_info()
    limits = _cgroup_numbers("memory.max") + _cgroup_numbers("memory/memory.limit_in_bytes")
    headroom = [psutil.virtual_memory().available, *(limit - usage.rss for limit in limits)]
    if hasattr(process, "rlimit"):
        address_space, _ = process.rlimit(psutil.RLIMIT_AS)
        if address_space != psutil.RLIM_INFINITY:
            headroom.append(address_space - usage.vms)
    return max(0, min(headroom))


def is_full(folder: Path) -> bool:
    """Return whether less than 1 MiB is free. That much is left for the database."""
    return shutil.disk_usage(folder).free < 2**20


@contextmanager
def translate_disk_full(folder: Path, full: DiskFull | None = None) -> Iterator[None]:
    """Raise DiskFull, or the given `full`, for a write that fails for lack of space in `folder`."""
    try:
        yield
    except OSError as error:
        # NumPy reports a short write with no error number.
        if error.errno in _DISK_FULL_ERRORS or (error.errno is None and is_full(folder)):
            raise full or DiskFull() from error
        raise


@contextmanager
def translate_resource_errors(name: str) -> Iterator[None]:
    """Raise OutOfResources if file descriptors or memory run out while `name` is opened."""
    try:
        yield
    except (OSError, MemoryError) as error:
        number = error.errno if isinstance(error, OSError) else errno.ENOMEM
        if remedy := _REMEDY_BY_SHORTAGE.get(number or 0):
            raise OutOfResources(f"{name} cannot be opened now: {remedy}.") from error
        raise


def _cgroup_numbers(*names: str) -> list[int]:
    """Return the numbers in cgroup files, or [] if a file is absent or sets no limit."""
    paths = [_CGROUP / name for name in names]
    fields = [field for path in paths if path.exists() for field in path.read_text().split()]
    return [int(field) for field in fields] if all(map(str.isdigit, fields)) else []
