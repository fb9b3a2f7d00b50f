"""The store keeps the large bytes that never change: uploads, versions and checkpoints.

A key is `files/<sha256>`, which names one file, or `versions/...` or `checkpoints/...`, which name
a folder with a manifest. Keys are made here and by the queue, never from a name that a user chose
freely, so none can lead outside the store.
"""

import shutil
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from pathlib import Path

from wordkiln.errors import Unavailable
from wordkiln.storage.data_folder import make_private, prepare_data_folder
from wordkiln.storage.folder import StoredVersion, digest, open_version, verify_version
from wordkiln.storage.scratch import Scratch, flush


def file_key(sha256: str) -> str:
    return f"files/{sha256}"


def verify_file(path: Path, sha256: str, name: str) -> None:
    if not path.exists() or digest(path).sha256 != sha256:
        raise Unavailable(
            f"The stored copy of {name!r} is missing or damaged. Upload it again.",
            code="damaged_file",
        )


class Store(ABC):
    """Each method raises Outage if the store cannot be reached, and Misconfigured if it refuses.

    None may be called inside a database transaction, where a slow store would block other writers.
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

    @abstractmethod
    def put_file(self, key: str, path: Path) -> None:
        """Keep a file from a scratch folder, durably and whole or not at all. It stays there."""

    @abstractmethod
    def put_version(self, key: str, folder: Path) -> None:
        """Keep a folder that `write_version` filled in a scratch folder. It is moved."""

    @abstractmethod
    def has_file(self, key: str) -> bool: ...

    @abstractmethod
    def fetch_file(self, key: str, scratch: Path) -> Path:
        """Where a file is on local disk; in `scratch` if need be. Absent if the store lacks it."""

    @abstractmethod
    def fetch_version(self, key: str, *, cached: bool = True) -> Path:
        """Where a version is on local disk, unchecked. To use it, call `open_verified`."""

    @abstractmethod
    def delete(self, key: str) -> None:
        """Remove a file or a folder, if it is there. Processes that have it mapped keep it."""

    def fetch_verified(self, sha256: str, name: str, scratch: Path) -> Path:
        """An uploaded file, on local disk and checked. `name` is what errors call it."""
        path = self.fetch_file(file_key(sha256), scratch)
        verify_file(path, sha256, name)
        return path

    def open_verified(self, key: str, name: str, *, cached: bool = True) -> StoredVersion:
        """Everyday use needs only the quick check. Passing over the cache asks for the full one."""
        version = open_version(self.fetch_version(key, cached=cached), name)
        verify_version(version, quick=cached)
        return version


class FolderStore(Store):
    """Keys are paths in the data folder."""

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

    def put_version(self, key: str, folder: Path) -> None:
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
