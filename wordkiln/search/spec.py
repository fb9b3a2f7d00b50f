"""The job and the parameters of a search index."""

from typing import Annotated, Any, Literal, Self, get_args

from pydantic import BeforeValidator, Field, model_validator

from wordkiln.core.specs.base import MAX_FILES, MAX_LISTED, FileName, RefText, Spec
from wordkiln.core.specs.job import AUTO, LEARN, EncoderSource, WithBase, WithEngine, WithIndex
from wordkiln.core.specs.languages import StemLanguage
from wordkiln.core.specs.text import TextSpec
from wordkiln.storage.manifest import Manifest
from wordkiln.vectors.spec import MAX_DIM


def _as_id(given: object) -> object:
    return str(given) if type(given) in (int, float) else given


DocumentId = Annotated[str, BeforeValidator(_as_id)]

# What a job takes from its base unless it says otherwise.
_CARRIED_PARAMS = ("vectors", "encoder", "dim", "k1", "b", "store_text", "seed")
_DOCUMENT_UNIT = ("document", "group_by", "order_by")


class IndexText(TextSpec):
    """With the `auto` tokenizer, `language` is auto, and `stem` follows it unless it is set."""

    @model_validator(mode="after")
    def _suits_search(self) -> Self:
        # Written past Pydantic, so that the fields still count as unset.
        if self.tokenizer == "auto":
            self.__dict__["language"] = self.language or AUTO
            if "stem" not in self.model_fields_set:
                stemmed = (name for name in self.languages if name in get_args(StemLanguage))
                self.__dict__["stem"] = next(stemmed, "english")
        return self


class IndexParams(Spec):
    vectors: RefText | None = LEARN
    """learn trains a table on these documents. Or the ref of a words model; null is none."""
    encoder: EncoderSource | None = None
    """A pretrained encoder that also ranks the documents: auto, an upload, or an encoder's ref."""
    dim: int = Field(128, ge=1, le=MAX_DIM)
    """Numbers in each learned vector."""
    k1: float = Field(1.5, ge=0, le=1000)
    """BM25: how slowly repeats of a term stop adding weight."""
    b: float = Field(0.75, ge=0, le=1)
    """BM25: how much a long document is marked down."""
    store_text: bool = True
    """Keep the documents' text, to give it back with hits."""
    remove: list[DocumentId] = Field([], max_length=MAX_LISTED, fail_fast=True)
    """The ids of documents to take out of the base."""
    rebuild: bool = False
    """Analyse the base's stored text again, with today's rules and the job's `text` settings."""
    threads: int | None = Field(None, ge=1, le=1024)
    """Empty means the cores available. Only one thread learns the same vectors on every run."""
    seed: int = Field(1, ge=0, le=2**63 - 1)
    """Seeds the learning of vectors."""


class IndexJob(WithIndex, WithBase, WithEngine):
    """Documents to search, by BM25, by vectors and by both."""

    kind = "index"

    algorithm: Literal["index"]
    params: IndexParams = IndexParams()
    files: list[FileName] = Field([], max_length=MAX_FILES, fail_fast=True)
    """Names of uploaded files. With a base there may be none."""
    text: IndexText = IndexText()

    def inherit(self, base: Manifest) -> Self:
        given = self.as_given()
        if given.get("params", {}).get("store_text") and not base.spec["params"]["store_text"]:
            raise self._unsuitable_base("stores no text; leave params.store_text out")
        # What makes a document is carried over only to files that are read as the base's were.
        is_alike = not given.get("read", {}).keys() & {"format", *_DOCUMENT_UNIT}
        read = ("field", "id_field", "keep_fields", *(_DOCUMENT_UNIT if is_alike else ()))
        for part, names in (("params", _CARRIED_PARAMS), ("read", read)):
            carried = {
                name: value for name, value in base.spec.get(part, {}).items() if name in names
            }
            given[part] = carried | given.get(part, {})
        given.setdefault("storage", base.spec.get("storage", "float32"))
        if given["params"].get("vectors", LEARN) or given["params"].get("encoder"):
            given.setdefault("index", base.spec.get("index", "exact"))
        if self.params.rebuild:
            if not base.spec["params"]["store_text"]:
                raise self._unsuitable_base("stores no text; build it again from its files")
            return self.model_validate(given | {"text": _chosen_text(base) | given.get("text", {})})
        if given.get("text", {}).get("language", AUTO) in (AUTO, None):
            given.get("text", {}).pop("language", None)
        return WithBase.inherit(self.model_validate(given), base)

    @model_validator(mode="after")
    def _can_be_indexed(self) -> Self:
        if not (self.files or self.base):
            raise ValueError("an index needs documents; name some files")
        if self.params.remove and not self.base:
            raise ValueError("params.remove takes documents out of a base; set base too")
        if self.params.rebuild and not self.base:
            raise ValueError("params.rebuild analyses a base again; set base too")
        if self.text.phrases and self.text.phrases.passes:
            raise ValueError(
                "text.phrases would hide a phrase's words from search, which already favours "
                "words that stand together; remove it"
            )
        # A base may bring an encoder that the job does not name.
        lacks_encoder = not self.params.encoder and (
            not self.base or "encoder" in self.params.model_fields_set
        )
        if lacks_encoder and self.engine != "local":
            raise ValueError("engine spreads an encoder's work; remove it, or set params.encoder")
        if lacks_encoder and not self.params.vectors and self.index != "exact":
            raise ValueError(
                "index speeds up the search of vectors, and params.vectors is null; remove it"
            )
        return self


def _chosen_text(base: Manifest) -> dict[str, Any]:
    """Return a base's text settings, without those that its job may have filled in by itself."""
    text = dict(base.spec["text"])
    if text["tokenizer"] == "auto":
        stem, languages = text.get("stem"), TextSpec.model_validate(text).languages
        if text.get("stop_words") in ("english+chinese", stem):
            text.pop("stop_words", None)
        if stem == "english" or stem in languages:
            del text["stem"]
        text.pop("language", None)
    return text
