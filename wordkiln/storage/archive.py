"""A whole version as one uncompressed tar archive, in which it travels between machines."""

import hashlib
import io
import shutil
import tarfile
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

import numpy as np
from numpy.lib import format as npy
from xxhash import xxh3_128

from wordkiln.errors import InvalidInput
from wordkiln.jit.arrays import Array
from wordkiln.storage.folder import MANIFEST, StoredVersion
from wordkiln.storage.manifest import ArrayDigest

MAX_FILES = 1000
MAX_MANIFEST_BYTES = 2**26
_BLOCK_BYTES = 2**20


def write_version_tar(version: StoredVersion) -> Iterator[bytes]:
    """Yield the archive. The manifest is last, as a version in memory has no checksums yet."""
    files = {}
    for name, array in version.arrays.items():
        header = _npy_header(array)
        size, sha256, xxh3 = len(header) + array.nbytes, hashlib.sha256(), xxh3_128()
        yield _tar_header(f"{name}.npy", size)
        for block in _blocks(header, array):
            sha256.update(block)
            xxh3.update(block)
            yield block
        yield _padding(size)
        files[f"{name}.npy"] = ArrayDigest(
            sha256=sha256.hexdigest(), xxh3=xxh3.hexdigest(), bytes=size
        )
    manifest = version.manifest.model_copy(update={"files": files}).model_dump_json(indent=1)
    content = manifest.encode()
    yield _tar_header(MANIFEST, len(content)) + content + _padding(len(content))
    yield bytes(2 * tarfile.BLOCKSIZE)


def holds_version(path: Path) -> bool:
    try:
        with tarfile.open(path, "r:") as archive:
            return any(PurePosixPath(entry.name).name == MANIFEST for entry in archive)
    except tarfile.TarError:
        return False


def unpack_version(path: Path, folder: Path) -> None:
    """Copy the archive's plain files into an empty folder, by the last part of their names."""
    try:
        with tarfile.open(path, "r:") as archive:
            for number, entry in enumerate(entry for entry in archive if not entry.isdir()):
                target = folder / _checked_name(entry, number)
                with archive.extractfile(entry) as packed, target.open("xb") as file:  # type: ignore[union-attr]
                    shutil.copyfileobj(packed, file)
    except (tarfile.TarError, FileExistsError) as error:
        raise InvalidInput(
            f"it is not one whole version in an uncompressed tar archive ({error}). Export the "
            "model again, in the wordkiln format."
        ) from error


def _checked_name(entry: tarfile.TarInfo, number: int) -> str:
    name = PurePosixPath(entry.name).name
    if (
        not entry.isreg()
        or entry.issparse()
        or name in ("", "..")
        or len(name.encode(errors="replace")) > 200
    ):
        raise tarfile.TarError(f"{entry.name[:100]!r} is not a plain file")
    if number >= MAX_FILES or (name == MANIFEST and entry.size > MAX_MANIFEST_BYTES):
        raise tarfile.TarError(f"it has over {MAX_FILES:,} files, or a manifest of over 64 MB")
    return name


def _npy_header(array: Array) -> bytes:
    header = io.BytesIO()
    fields = npy.header_data_from_array_1_0(array) | {"fortran_order": False}
    npy.write_array_header_1_0(header, fields)
    return header.getvalue()


def _blocks(header: bytes, array: Array) -> Iterator[bytes]:
    yield header
    data = np.ascontiguousarray(array).reshape(-1).view(np.uint8)
    for start in range(0, len(data), _BLOCK_BYTES):
        yield data[start : start + _BLOCK_BYTES].tobytes()


def _tar_header(name: str, size: int) -> bytes:
    entry = tarfile.TarInfo(name)
    entry.size = size
    return entry.tobuf()


def _padding(size: int) -> bytes:
    return bytes(-size % tarfile.BLOCKSIZE)
