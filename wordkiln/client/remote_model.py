"""`RemoteModel`: the methods of a model, answered by a server."""

import io
from collections.abc import Iterator
from dataclasses import dataclass, replace
from email.message import EmailMessage
from numbers import Integral
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

import numpy as np
import orjson

from wordkiln.client.connection import Connection, route
from wordkiln.core.queries.request import Part, Request, Result
from wordkiln.core.queries.versions import CompareRequest
from wordkiln.errors import TooLarge
from wordkiln.jit.arrays import Floats
from wordkiln.registry import Queries
from wordkiln.runtime.paths import PathLike
from wordkiln.storage.archive import unpack_version
from wordkiln.storage.folder import open_version, verify_version
from wordkiln.storage.npy import load_npy
from wordkiln.storage.saving import new_version_folder, save_file


@dataclass(eq=False, repr=False)
class RemoteModel(Queries):
    """A ref on a server. However large a call's batch, one version answers all of it.

    >>> client.model("wiki").neighbors("river", k=1)[0].word
    'lake'
    """

    _connection: Connection
    ref: str
    _batch_size: int

    @property
    def kind(self) -> str:
        return str(self.info()["kind"])

    @property
    def dim(self) -> int:
        return int(self.info()["dim"])

    def info(self) -> dict[str, Any]:
        return dict(self._connection.json("GET", _path(self.ref)))

    def pin(self) -> "RemoteModel":
        """Return the version that this ref means now, which stays the same when an alias moves.

        >>> client.model("wiki@live").pin().ref
        'wiki@1'
        """
        return replace(self, ref="{model}@{version}".format_map(self.info()))

    def save(self, folder: PathLike) -> Path:
        """Download the version as a folder, whole or not at all. It replaces only a saved model.

        >>> client.model("wiki").save("saved").name
        'saved'
        """
        with (
            new_version_folder(folder) as partial,
            TemporaryDirectory(dir=partial.parent) as scratch,
        ):
            unpack_version(self.export(scratch, "wordkiln"), partial)
            verify_version(open_version(partial, self.ref))
        return Path(folder)

    def compare(self, to: str, *, limit: int = 20) -> dict[str, Any]:
        """Return what changed from the version `to` to this one, with `limit` words that moved.

        >>> client.model("wiki").compare("wiki@1")["words"]["shared"]
        6
        """
        request = CompareRequest.of(limit=limit)
        params = request.sent() | {"to": getattr(to, "ref", to)}
        return dict(self._connection.json("GET", _path(self.ref, request), params=params))

    def __contains__(self, word: object) -> bool:
        if not isinstance(word, str | Integral):
            return False
        word = str(word)
        if "vectors" in self.info()["queries"]:
            return self.lookup([word], missing="null")[0].key is not None
        return word in self._words(word)

    def __iter__(self) -> Iterator[str]:
        """Yield the vocabulary of one version, even if the alias moves between its pages."""
        return self.pin()._words("")

    def __repr__(self) -> str:
        return f"<RemoteModel {self.ref} at {self._connection.url}>"

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def _answer(self, request: Request[Result]) -> Result:
        parts = self._replies(request, "application/json")
        whole, *others = request.merge(Part(start, orjson.loads(data)) for start, data in parts)
        for reply in others:
            for name, value in reply.items():
                if isinstance(value, list):
                    whole[name] += value
        return request.read(whole)

    def _matrix(self, request: Request[Any]) -> Floats:
        parts = self._replies(request, "application/x-npy")
        return np.concatenate([load_npy(io.BytesIO(content)) for _, content in parts])

    def _download(self, request: Request[Any], destination: PathLike) -> Path:
        path = _path(self.ref, request)
        with self._connection.stream("GET", path, params=request.sent()) as reply:
            header = EmailMessage()
            header["Content-Disposition"] = reply.headers["Content-Disposition"]
            name = Path(header.get_filename(self.ref)).name
            return save_file(destination, name, reply.iter_bytes())

    def _replies(self, request: Request[Any], accept: str) -> Iterator[tuple[int, bytes]]:
        """Send a batch a part at a time, halving a part that the server finds too large.

        The first reply says which version the ref meant, and the rest is asked of that one: an
        alias that moves meanwhile cannot mix two versions in one result.
        """
        fields = request.sent()
        items = fields.get(request.batch, [])  # type: ignore[arg-type]
        ref, size, done = self.ref, self._batch_size, 0
        while True:
            part = items[done : done + size]
            sent = fields | {request.batch: part} if request.batch in fields else fields
            options: dict[str, Any] = {"params" if request.verb == "GET" else "body": sent}
            try:
                with self._connection.stream(
                    request.verb, _path(ref, request), headers={"Accept": accept}, **options
                ) as reply:
                    content = reply.read()
            except TooLarge:
                if len(part) <= 1:
                    raise
                size = len(part) // 2
                continue
            yield done, content
            ref, done = reply.headers["X-Model-Version"], done + len(part)
            if done >= len(items):
                return


def _path(ref: str, request: Request[Any] | None = None) -> str:
    return route("/v1/models/{}", ref) + (request.path() if request else "")
