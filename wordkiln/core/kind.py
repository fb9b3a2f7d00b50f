"""The base of every kind: a version that is open in memory and answers queries."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

from wordkiln.core.metrics import Metrics, metric_changes
from wordkiln.core.queries.cost import Cost, whole_version_cost
from wordkiln.core.queries.request import Handler, Request, Result
from wordkiln.core.queries.versions import CompareRequest, ExportRequest
from wordkiln.core.specs.evaluation import EvaluationSpec, Task
from wordkiln.errors import InvalidInput
from wordkiln.jit.arrays import Floats
from wordkiln.storage.archive import write_version_tar
from wordkiln.storage.checks import ArrayCheck
from wordkiln.storage.download import Download
from wordkiln.storage.folder import StoredVersion
from wordkiln.storage.manifest import Manifest


class Kind(ABC):
    """A version in memory. Threads may share one."""

    exports: ClassVar[tuple[str, ...]] = ()
    """The formats of `export_as`. Every kind also exports `wordkiln`."""
    evaluations: ClassVar[tuple[Task, ...]] = ()
    """The tasks that can score the kind."""
    queries: ClassVar[dict[str, Handler]]
    """The `handlers` of the class and of its bases, by the query's name."""

    def __init_subclass__(cls) -> None:
        listed = (vars(base).get("handlers", ()) for base in reversed(cls.__mro__))
        cls.queries = {handler.name: handler for handlers in listed for handler in handlers}

    def __init__(self, version: StoredVersion) -> None:
        self.version = version

    @classmethod
    @abstractmethod
    def check(cls, check: ArrayCheck, manifest: Manifest) -> None:
        """Check every array of an untrusted version, before it is opened."""

    @classmethod
    def length(cls, manifest: Manifest) -> int:
        """Return what `len(model)` gives."""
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

    def __contains__(self, word: object) -> bool:
        return False

    def handler(self, request: Request[Any]) -> Handler:
        """Return the handler of a request, or raise InvalidInput if the kind has none."""
        if (handler := self.queries.get(request.name)) is None:
            raise self.unsuited(request)
        return handler

    def answer(self, request: Request[Result]) -> Result:
        result: Result = self.handler(request).answer(self, request)
        return result

    def matrix(self, request: Request[Any]) -> Floats:
        matrix: Floats = self.handler(request).matrix(self, request)
        return matrix

    def unsuited(self, request: Request[Any] | type[Request[Any]]) -> InvalidInput:
        manifest = self.version.manifest
        return wrong_kind(
            f"{self.version.name} cannot answer {request.name}: its algorithm is "
            f"{manifest.algorithm}, and its kind {manifest.kind}. Use {request.answered_by}, or "
            f"one of this model's queries: {', '.join(sorted(self.queries))}."
        )

    def export(self, request: ExportRequest) -> Download:
        """Return the export. Any refusal is raised here, before the first chunk is made."""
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
        """Return what changed since `before`, of any kind. `metrics` are its own, then ours."""
        changes = list(metric_changes(*metrics))
        return {
            "words": None,
            "metrics": changes,
            "moved": [],
            "neighbors": None,
            "mean_cosine": None,
        }

    def compare_cost(self, request: CompareRequest) -> Cost:
        return Cost(setup=1000)

    handlers: ClassVar[tuple[Handler, ...]] = (ExportRequest.handler(export, whole_version_cost),)
    """The queries that the class adds to those of its bases, or answers differently."""


def wrong_kind(message: str, param: str = "model") -> InvalidInput:
    return InvalidInput(message, param=param, code="wrong_model_kind")
