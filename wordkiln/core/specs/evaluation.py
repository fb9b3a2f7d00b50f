"""How a version is scored, and what it must score to be promoted."""

from itertools import combinations
from typing import ClassVar, Literal, Self

from pydantic import Field, field_validator, model_validator

from wordkiln.core.specs.base import FileName, Spec
from wordkiln.core.specs.reading import ReadSpec

Metric = Literal["accuracy", "spearman", "pearson", "coverage", "f1", "ndcg", "recall", "mrr"]
Task = Literal["analogies", "pairs", "sentence_pairs", "labelled", "retrieval"]

_MEASURED: dict[Task, tuple[Metric, ...]] = {
    "analogies": ("accuracy", "coverage"),
    "pairs": ("spearman", "pearson", "coverage"),
    "sentence_pairs": ("spearman", "pearson", "coverage"),
    "labelled": ("accuracy", "f1"),
    "retrieval": ("ndcg", "recall", "mrr"),
}


class RetrievalSpec(Spec):
    queries: FileName
    """An uploaded file of queries with their ids, in BEIR's form or TREC's."""
    qrels: FileName
    """An uploaded file that grades documents for those queries."""


class EvaluationSpec(Spec):
    """The files to score a version on. Each field that names files is one task."""

    file_fields: ClassVar[tuple[str, ...]] = (
        "analogies",
        "pairs",
        "sentence_pairs",
        "labelled",
        "retrieval.queries",
        "retrieval.qrels",
    )
    """The paths of the fields that name uploads."""

    analogies: list[FileName] = Field([], max_length=100)
    """Uploaded files of `a b c d` questions."""
    pairs: list[FileName] = Field([], max_length=100)
    """Uploaded files of rated word pairs."""
    sentence_pairs: list[FileName] = Field([], max_length=100)
    """Uploaded files of two texts and a rating of how alike they are."""
    labelled: list[FileName] = Field([], max_length=100)
    """Uploaded files of texts and their labels, for a classifier. They are read like its own."""
    read: ReadSpec | None = None
    """Where the labelled files are to be read otherwise, such as by another label_field."""
    retrieval: RetrievalSpec | None = None
    """For an index: judged queries."""
    top_words: int = Field(300_000, ge=1, le=2**31 - 1)
    """Only this many words, from the top of the vocabulary, are asked about or given as answers."""
    ignore_case: bool = True
    """Match words whatever their case. Otherwise they are matched exactly as written."""
    encoding: str = Field("utf-8", max_length=100)
    """The encoding of these files."""

    @property
    def files(self) -> list[str]:
        judged = [self.retrieval.queries, self.retrieval.qrels] if self.retrieval else []
        return [*self.analogies, *self.pairs, *self.sentence_pairs, *self.labelled, *judged]

    @property
    def tasks(self) -> list[Task]:
        """The tasks for which files are named."""
        return [task for task in _MEASURED if getattr(self, task)]

    @field_validator("encoding")
    @classmethod
    def _is_known(cls, encoding: str) -> str:
        try:
            "a".encode(encoding)
        except LookupError:
            raise ValueError(f"{encoding!r} is no text encoding; try utf-8 or gb18030") from None
        return encoding

    @model_validator(mode="after")
    def _names_files(self) -> Self:
        if not self.files:
            choices = " or in ".join(self.file_fields)
            raise ValueError(f"an evaluation needs a file; name one in {choices}")
        for one, other in combinations(("analogies", "pairs", "sentence_pairs"), 2):
            if both := set(getattr(self, one)) & set(getattr(self, other)):
                raise ValueError(f"{min(both)} is named in both {one} and {other}; remove one")
        return self


class GateSpec(Spec):
    metrics: list[Metric] = Field(
        ["accuracy", "spearman", "coverage", "ndcg"], min_length=1, max_length=20
    )
    """The figures to compare, on each evaluation file that has them."""
    tolerance: float = Field(0.01, ge=0, le=2)
    """How far a figure may fall below that of the alias's present version. 0.01 is one point."""

    def check_against(self, evaluation: EvaluationSpec) -> None:
        """Refuse a chosen metric that no file would measure, since it could never hold back."""
        chosen = self.metrics if "metrics" in self.model_fields_set else []
        for metric in chosen:
            tasks = [task for task, metrics in _MEASURED.items() if metric in metrics]
            if not set(tasks) & set(evaluation.tasks):
                choices = " or ".join(f"evaluation.{task}" for task in tasks)
                raise ValueError(f"a gate on {metric} needs a file in {choices}")
