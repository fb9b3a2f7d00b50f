"""The job and the parameters of a text classifier."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from wordkiln.core.specs.base import MAX_FILES, FileName, RefText, Spec
from wordkiln.core.specs.job import EncoderSource, WithBase, WithEngine, WithStorage
from wordkiln.storage.manifest import KindName, Manifest

MAX_LABELS = 20_000
MAX_TOPICS = 1000
MAX_WORD_NGRAM = 4
MAX_CHAR_NGRAM = 8

# What a job takes from its base unless it says otherwise.
_CARRIED = ("word_ngrams", "min_n", "max_n", "max_features", "cost")

LabelName = Annotated[str, Field(pattern=r"\S", max_length=1000)]


class ClassifierParams(Spec):
    vectors: RefText | None = None
    """A words model to draw on, which helps most with few examples. The version keeps a copy."""
    encoder: EncoderSource | None = None
    """A pretrained encoder, or `auto`, for the texts that the words leave in doubt."""
    multi_label: bool | None = None
    """Whether a text may have several labels. Empty means yes if a row lists several, or none."""
    validation: float | None = Field(None, ge=0, le=0.5)
    """The share held out for the report. Empty means a fifth, or each fifth of a small set."""
    word_ngrams: int = Field(2, ge=1, le=MAX_WORD_NGRAM)
    """The most words in a term."""
    min_n: int = Field(3, ge=1, le=MAX_CHAR_NGRAM)
    """The fewest characters in a character n-gram."""
    max_n: int = Field(5, ge=0, le=MAX_CHAR_NGRAM)
    """The most characters in a character n-gram; 0 for none."""
    max_features: int = Field(1_000_000, ge=1, le=16_000_000)
    """Keep this many words, word n-grams and character n-grams each: the most frequent."""
    cost: float = Field(2, ge=1e-3, le=1e3)
    """How closely to fit the rows, as C does for an SVM. Lower it for noisy labels."""
    epochs: int = Field(30, ge=1, le=1000)
    """The most passes over the rows. Training stops sooner once it has settled."""
    store_text: bool = True
    """Keep the rows in the version, so that it can be a base and its report can quote them."""
    rename: dict[LabelName, LabelName] = Field({}, max_length=MAX_LABELS)
    """New names for some of the base's labels. Two that get one name merge."""
    threads: int | None = Field(None, ge=1, le=1024)
    """Empty means the cores available. The result is the same for any number."""
    seed: int = Field(1, ge=0, le=2**63 - 1)
    """Chooses the rows that are held out, and the order of learning."""

    @model_validator(mode="after")
    def _lengths_are_ordered(self) -> Self:
        if 0 < self.max_n < self.min_n:
            raise ValueError("max_n is below min_n; raise it, or make it 0 for no n-grams")
        return self


class TopicsParams(ClassifierParams):
    topics: Annotated[int, Field(ge=2, le=MAX_TOPICS)] | Literal["auto"] = "auto"
    """The number of topics, or auto for as many as the texts show."""
    multi_label: Literal[False] | None = None
    """A text has one topic."""


class LabellingJob(WithStorage, WithEngine, WithBase):
    """A job that makes a classifier."""

    kind = "classifier"

    params: ClassifierParams
    files: list[FileName] = Field([], max_length=MAX_FILES, fail_fast=True)
    """Names of uploaded files. With a base there may be none."""

    def inherit(self, base: Manifest) -> Self:
        """Return the job with the base's settings as defaults.

        The base's rows are learned again.
        """
        if base.algorithm == "import":
            raise self._unsuitable_base(
                "was imported, and has no rows to add to. Train on all of the rows, with no base"
            )
        if not base.spec["params"]["store_text"]:
            raise self._unsuitable_base(
                "was made with store_text off, and has no rows to add to. Train on all of the "
                "rows, with no base"
            )
        given = self.as_given()
        carried = {name: base.spec["params"][name] for name in _CARRIED}
        carried["encoder"] = base.spec["params"].get("encoder")
        given["params"] = carried | given.get("params", {})
        if separator := base.spec["read"].get("label_separator"):
            given["read"] = {"label_separator": separator} | given.get("read", {})
        given["text"] = base.spec["text"] | given.get("text", {})
        return self.model_validate(given)

    @model_validator(mode="before")
    @classmethod
    def _own_tokenizer(cls, given: Any) -> Any:
        if isinstance(given, dict) and isinstance(text := given.get("text", {}), dict):
            return given if given.get("base") else given | {"text": {"tokenizer": "fine"} | text}
        return given

    @model_validator(mode="after")
    def _can_be_trained(self) -> Self:
        if self.text.phrases:
            raise ValueError("a classifier has params.word_ngrams instead of text.phrases")
        if not (self.files or self.base):
            raise ValueError("there are no rows; name some files")
        if self.params.rename and not self.base:
            raise ValueError("params.rename renames the labels of a base; set base too")
        return self


class ClassifierJob(LabellingJob):
    """A classifier, from texts and their labels."""

    algorithm: Literal["classifier"]
    params: ClassifierParams = ClassifierParams()

    @model_validator(mode="before")
    @classmethod
    def _own_label_field(cls, given: Any) -> Any:
        if isinstance(given, dict) and isinstance(read := given.get("read", {}), dict):
            return given | {"read": read | {"label_field": read.get("label_field") or "label"}}
        return given


class TopicsJob(LabellingJob):
    """A classifier whose labels are found in texts that have none."""

    algorithm: Literal["topics"]
    params: TopicsParams = TopicsParams()

    def inherit(self, base: Manifest) -> Self:
        if base.spec["params"].get("multi_label"):
            raise self._unsuitable_base("gives a text several labels, and topics gives it one")
        return super().inherit(base)

    def follows_from(self, kind: KindName) -> bool:
        return kind == "classifier" and not self.base
