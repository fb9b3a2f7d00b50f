"""The store keeps the large bytes that never change: uploads, versions and checkpoints.

A key is `files/<sha256>`, which names one file, or `versions/...` or `checkpoints/...`, which name
a folder with a manifest. Keys are made here and by the queue, never from a name that a user chose
freely, so none can lead outside the store.

A large file that several versions have is stored once. A local folder uses hard links. A bucket has
none, so there the file is an object under `shared/`, and the database records the links to it.
"""

import shutil
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from wordkiln.errors import Unavailable
from wordkiln.runtime.locks import locked_if_possible
from wordkiln.storage.data_folder import make_private, prepare_data_folder
from wordkiln.storage.folder import (
    StoredVersion,
    digest,
    open_verified_version,
    open_version,
    verify_version,
)
from wordkiln.storage.hard_links import link_duplicates
from wordkiln.storage.manifest import Manifest
from wordkiln.storage.scratch import Scratch, flush

SHARED = "shared/"

Links = Mapping[str, str]
"""The keys of the shared objects that hold a folder's large files, by file name."""


def file_key(sha256: str) -> str:
    return f"files/{sha256}"


def shared_key(sha256: str, folder_key: str) -> str:
    """Return a new shared object's key. It names the first folder to link it, so it is unique."""
    return f"{SHARED}{sha256}-{Path(folder_key).name}"


def shared_sha256(key: str) -> str:
    return key.removeprefix(SHARED).partition("-")[0]


def verify_file(path: Path, sha256: str, name: str) -> None:
    if not path.exists() or digest(path).sha256 != sha256:
        raise Unavailable(
            f"The stored copy of {name!r} is missing or damaged. Upload it again.",
            code="damaged_file",
        )


class Store(ABC):
    """The interface of a store.

    Methods raise Outage if the store cannot be reached, and Misconfigured if it denies access.

    Never call a method inside a database transaction, where a slow store would block other writers.
    """

    def __init__(self, data_dir: Path) -> None:
        prepare_data_folder(data_dir)
        self.scratch = Scratch(data_dir / "tmp")

    def check_access(self) -> None:  # noqa: B027
        """Make one quick call, to learn whether the settings work."""

    def drop_copy(self, key: str) -> None:  # noqa: B027
        """Remove this machine's copy of a folder, if the store keeps copies."""

    def drop_stale_copies(self, existing: Callable[[], Iterable[str]]) -> None:  # noqa: B027
        """Remove this machine's copies of all folders but those whose keys `existing` returns."""

    def files_to_link(self, manifest: Manifest) -> dict[str, str]:
        """Return the SHA-256, by name, of each file that this store keeps as a shared object."""
        return {}

    def links(self, key: str) -> Links:
        """Return the links that a folder was stored with."""
        return {}

    @abstractmethod
    def put_file(self, key: str, path: Path) -> None:
        """Store a copy of a file from a scratch folder, durably and atomically."""

    @abstractmethod
    def put_version(self, key: str, folder: Path, links: Links | None = None) -> None:
        """Move into the store a scratch folder that `write_version` filled.

        `links` has a key for each of `files_to_link`. Without it, a bucket shares nothing.
        """

    @abstractmethod
    def has_file(self, key: str) -> bool: ...

    @abstractmethod
    def fetch_file(self, key: str, scratch: Path) -> Path:
        """Return a file's local path, downloading it to `scratch` if needed.

        The path does not exist if the store lacks the file.
        """

    @abstractmethod
    def fetch_version(self, key: str, *, cached: bool = True) -> Path:
        """Return a version's local folder without verifying it. `open_verified` does both."""

    @abstractmethod
    def delete(self, key: str) -> None:
        """Remove a file or a folder, if it is there. Processes that have it mapped keep it."""

    def fetch_verified(self, sha256: str, name: str, scratch: Path) -> Path:
        """Return an upload's verified local path. `name` is used in error messages."""
        path = self.fetch_file(file_key(sha256), scratch)
        verify_file(path, sha256, name)
        return path

    def open_verified(self, key: str, name: str, *, cached: bool = True) -> StoredVersion:
        """Open a version after the quick checksum, or after all checksums if not `cached`."""
        folder = self.fetch_version(key, cached=cached)
        if cached:
            return open_verified_version(folder, name)
        version = open_version(folder, name)
        verify_version(version)
        return version


class FolderStore(Store):
    """A store in the local data folder, where keys are relative paths."""

    def __init__(self, data_dir: Path) -> None:
        super().__init__(data_dir)
        self._root = data_dir
        for kind in ("files", "versions", "checkpoints"):
            (data_dir / kind).mkdir(0o700, exist_ok=True)
        flush(data_dir)

    def put_file(self, key: str, path: Path) -> None:
        flush(path)
        # Replacing what is there means that uploading a file again repairs a damaged copy.
        link = path.with_name(f"{path.name}.link")
        link.unlink(missing_ok=True)
        link.hardlink_to(path)
        self._move_in(link, key)

    def put_version(self, key: str, folder: Path, links: Links | None = None) -> None:
        siblings = (self._root / key).parent
        # The lock only keeps two versions that are published at once from missing each other's
        # files. A trainer that is paused while it holds the lock must not stop the others.
        with locked_if_possible(siblings):
            link_duplicates(folder, siblings)
            for path in [*folder.iterdir(), folder]:
                flush(path)
            self._move_in(folder, key)

    def has_file(self, key: str) -> bool:
        return (self._root / key).is_file()

    def fetch_file(self, key: str, scratch: Path) -> Path:
        return self._root / key

    def fetch_version(self, key: str, *, cached: bool = True) -> Path:
        return self._root / key

    def delete(self, key: str) -> None:
        path = self._root / key
        if path.is_dir():
            shutil.rmtree(path, ignore_errors=True)
        else:
            path.unlink(missing_ok=True)

    def _move_in(self, path: Path, key: str) -> None:
        make_private(path)
        flush(path.replace(self._root / key).parent)
