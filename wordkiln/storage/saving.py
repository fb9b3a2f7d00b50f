"""Atomic writes to a path that the user chose: it gets the whole result, or is unchanged."""

import os
import shutil
import stat
import sys
import uuid
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

from wordkiln.errors import DiskFull, InvalidInput, NotFound, OutOfResources, Unavailable
from wordkiln.runtime.locks import locked_if_possible
from wordkiln.runtime.paths import PathLike
from wordkiln.runtime.resources import translate_disk_full
from wordkiln.storage.data_folder import is_in_store
from wordkiln.storage.folder import MANIFEST, open_version
from wordkiln.storage.recognition import is_export
from wordkiln.storage.scratch import flush


def save_file(target: PathLike, name: str, blocks: Iterator[bytes]) -> Path:
    """Write an export at `target`, or under `name` if that is a folder. Returns its path."""
    path = Path(target).expanduser()
    folder = path if os.fspath(target).endswith(("/", os.sep)) else path.parent
    if not folder.is_dir():
        raise NotFound(f"There is no folder {folder}; make it first.")
    path = path / name if path.is_dir() else path
    with _naming_a_full_disk(path):
        _write_whole(path, blocks)
    return path


@contextmanager
def new_version_folder(target: PathLike) -> Iterator[Path]:
    """Yield an empty folder to fill with a version, which then replaces `target`.

    `target` may be absent, empty, or an earlier version. Processes that mapped that one keep it.
    """
    path = Path(target).expanduser().resolve()
    _refuse_the_store(path, "folder")
    with reading_lock(path):
        _require_replaceable(path)
        mode = 0o700 if path.exists() else 0o777
    partial = _beside(path)
    try:
        with _naming_a_full_disk(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            partial.mkdir(mode)
            yield partial
            flush(partial)
            with _lock_parent(path, shared=False):
                _take_place(partial, path)
            flush(path.parent)
    finally:
        _remove(partial)


def reading_lock(folder: Path) -> AbstractContextManager[None]:
    """Return a lock that keeps `save` from replacing a folder, in any process."""
    return _lock_parent(folder.resolve(), shared=True)


def _lock_parent(folder: Path, shared: bool) -> AbstractContextManager[None]:
    """Lock the folder's parent, since the folder itself is absent for a moment while it is swapped.

    The parent is the user's. It may be unreadable, or locked by another program, as by flock(1).
    Wordkiln holds the lock for milliseconds, so after a wait the work goes on without it.
    """
    return locked_if_possible(folder.parent, shared=shared)


def _refuse_the_store(path: Path, param: str) -> None:
    if is_in_store(path):
        raise InvalidInput(
            f"{path} belongs to a published version, which never changes. Choose a place outside "
            "the data folder; `push` publishes a new version.",
            param=param,
        )


def _require_replaceable(path: Path) -> bool:
    """Return whether the path holds a version to replace. Refuse any other content."""
    if not path.exists():
        return False
    if path.samefile(os.curdir):
        raise InvalidInput(
            f"{path} is the working folder, and saving replaces the folder that it is given. "
            "Choose a new or empty folder, such as one inside this.",
            param="folder",
        )
    if path.is_dir() and not any(path.iterdir()):
        return False
    try:
        own = {MANIFEST, *open_version(path, str(path)).manifest.files}
    except OutOfResources:
        raise
    except Unavailable:
        own = set()
    if not own or any(entry.name not in own for entry in path.iterdir()):
        raise InvalidInput(
            f"{path} holds something other than one saved model. Choose a new or empty folder.",
            param="folder",
        )
    return True


def _take_place(new: Path, path: Path) -> None:
    """Swap the folders with two renames. A kill between them leaves both versions whole."""
    holds_version = _require_replaceable(path)
    if holds_version:
        for file in new.iterdir():
            earlier = path / file.name
            _copy_rights(earlier if earlier.exists() else path / MANIFEST, file)
    if path.exists():
        _copy_rights(path, new)
    if not holds_version:
        if path.exists():  # Windows replaces no folder, though it be empty.
            path.rmdir()
        new.rename(path)
        return
    old = path.rename(_beside(path))
    try:
        new.rename(path)
    except BaseException:
        old.rename(path)
        raise
    old.rename(new)  # The caller removes it, once the lock is released.


def _copy_rights(old: Path, new: Path) -> None:
    """Give `new` the mode of what it replaces, and its group and owner where that is allowed."""
    status = old.stat()
    if sys.platform != "win32":
        with suppress(OSError):
            os.chown(new, -1, status.st_gid)
            os.chown(new, status.st_uid, -1)
    with suppress(PermissionError):  # Some file systems have no modes.
        new.chmod(stat.S_IMODE(status.st_mode))


def _remove(folder: Path) -> None:
    with suppress(OSError):
        folder.chmod(0o700)  # It may have been read-only.
    shutil.rmtree(folder, ignore_errors=True)


def _beside(path: Path) -> Path:
    return path.with_name(f".{uuid.uuid4().hex}.partial")


def _naming_a_full_disk(path: Path) -> AbstractContextManager[None]:
    return translate_disk_full(path.parent, DiskFull(str(path), "or choose another disk"))


def _write_whole(path: Path, blocks: Iterator[bytes]) -> None:
    if path.exists() and not path.is_file():  # A pipe or a device must not be replaced.
        with path.open("wb") as file:
            file.writelines(blocks)
        return
    path = path.resolve()
    _refuse_the_store(path, "destination")
    if path.exists() and path.stat().st_size and not is_export(path):
        raise InvalidInput(
            f"{path} holds something other than an earlier export. Choose another path, or delete "
            "the file first.",
            param="destination",
        )
    partial = _beside(path)
    try:
        partial.touch(0o600 if path.exists() else 0o666)
        with partial.open("wb") as file:
            file.writelines(blocks)
        if path.exists():
            _copy_rights(path, partial)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
