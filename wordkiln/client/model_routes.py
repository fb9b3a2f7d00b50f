"""The ways to call the routes under one ref: singly, in batches of any size, and as a download."""

import io
import os
import uuid
from collections.abc import Iterator
from dataclasses import dataclass
from email.message import EmailMessage
from pathlib import Path
from typing import Any

import numpy as np
import orjson

from wordkiln.arrays import Floats
from wordkiln.client.connection import Connection, route
from wordkiln.client.uploads import PathLike
from wordkiln.errors import InvalidInput, NotFound, TooLarge
from wordkiln.npy import load_npy


@dataclass(frozen=True)
class ModelRoutes:
    """Fields that are None are left out. In a batch call, the first field is the batch."""

    connection: Connection
    ref: str
    batch_size: int

    def get(self, path: str, **fields: Any) -> Any:
        return self.connection.json("GET", _under(self.ref, path), params=_given(fields))

    def post(self, path: str, **fields: Any) -> Any:
        return self.connection.json("POST", _under(self.ref, path), _given(fields))

    def rows(self, path: str, answer: str, **fields: Any) -> list[Any]:
        """One item of the replies' list `answer` for each item of the batch."""
        return [row for part in self.pages(path, answer, **fields) for row in part]

    def pages(self, path: str, answer: str, **fields: Any) -> Iterator[list[Any]]:
        """The list `answer` of each request's reply."""
        for part in self._parts(path, "application/json", fields):
            yield orjson.loads(part)[answer]

    def matrix(self, path: str, **fields: Any) -> Floats:
        parts = self._parts(path, "application/x-npy", fields)
        return np.concatenate([load_npy(io.BytesIO(part)) for part in parts])

    def download(self, path: str, target: PathLike, **fields: Any) -> Path:
        """Save a reply as a file, or into a folder. A broken download changes nothing."""
        destination = Path(target)
        folder = destination if os.fspath(target).endswith(os.sep) else destination.parent
        if not folder.is_dir():
            raise NotFound(f"There is no folder {folder}; make it first.")
        with self.connection.stream("GET", _under(self.ref, path), params=_given(fields)) as reply:
            if destination.is_dir():
                header = EmailMessage()
                header["Content-Disposition"] = reply.headers["Content-Disposition"]
                destination /= Path(header.get_filename(self.ref)).name
            _write_whole(destination, reply.iter_bytes())
        return destination

    def _parts(self, path: str, accept: str, fields: dict[str, Any]) -> Iterator[bytes]:
        """POST the batch a part at a time, halving a part that the server finds too large.

        The first reply says which version the ref meant, and the rest is asked of that one: an
        alias that moves meanwhile cannot mix two versions in one result.
        """
        batch = next(iter(fields))
        items = as_list(fields[batch], batch)
        ref, size, done = self.ref, self.batch_size, 0
        while True:
            part = items[done : done + size]
            body = _given(fields) | {batch: part}
            try:
                with self.connection.stream(
                    "POST", _under(ref, path), body, headers={"Accept": accept}
                ) as reply:
                    content = reply.read()
            except TooLarge:
                if len(part) <= 1:
                    raise
                size = len(part) // 2
                continue
            yield content
            ref, done = reply.headers["X-Model-Version"], done + len(part)
            if done >= len(items):
                return


def as_list(items: Any, name: str) -> list[Any]:
    """Any collection as a list. A lone string is refused: it would pass for its letters."""
    if isinstance(items, str):
        raise InvalidInput(f"{name} takes a list; write [{items[:40]!r}].", param=name)
    return list(items)


def _write_whole(path: Path, blocks: Iterator[bytes]) -> None:
    if path.exists() and not path.is_file():  # A pipe or a device must not be replaced.
        with path.open("wb") as file:
            file.writelines(blocks)
        return
    path = path.resolve()
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        with partial.open("wb") as file:
            file.writelines(blocks)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def _under(ref: str, path: str) -> str:
    return route("/v1/models/{}", ref) + path


def _given(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}
