"""Reading the files of an encoder's folder, which is not trusted."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path, PurePosixPath
from typing import Any

import orjson

from wordkiln.encoders.pretrained.libraries import explaining
from wordkiln.errors import InvalidInput

_MAX_TEXT_BYTES = 2**27


class Folder:
    """A folder whose files are named by relative paths. No name or link leads out of it.

    `fetch` downloads the named file if it exists, where the folder mirrors a repository.
    """

    def __init__(self, root: Path, fetch: Callable[[str], object] | None = None) -> None:
        self.root = root.resolve()
        self.found: set[str] = set()
        """The names of the files that were looked for and exist."""
        self._fetch = fetch
        # A snapshot in Hugging Face's cache holds only links to the cache's blobs.
        cached = (
            self.root.parent.name == "snapshots" and self.root.parents[1].name[:8] == "models--"
        )
        blobs = [self.root.parents[1] / "blobs", self.root.parents[2] / "blobs"] if cached else []
        self._allowed = [self.root, *blobs]

    def find(self, *names: str) -> str | None:
        """Return the first of the names that is a file."""
        for name in names:
            relative = PurePosixPath(name)
            if relative.is_absolute() or ".." in relative.parts or "\\" in name:
                raise _outside(name)
            if self._fetch and not (self.root / name).is_file():
                self._fetch(str(relative))
            with self.reading(name):
                path = (self.root / name).resolve()
                if not any(map(path.is_relative_to, self._allowed)):
                    raise _outside(name)
                if path.is_file():
                    self.found.add(str(relative))
                    return str(relative)
        return None

    def path(self, name: str) -> Path:
        """Return the path of a file that must exist."""
        if not self.find(name):
            raise InvalidInput(f"The encoder has no {name:.200}. Give its whole folder.")
        with self.reading(name), (self.root / name).open("rb") as file:
            if file.read(23) == b"version https://git-lfs":
                raise InvalidInput(
                    f"The encoder's {name:.200} is only a Git LFS pointer. Run `git lfs pull`."
                )
        return self.root / name

    def text(self, name: str) -> str:
        path = self.path(name)
        with self.reading(name):
            if path.stat().st_size > _MAX_TEXT_BYTES:
                raise ValueError(f"it is larger than {_MAX_TEXT_BYTES:,} bytes")
            return path.read_text("utf-8-sig")

    def settings(self, *names: str) -> dict[str, Any]:
        """Return the JSON object in the first of the files that exists, or an empty one."""
        if not (name := self.find(*names)):
            return {}
        with self.reading(name):
            settings = orjson.loads(self.text(name))
            if not isinstance(settings, dict):
                raise TypeError("it is not a JSON object")
        return settings

    def reading(self, name: str) -> AbstractContextManager[None]:
        """Return a context in which any error is reported as a fault of the named file."""
        return explaining(f"{name:.200} cannot be read", self.root)


def _outside(name: str) -> InvalidInput:
    return InvalidInput(
        f"The encoder's file {name!r:.200} lies outside its folder. Copy the file into the folder."
    )
