"""A version of any kind in this process, and opening one."""

from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from numbers import Integral
from pathlib import Path
from typing import Any, Self, cast

import orjson

from wordkiln.core.queries.request import Request
from wordkiln.core.queries.versions import CompareRequest
from wordkiln.errors import InvalidInput, NotFound
from wordkiln.interface import Queries
from wordkiln.jit.arrays import Array, Bytes, Floats
from wordkiln.jobs.checks import checked_version
from wordkiln.registry_kinds import describe, open_kind
from wordkiln.runtime.paths import PathLike
from wordkiln.storage.folder import (
    MANIFEST,
    StoredVersion,
    map_version,
    verify_contents,
    write_version,
)
from wordkiln.storage.saving import new_version_folder, save_file, steady
from wordkiln.tfidf.model import Terms
from wordkiln.tfidf.queries import TfidfRequest
from wordkiln.vectors.embeddings import Embeddings
from wordkiln.words.model import Words, as_words


def load(folder: PathLike, *, verify: bool = True, **job: Any) -> "Model":
    """Open a saved model, or read a file of vectors: word2vec, GloVe or fastText.

    A folder's arrays are mapped, not copied. Their checksums, shapes and indices are checked,
    unless `verify` is False. For a file, `job` has the fields of an import, such as
    `params={"limit": 100_000}`.

    >>> wordkiln.load(model.save("saved"))
    <Model saved: words, import, 6 × 4>
    >>> wordkiln.load(model.export("glove.txt", "glove"), params={"limit": 2})
    <Model glove.txt: words, import, 2 × 4>
    """
    if not isinstance(folder, str) and not hasattr(folder, "__fspath__"):
        raise InvalidInput(f"load takes a path, not {folder!r:.60}.", param="folder")
    path = Path(folder).expanduser()
    if path.is_file():
        from wordkiln.jobs.local import import_file  # Queries alone never load the training code.

        return import_file(path, job)
    with steady(path):
        if not (path / MANIFEST).is_file():
            raise NotFound(
                f"{path} is no file of vectors, and no folder with a {MANIFEST}. Give a folder "
                "that `save` or `pull` wrote, or one from versions/ in a data folder."
            )
        version, contents = map_version(path, str(path))
    if job:
        raise InvalidInput(f"{min(job)} applies to a file of vectors, not to a folder; remove it.")
    return Model(_checked(version, contents) if verify else version)


def _checked(version: StoredVersion, contents: dict[str, Bytes]) -> StoredVersion:
    """Check the arrays while another thread checks their checksums, whose failure comes first."""
    with ThreadPoolExecutor(1) as pool:
        checksums = pool.submit(verify_contents, version, contents)
        try:
            return checked_version(version)
        except InvalidInput as error:
            raise InvalidInput(f"Cannot load {version.name}: {error}", param="folder") from error
        finally:
            checksums.result()


class Model(Queries):
    """A model of any kind, from `train` or `load`. It never changes, so threads may share it.

    >>> model.kind, len(model), model.dim
    ('words', 6, 4)
    >>> "king" in model, model["king"].shape
    (True, (4,))
    """

    def __init__(self, version: StoredVersion) -> None:
        self.version = version
        self.kind = version.manifest.kind
        self.dim = version.manifest.dim
        self.content = open_kind(version)
        self.is_dense = isinstance(self.content, Words)

    @property
    def embeddings(self) -> Embeddings:
        return as_words(self.content, "vectors").embeddings

    def info(self) -> dict[str, Any]:
        return deepcopy(describe(self.version.manifest))

    def save(self, folder: PathLike) -> Path:
        """Write the model as a folder, whole or not at all. It replaces only a saved model.

        >>> model.save("saved").name
        'saved'
        """
        with new_version_folder(folder) as partial:
            write_version(partial, self.version.manifest, self.version.arrays)
        return Path(folder)

    def compare(self, to: "Model | PathLike", *, limit: int = 20) -> dict[str, Any]:
        """What changed from the model `to` to this one; `limit` words that moved are named.

        >>> model.compare(model)["words"]["shared"]
        6
        """
        before = to if isinstance(to, Model) else load(to)
        metrics = before.version.manifest.metrics, self.version.manifest.metrics
        changes = self.content.compare(before.content, CompareRequest.of(limit=limit), metrics)
        # As plain data, which is what a server's reply is.
        return dict(orjson.loads(orjson.dumps(changes, option=orjson.OPT_SERIALIZE_NUMPY)))

    def __contains__(self, word: object) -> bool:
        """For word vectors, whether `model[word]` has an answer."""
        return isinstance(word, str | Integral) and str(word) in self.content

    def __len__(self) -> int:
        return self.content.length(self.version.manifest)

    def __repr__(self) -> str:
        manifest = self.version.manifest
        shape = f"{len(self):,} × {self.dim:,}" if self.is_dense else f"length {len(self):,}"
        return f"<Model {self.version.name}: {self.kind}, {manifest.algorithm}, {shape}>"

    def __reduce__(self) -> tuple[type[Self], tuple[StoredVersion]]:
        return type(self), (self.version,)

    def __deepcopy__(self, memo: object) -> Self:
        """scikit-learn's `clone` copies its parameters, and a model needs no copy."""
        return self

    def _answer(self, request: Request) -> Any:
        return self.content.answer(request)

    def _matrix(self, request: Request) -> Floats:
        return self.content.matrix(request)

    def _csr(self, request: TfidfRequest) -> tuple[tuple[Array, Array, Array], int]:
        self.content.require(request.name)
        return cast(Terms, self.content).weights.csr(request.texts, request.weighting), self.dim

    def _download(self, request: Request, destination: PathLike) -> Path:
        download = self.content.answer(request)
        return save_file(destination, download.filename, download.chunks)
