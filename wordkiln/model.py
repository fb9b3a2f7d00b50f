"""Models in this process: a class for each kind, and `train` and `load`, which make them."""

import os
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from dataclasses import replace
from numbers import Integral
from pathlib import Path
from types import MethodType
from typing import TYPE_CHECKING, Any, Literal, Self, cast, overload

import orjson

from wordkiln.classify.queries import ClassifyQueries
from wordkiln.core.queries.request import Request, Result
from wordkiln.core.queries.versions import CompareRequest, VersionQueries
from wordkiln.errors import InvalidInput, NotFound, TrainingWarning
from wordkiln.jit.arrays import Array, Bytes, Floats
from wordkiln.jobs.checks import checked_version
from wordkiln.jobs.staging.job import Items, with_versions_named
from wordkiln.jobs.staging.texts import write_request
from wordkiln.registry import Queries, describe, open_kind
from wordkiln.runtime.paths import PathLike, Sources
from wordkiln.search.queries import SearchQueries
from wordkiln.storage.folder import (
    MANIFEST,
    StoredVersion,
    map_version,
    verify_contents,
    write_version,
)
from wordkiln.storage.manifest import Manifest
from wordkiln.storage.saving import new_version_folder, reading_lock, save_file
from wordkiln.tfidf.queries import TermQueries, TfidfRequest
from wordkiln.vectors.queries.similarity import SimilarityQueries
from wordkiln.vectors.queries.suggest import SuggestQueries
from wordkiln.vectors.queries.texts import EmbedQueries
from wordkiln.words.queries import WordsQueries
from wordkiln.words.queries.vectors import VectorsRequest

if TYPE_CHECKING:
    from wordkiln.search.model import Index
    from wordkiln.tfidf.model import Terms

__all__ = ["ClassifierModel", "EncoderModel", "IndexModel", "Model", "TermsModel", "WordsModel"]
__all__ += ["encoder", "load", "train"]

# Models that were pickled with release 0.2.0 name their version's classes by these paths.
sys.modules["wordkiln.artifacts.folder"] = sys.modules[StoredVersion.__module__]
sys.modules["wordkiln.artifacts.manifest"] = sys.modules[Manifest.__module__]

WordsAlgorithm = Literal["word2vec", "fasttext", "glove", "nnlm", "contrastive", "distill"]


class Model(VersionQueries):
    """The base class of every local model. A model never changes, so threads may share it.

    >>> model.kind, len(model), model.dim
    ('words', 6, 4)
    >>> "king" in model, model["king"].shape
    (True, (4,))
    """

    def __new__(cls, version: StoredVersion) -> Self:
        return cast(Self, object.__new__(_model_class(version.manifest)))

    def __init__(self, version: StoredVersion) -> None:
        self.kind = version.manifest.kind
        self.dim = version.manifest.dim
        self._version = version
        self._kind = open_kind(version)
        self._saved = version
        """The version as it was last saved, or else as it is."""

    def info(self) -> dict[str, Any]:
        return deepcopy(describe(self._version.manifest))

    def save(self, folder: PathLike) -> Path:
        """Write the model as a folder, whole or not at all. It replaces only a saved model.

        >>> model.save("saved").name
        'saved'
        """
        with new_version_folder(folder) as partial:
            version = self._version
            manifest = write_version(partial, version.manifest, version.arrays, 1, version.shares)
        self._saved = StoredVersion(
            version.name, Path(folder).expanduser().resolve(), manifest, version.arrays
        )
        return Path(folder)

    def compare(self, to: "Model | PathLike", *, limit: int = 20) -> dict[str, Any]:
        """Return what changed from the model `to` to this one, with `limit` words that moved.

        >>> model.compare(model)["words"]["shared"]
        6
        """
        before = to if isinstance(to, Model) else load(to)
        metrics = before._version.manifest.metrics, self._version.manifest.metrics
        changes = self._kind.compare(before._kind, CompareRequest.of(limit=limit), metrics)
        # As plain data, which is what a server's reply is.
        return dict(orjson.loads(orjson.dumps(changes, option=orjson.OPT_SERIALIZE_NUMPY)))

    def __contains__(self, word: object) -> bool:
        """Return whether the word is in the vocabulary, or gets a vector from its subwords."""
        return isinstance(word, str | Integral) and str(word) in self._kind

    def __len__(self) -> int:
        return self._kind.length(self._version.manifest)

    def __repr__(self) -> str:
        manifest = self._version.manifest
        shape = (
            f"{len(self):,} × {self.dim:,}"
            if isinstance(self, WordsModel | EncoderModel)
            else f"length {len(self):,}"
        )
        return f"<Model {self._version.name}: {self.kind}, {manifest.algorithm}, {shape}>"

    def __getattr__(self, name: str) -> Any:
        """Return another kind's method, so that calling it says which model to use instead."""
        if name.startswith("__") or not hasattr(Queries, name):
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
        return MethodType(getattr(Queries, name), self)

    def __getitem__(self, key: Any) -> Floats:
        raise self._kind.unsuited(VectorsRequest)

    def __reduce__(self) -> tuple[type["Model"], tuple[StoredVersion]]:
        return Model, (self._version,)

    def __deepcopy__(self, memo: object) -> Self:
        """Return the model itself, so that scikit-learn's `clone` does not copy its arrays."""
        return self

    def _answer(self, request: Request[Result]) -> Result:
        return self._kind.answer(request)

    def _matrix(self, request: Request[Any]) -> Floats:
        return self._kind.matrix(request)

    def _download(self, request: Request[Any], destination: PathLike) -> Path:
        download = self._kind.answer(request)
        return save_file(destination, download.filename, download.chunks)


class _KnownKind(Model):
    if TYPE_CHECKING:  # Type checkers then report any method that the kind lacks.
        __getattr__: None  # type: ignore[assignment, misc]


class WordsModel(WordsQueries, _KnownKind):
    """Word vectors."""


class TermsModel(TermQueries, _KnownKind):
    """Tf-idf and BM25 weights."""

    def _csr(self, request: TfidfRequest) -> tuple[tuple[Array, Array, Array], int]:
        return cast("Terms", self._kind).weights.csr(request.texts, request.weighting), self.dim


class IndexModel(SearchQueries, _KnownKind):
    """A search index."""

    def update(self, documents: Items = None, remove: Items = None) -> "IndexModel":
        """Return a new index, with some documents added or replaced, and others removed.

        A document is a record, as in `train`. The two indexes share all that has not changed.

        >>> index = wordkiln.train(["a red hat", "a blue coat"], "index", ids=["hat", "coat"])
        >>> index = index.update([{"id": "cap", "text": "a red cap"}], remove=["hat"])
        >>> [hit.id for hit in index.search("red", mode="bm25")]
        ['cap']
        """
        from wordkiln.search.updating import updated  # It needs Numba, and a client does not.

        index = updated(cast("Index", self._kind), write_request(documents, remove))
        version, model = index.version.sharing(self._saved), object.__new__(IndexModel)
        vars(model).update(vars(self), _version=version, _saved=version, _kind=index)
        return model


class ClassifierModel(ClassifyQueries, _KnownKind):
    """A text classifier."""


class EncoderModel(EmbedQueries, SimilarityQueries, SuggestQueries, _KnownKind):
    """A pretrained sentence encoder."""


class FasttextModel(WordsModel, ClassifierModel):
    """An imported fastText classifier, which also has word vectors."""


class AnyModel(WordsModel, TermsModel, IndexModel, ClassifierModel, EncoderModel):
    """The static type of a model whose kind is known only once it is opened."""


def _model_class(manifest: Manifest) -> type[Model]:
    match manifest.kind:
        case "words":
            return WordsModel
        case "terms":
            return TermsModel
        case "index":
            return IndexModel
        case "classifier":
            return FasttextModel if manifest.algorithm == "import" else ClassifierModel
        case "encoder":
            return EncoderModel


@overload
def train(
    texts: Items = None, algorithm: WordsAlgorithm = ..., *,
    files: Sources | None = None, progress: bool | None = None, **job: Any,
) -> WordsModel: ...  # fmt: skip
@overload
def train(
    texts: Items = None, algorithm: Literal["tfidf"] = ..., *,
    files: Sources | None = None, progress: bool | None = None, **job: Any,
) -> TermsModel: ...  # fmt: skip
@overload
def train(
    texts: Items = None, algorithm: Literal["index"] = ..., *,
    files: Sources | None = None, ids: Items = None, progress: bool | None = None, **job: Any,
) -> IndexModel: ...  # fmt: skip
@overload
def train(
    texts: Items = None, algorithm: Literal["classifier", "topics"] = ..., *,
    files: Sources | None = None, labels: Items = None, progress: bool | None = None, **job: Any,
) -> ClassifierModel: ...  # fmt: skip
@overload
def train(
    texts: Items = None, algorithm: str = ..., *,
    files: Sources | None = None, progress: bool | None = None, **job: Any,
) -> AnyModel: ...  # fmt: skip
def train(
    texts: Items = None,
    algorithm: str = "word2vec",
    *,
    files: Sources | None = None,
    labels: Items = None,
    ids: Items = None,
    progress: bool | None = None,
    **job: Any,
) -> Model:
    """Train a model in this process, on `texts` or on `files`.

    `texts` is any iterable of strings, token lists or records, and is read once. `labels` and
    `ids` have an item for each text. `files` are files, folders and patterns. The other keywords
    are a job's fields; `base`, `align_to` and `params["vectors"]` take a model or its folder.
    By default a progress bar is shown in a terminal and in Jupyter.

    >>> texts = ["the king rules the land", "the queen rules the sea"] * 100
    >>> wordkiln.train(texts, params={"dim": 16, "sample": 0})
    <Model model: words, word2vec, 6 × 16>
    """
    from wordkiln.jobs.local import run_locally  # A program that only queries needs no trainer.

    versions: dict[str, StoredVersion] = {}

    def take(field: str, given: Any) -> str | StoredVersion:
        if field == "encoder":
            return _version_of("params.encoder", given)
        versions[field.removeprefix("params.")] = _version_of(field, given)
        return field

    fields = with_versions_named({"model": "model", **job, "algorithm": algorithm}, take)
    inputs = files, texts, labels, ids
    version, messages = run_locally(
        fields, versions, inputs, progress, lambda: Model(versions["base"])
    )
    for message in messages:
        warnings.warn(message, TrainingWarning, stacklevel=2)
    return Model(version)


def encoder(
    source: "PathLike | Model" = "auto", *, progress: bool | None = None, **params: Any
) -> EncoderModel:
    """Load a pretrained sentence encoder, to embed, compare and rank texts in this process.

    `source` is a Hugging Face repository, a folder, an archive, or `auto` for the built-in English
    encoder. `params` are those of the algorithm `encoder`, such as `precision="float32"`.

    >>> wordkiln.encoder("auto").embed(["I lost my card"], input_type="query").shape
    (1, 384)
    """
    return train(algorithm="encoder", progress=progress, params={**params, "encoder": source})


def load(folder: PathLike, *, verify: bool = True, **job: Any) -> AnyModel:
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
        imported = train(algorithm="import", files=[path], **job)._version
        return cast(AnyModel, Model(replace(imported, name=str(path))))
    with reading_lock(path):
        if not (path / MANIFEST).is_file():
            raise NotFound(
                f"{path} is no file of vectors, and no folder with a {MANIFEST}. Give a folder "
                "that `save` or `pull` wrote, or one from versions/ in a data folder."
            )
        version, contents = map_version(path, str(path))
    if job:
        raise InvalidInput(f"{min(job)} applies to a file of vectors, not to a folder; remove it.")
    return cast(AnyModel, Model(_checked(version, contents) if verify else version))


def _checked(version: StoredVersion, contents: dict[str, Bytes]) -> StoredVersion:
    """Check the arrays while another thread verifies the checksums, whose error comes first."""
    with ThreadPoolExecutor(1) as pool:
        checksums = pool.submit(verify_contents, version, contents)
        try:
            return checked_version(version)
        except InvalidInput as error:
            raise InvalidInput(f"Cannot load {version.name}: {error}", param="folder") from error
        finally:
            checksums.result()


def _version_of(field: str, given: Any) -> StoredVersion:
    if isinstance(given, str | os.PathLike):
        return load(given)._version
    if not isinstance(given, Model):
        raise InvalidInput(
            f"{field} takes a model in this process, or its folder. `client.pull` fetches one.",
            param=field,
        )
    return given._version
