"""Writing and reading a version: a folder of `.npy` arrays and their manifest."""

import codecs
import hashlib
import io
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self
from weakref import WeakValueDictionary

import numpy as np
import orjson
from xxhash import xxh3_128

from wordkiln.errors import DamagedVersion, Misconfigured, Unavailable
from wordkiln.jit.arrays import Array, Arrays, Bytes
from wordkiln.runtime.resources import translate_resource_errors
from wordkiln.storage.manifest import (
    FORMAT_VERSION,
    MIN_SHARED_BYTES,
    ArrayDigest,
    FileDigest,
    Manifest,
)
from wordkiln.storage.mapping import map_file
from wordkiln.storage.npy import parse_npy

MANIFEST = "manifest.json"

# A block stays in the cache while it is hashed twice and written.
_BLOCK_BYTES = 1 << 20

# The mapped files that passed their checksum, by SHA-256, device, inode and modification time.
_verified: WeakValueDictionary[tuple[str, int, int, int], Bytes] = WeakValueDictionary()


@dataclass(frozen=True)
class StoredVersion:
    """A version's manifest and its read-only arrays. `name` is used in error messages."""

    name: str
    folder: Path | None
    """The folder that the arrays are mapped from, or None if they are only in memory."""
    manifest: Manifest
    arrays: Arrays
    shares: tuple["StoredVersion", ...] = ()
    """For a version in memory: one in a folder, which has many of the very same arrays."""

    def sharing(self, other: "StoredVersion") -> Self:
        return replace(self, shares=(other,) if other.folder else other.shares)

    @classmethod
    def in_memory(cls, name: str, manifest: Manifest, arrays: Arrays) -> Self:
        """Wrap arrays as read-only, like memory-mapped ones, so that kernels compile only once."""
        views = {key: np.asarray(array, order="C").view() for key, array in arrays.items()}
        for view in views.values():
            view.flags.writeable = False
        return cls(name, None, manifest, views)

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle holds the arrays themselves, since the folder may be gone when it is read."""
        return self.in_memory, (self.name, self.manifest, dict(self.arrays))


def write_version(
    folder: Path,
    manifest: Manifest,
    arrays: Arrays,
    threads: int = 1,
    shares: Sequence[StoredVersion] = (),
) -> Manifest:
    """Fill an empty folder, flush its files to disk, and return the manifest with checksums.

    An array that is the very memory of one in `shares` becomes a hard link to that one's file.
    """
    stored = {
        _memory(version.arrays[file.removesuffix(".npy")]): (version.folder / file, digest)
        for version in shares
        if version.folder
        for file, digest in version.manifest.files.items()
    }

    def write(name: str) -> ArrayDigest:
        path, earlier = folder / name, stored.pop(_memory(array := arrays[name[:-4]]), None)
        return earlier[1] if earlier and _link(*earlier, path) else _write_array(path, array)

    names = [f"{name}.npy" for name in arrays]
    with ThreadPoolExecutor(threads) as pool:
        files = dict(zip(names, (pool.map if threads > 1 else map)(write, names), strict=True))
    manifest = manifest.model_copy(update={"files": files})
    with (folder / MANIFEST).open("x", encoding="utf-8") as text:
        text.write(manifest.model_dump_json(indent=1))
        text.flush()
        os.fsync(text.fileno())
    return manifest


def _memory(array: Array) -> tuple[Any, ...]:
    return array.ctypes.data, array.shape, array.strides, array.dtype


def _link(source: Path, digest: ArrayDigest, path: Path) -> bool:
    """Link a file, unless it is gone, has changed, or is on another disk."""
    with suppress(OSError):
        path.hardlink_to(source)
        if digest.xxh3 and (_is_verified(path, digest) or matches_checksum(path, digest)):
            return True
        path.unlink()
    return False


def _is_verified(path: Path, digest: ArrayDigest) -> bool:
    return _identity(path.stat(), digest) in _verified


def _identity(status: os.stat_result, digest: ArrayDigest) -> tuple[str, int, int, int]:
    return digest.sha256, status.st_dev, status.st_ino, status.st_mtime_ns


def _write_array(path: Path, array: Array) -> ArrayDigest:
    """Write an array in `.npy` format. `np.save` would copy it, or hide why a write failed."""
    array, header = np.asarray(array, order="C"), io.BytesIO()
    np.lib.format.write_array_header_1_0(header, np.lib.format.header_data_from_array_1_0(array))
    content = array.reshape(-1).view(np.uint8).data
    blocks = (content[at : at + _BLOCK_BYTES] for at in range(0, len(content), _BLOCK_BYTES))
    sha256, xxh3 = hashlib.sha256(), xxh3_128()
    with path.open("xb") as file:
        for block in (header.getbuffer(), *blocks):
            sha256.update(block)
            xxh3.update(block)
            file.write(block)
        file.flush()
        os.fsync(file.fileno())
        return ArrayDigest(sha256=sha256.hexdigest(), xxh3=xxh3.hexdigest(), bytes=file.tell())


def open_version(folder: Path, name: str) -> StoredVersion:
    """Map a version into memory. Sizes are checked here; `verify_version` checks the content."""
    return map_version(folder, name)[0]


def map_version(folder: Path, name: str) -> tuple[StoredVersion, dict[str, Bytes]]:
    """Return the version and the mapped bytes of each file, which back its arrays."""
    return _map_version(folder, name, lambda path, _: map_file(path))


def open_verified_version(folder: Path, name: str) -> StoredVersion:
    """Map a version, and check each file's fastest checksum.

    A hard link to a file that this process has verified, and still maps, reuses that mapping.
    """
    return _map_version(folder, name, _map_verified)[0]


def _map_verified(path: Path, expected: ArrayDigest) -> Bytes:
    status = path.stat()
    identity = _identity(status, expected)
    if status.st_nlink > 1 and (content := _verified.get(identity)) is not None:
        return content
    content = map_file(path)
    if len(content) != expected.bytes:
        return content  # The caller reports the size.
    if not matches_checksum(path, expected):
        raise ValueError(f"{path.name} does not match its checksum")
    if expected.bytes < MIN_SHARED_BYTES:
        return content
    return _verified.setdefault(identity, content)


def _map_version(
    folder: Path, name: str, read: Callable[[Path, ArrayDigest], Bytes]
) -> tuple[StoredVersion, dict[str, Bytes]]:
    with translate_open_errors(name):
        manifest = read_manifest(folder, name)
        contents, arrays = {}, {}
        for file, expected in manifest.files.items():
            contents[file] = read(folder / file, expected)
            if len(contents[file]) != expected.bytes:
                raise ValueError(f"{file} is not {expected.bytes} bytes long")
            arrays[file.removesuffix(".npy")] = parse_npy(contents[file])
    return StoredVersion(name, folder, manifest, arrays), contents


@contextmanager
def translate_open_errors(name: str) -> Iterator[None]:
    """Raise Misconfigured, OutOfResources or DamagedVersion for a failure to open a version."""
    try:
        with translate_resource_errors(name):
            yield
    except PermissionError as error:
        raise Misconfigured(
            f"{name} cannot be read: {error}. Run as the account that owns it."
        ) from error
    except (OSError, ValueError, KeyError) as error:
        raise _damaged(name, str(error)) from error


def verify_version(version: StoredVersion) -> None:
    """Check every file against all of the manifest's checksums."""
    assert version.folder
    for file, expected in version.manifest.files.items():
        for kind, checksum in (xxh3_128, expected.xxh3), (hashlib.sha256, expected.sha256):
            with translate_open_errors(version.name):
                if checksum is not None and _checksum(version.folder / file, kind) != checksum:
                    raise _damaged(version.name, f"{file} does not match its checksum")


def verify_contents(version: StoredVersion, contents: dict[str, Bytes]) -> None:
    """Check the fastest checksum of the bytes from `map_version`, without reading the folder."""
    for file, expected in version.manifest.files.items():
        kind: Any = xxh3_128 if expected.xxh3 else hashlib.sha256
        checksum = kind()
        checksum.update(contents[file].data)
        if checksum.hexdigest() != (expected.xxh3 or expected.sha256):
            raise _damaged(version.name, f"{file} does not match its checksum")


def matches_checksum(path: Path, expected: ArrayDigest) -> bool:
    """Return whether a file matches its fastest checksum."""
    kind = xxh3_128 if expected.xxh3 else hashlib.sha256
    return _checksum(path, kind) == (expected.xxh3 or expected.sha256)


def digest(path: Path) -> FileDigest:
    return FileDigest(sha256=_checksum(path, hashlib.sha256), bytes=path.stat().st_size)


def _checksum(path: Path, kind: Any) -> str:
    with path.open("rb") as file:
        return str(hashlib.file_digest(file, kind).hexdigest())


def read_manifest(folder: Path, name: str) -> Manifest:
    fields = orjson.loads((folder / MANIFEST).read_bytes().removeprefix(codecs.BOM_UTF8))
    match fields:
        case {"format_version": int(found)} if found > FORMAT_VERSION:
            raise Unavailable(
                f"{name} is stored in format {found}, and this Wordkiln reads up to format "
                f"{FORMAT_VERSION}. Upgrade Wordkiln.",
                code="newer_format",
            )
    return Manifest.model_validate(fields)


def _damaged(name: str, cause: str) -> DamagedVersion:
    return DamagedVersion(f"{name} is damaged: {cause}. Restore it from a backup, or retrain.")
