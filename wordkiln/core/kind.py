"""What every kind of version has, and what each must say for itself."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar

from wordkiln.core.metrics import Metrics
from wordkiln.core.queries.request import Request
from wordkiln.core.queries.versions import CompareRequest, ExportRequest
from wordkiln.core.specs.evaluation import EvaluationSpec
from wordkiln.errors import InvalidInput
from wordkiln.jit.arrays import Floats
from wordkiln.storage.archive import write_version_tar
from wordkiln.storage.checks import ArrayCheck
from wordkiln.storage.download import Download
from wordkiln.storage.folder import StoredVersion
from wordkiln.storage.manifest import KindName, Manifest
from wordkiln.text.pipeline import TextPipeline
from wordkiln.text.vocabulary import Vocabulary
from wordkiln.vectors.queries.texts import PhrasesRequest, TokenizeRequest
from wordkiln.vectors.results import Phrase, Source, VocabularyPage
from wordkiln.words.comparison import metric_changes, word_changes
from wordkiln.words.queries.vectors import VocabularyRequest

_MADE_BY = {
    "next_words": "nnlm, or by word2vec on items",
    "tfidf": "tfidf",
    **dict.fromkeys(("search", "documents", "duplicates"), "index"),
    **dict.fromkeys(("classify", "labels"), "classifier"),
}


class Kind(ABC):
    """A version in memory. It has the queries for which it has a method `answer_<name>`.

    Threads may share one.
    """

    exports: ClassVar[tuple[str, ...]] = ()
    """The formats of `export_as`. Every kind also has `wordkiln`."""
    evaluations: ClassVar[tuple[str, ...]] = ()
    """The fields of `evaluation` that can score it."""
    bases: ClassVar[tuple[KindName, ...]] = ()
    """The kinds that a job for this one may start from."""

    pipeline: TextPipeline
    vocabulary: Vocabulary

    def __init__(self, version: StoredVersion) -> None:
        self.version = version

    @classmethod
    @abstractmethod
    def check(cls, check: ArrayCheck, manifest: Manifest) -> None:
        """Check every array of a version that came from elsewhere, before it is opened."""

    @classmethod
    def variant(cls, manifest: Manifest) -> type["Kind"]:
        """The class for one version. Some versions of a kind have more queries than the rest."""
        return cls

    @classmethod
    def queries(cls) -> list[str]:
        return [name.removeprefix("answer_") for name in dir(cls) if name.startswith("answer_")]

    @classmethod
    def length(cls, manifest: Manifest) -> int:
        """What `len(model)` gives."""
        return manifest.vocab_size

    @classmethod
    def check_evaluation(cls, spec: EvaluationSpec, param: str) -> None:
        for task in spec.tasks:
            if task not in cls.evaluations:
                remedy = f"use {' or '.join(cls.evaluations)}" if cls.evaluations else "none can"
                raise InvalidInput(
                    f"evaluation.{task} cannot score this kind of model; {remedy}.", param=param
                )

    @abstractmethod
    def warm_up(self) -> None:
        """Run each kernel that a query may need, so that no query waits for the compiler."""

    def count_lookups(self, counter: Callable[[Source, int], None]) -> None:  # noqa: B027
        """From now on, say where each word's vector came from, if this kind looks words up."""

    def __contains__(self, word: str) -> bool:
        return self.vocabulary.index(word) is not None

    def answer(self, request: Request) -> Any:
        method = getattr(self, f"answer_{request.name}", None)
        if method is None:
            raise self.unsuited(request.name)
        return method(request)

    def matrix(self, request: Request) -> Floats:
        self.require(request.name)
        matrix: Floats = getattr(self, f"matrix_{request.name}")(request)
        return matrix

    def require(self, query: str) -> None:
        if not hasattr(self, f"answer_{query}"):
            raise self.unsuited(query)

    def unsuited(self, query: str) -> InvalidInput:
        manifest = self.version.manifest
        other = f"a model made by {_MADE_BY[query]}" if query in _MADE_BY else "word vectors"
        return wrong_kind(
            f"{self.version.name} cannot answer {query}: its algorithm is {manifest.algorithm}, "
            f"and its kind {manifest.kind}. Use {other}, or one of this model's queries: "
            f"{', '.join(self.queries())}."
        )

    def answer_vocabulary(self, request: VocabularyRequest) -> VocabularyPage:
        return self.vocabulary.page(request.prefix, request.offset, request.limit)

    def answer_tokenize(self, request: TokenizeRequest) -> list[list[str]]:
        return [self.pipeline.tokenize(text) for text in request.texts]

    def answer_phrases(self, request: PhrasesRequest) -> list[Phrase]:
        return self.pipeline.phrases[request.offset : request.offset + request.limit]

    def answer_export(self, request: ExportRequest) -> Download:
        """Whatever could refuse the export does so here, before the first chunk is made."""
        version = self.version
        if request.format == "wordkiln":
            if request.limit:
                raise InvalidInput("A whole version takes no limit; remove it.", param="limit")
            return Download.of(version.name, ".tar", write_version_tar(version))
        if request.format not in self.exports:
            raise wrong_kind(
                f"The {version.manifest.algorithm} model {version.name} has no export as "
                f"{request.format}. Choose {' or '.join([*self.exports, 'wordkiln'])}.",
                "format",
            )
        return self.export_as(request)

    def export_as(self, request: ExportRequest) -> Download:
        raise NotImplementedError

    def compare(
        self, before: "Kind", request: CompareRequest, metrics: tuple[Metrics, Metrics]
    ) -> dict[str, Any]:
        """What changed since a version of any kind. `metrics` are that version's, then ours."""
        return {
            "words": word_changes(before.vocabulary, self.vocabulary, request.limit),
            "metrics": metric_changes(*metrics),
            "moved": [],
            "neighbors": None,
            "mean_cosine": None,
        }

    def _sample_text(self) -> str:
        """Some known words and an unknown one, which together need all of the text pipeline."""
        rows = range(min(20, len(self.vocabulary)))
        return " ".join([*(self.vocabulary.word(row)[:100] for row in rows), "unheardof"])


def wrong_kind(message: str, param: str = "model") -> InvalidInput:
    return InvalidInput(message, param=param, code="wrong_model_kind")
