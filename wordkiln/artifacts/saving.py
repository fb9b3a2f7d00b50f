"""Writing to a place that a user chose, which then holds the whole result or what it held."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from wordkiln.artifacts.folder import MANIFEST, open_version
from wordkiln.artifacts.scratch import flush
from wordkiln.errors import InvalidInput, NotFound, Unavailable
from wordkiln.files import PathLike


def save_file(target: PathLike, name: str, blocks: Iterator[bytes]) -> Path:
    """Write a file at `target`, or under `name` if that is a folder. Returns its path."""
    path = Path(target).expanduser()
    folder = path if os.fspath(target).endswith(os.sep) else path.parent
    if not folder.is_dir():
        raise NotFound(f"There is no folder {folder}; make it first.")
    path = path / name if path.is_dir() else path
    _write_whole(path, blocks)
    return path


@contextmanager
def new_version_folder(target: PathLike) -> Iterator[Path]:
    """An empty folder to fill with a version, which then takes the place of `target`.

    `target` may be absent, empty, or an earlier version. Processes that mapped that one keep it.
    """
    path = Path(target).expanduser().resolve()
    _require_replaceable(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = _beside(path)
    partial.mkdir()
    try:
        yield partial
        flush(partial)
        if _require_replaceable(path):
            _swap(partial, path)
        else:
            partial.replace(path)
        flush(path.parent)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def _require_replaceable(path: Path) -> bool:
    """Whether there is a version to replace."""
    if not path.exists() or (path.is_dir() and not any(path.iterdir())):
        return False
    try:
        own = {MANIFEST, *open_version(path, str(path)).manifest.files}
    except Unavailable:
        own = set()
    if not own or any(entry.name not in own for entry in path.iterdir()):
        raise InvalidInput(
            f"{path} holds something other than one saved model. Choose a new or empty folder.",
            param="folder",
        )
    return True


def _swap(new: Path, path: Path) -> None:
    """No rename replaces a full folder. A kill between these two leaves both versions whole."""
    old = path.rename(_beside(path))
    try:
        new.rename(path)
    except BaseException:
        old.rename(path)
        raise
    shutil.rmtree(old)


def _beside(path: Path) -> Path:
    return path.with_name(f".{uuid.uuid4().hex}.partial")


def _write_whole(path: Path, blocks: Iterator[bytes]) -> None:
    if path.exists() and not path.is_file():  # A pipe or a device must not be replaced.
        with path.open("wb") as file:
            file.writelines(blocks)
        return
    path = path.resolve()
    partial = _beside(path)
    try:
        with partial.open("wb") as file:
            file.writelines(blocks)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
