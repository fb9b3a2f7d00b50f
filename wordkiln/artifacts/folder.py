"""Writing and reading a version: a folder of `.npy` arrays and their manifest."""

import hashlib
import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import numpy as np

from wordkiln.arrays import Arrays
from wordkiln.artifacts.manifest import FORMAT_VERSION, FileDigest, Manifest
from wordkiln.errors import DamagedVersion, Unavailable
from wordkiln.npy import load_npy

MANIFEST = "manifest.json"


@dataclass(frozen=True)
class StoredVersion:
    """A version's manifest and its arrays, mapped read-only. `name` is what errors call it."""

    name: str
    folder: Path
    manifest: Manifest
    arrays: Arrays


class _Hashing:
    """Hashes what it writes. Given the file itself, NumPy would hide why a write had failed."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self.sha256 = hashlib.sha256()

    def write(self, block: bytes, /) -> None:
        self.sha256.update(block)
        self._file.write(block)


def write_version(folder: Path, manifest: Manifest, arrays: Arrays) -> Manifest:
    """Fill an empty folder, flush its files to disk, and return the manifest with checksums."""
    files = {}
    for name, array in arrays.items():
        path = folder / f"{name}.npy"
        with path.open("xb") as file:
            hashing = _Hashing(file)
            np.save(hashing, array, allow_pickle=False)
            file.flush()
            os.fsync(file.fileno())
            files[path.name] = FileDigest(sha256=hashing.sha256.hexdigest(), bytes=file.tell())
    manifest = manifest.model_copy(update={"files": files})
    with (folder / MANIFEST).open("x", encoding="utf-8") as text:
        text.write(manifest.model_dump_json(indent=1))
        text.flush()
        os.fsync(text.fileno())
    return manifest


def open_version(folder: Path, name: str) -> StoredVersion:
    """Map a version into memory. Sizes are checked here; `verify_version` checks the content."""
    try:
        manifest = _read_manifest(folder, name)
        arrays = {}
        for file, expected in manifest.files.items():
            path = folder / file
            if path.stat().st_size != expected.bytes:
                raise ValueError(f"{file} is not {expected.bytes} bytes long")
            arrays[path.stem] = load_npy(path)
    except (OSError, ValueError) as error:
        raise _damaged(name, str(error)) from error
    return StoredVersion(name, folder, manifest, arrays)


def verify_version(version: StoredVersion) -> None:
    """Refuse a version unless every file has the checksum in its manifest."""
    for file, expected in version.manifest.files.items():
        if digest(version.folder / file) != expected:
            raise _damaged(version.name, f"{file} does not match its checksum")


def digest(path: Path) -> FileDigest:
    with path.open("rb") as file:
        sha256 = hashlib.file_digest(file, "sha256").hexdigest()
    return FileDigest(sha256=sha256, bytes=path.stat().st_size)


def _read_manifest(folder: Path, name: str) -> Manifest:
    fields = json.loads((folder / MANIFEST).read_bytes())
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
