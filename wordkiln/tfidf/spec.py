"""The job and the parameters of tf-idf. Those that scikit-learn has keep its names and defaults."""

from collections import Counter
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, StringConstraints, field_validator, model_validator

from wordkiln.core.specs.base import Spec
from wordkiln.core.specs.job import WithEngine

MAX_NGRAM = 16


class DocumentCount(Spec):
    count: int = Field(ge=0, le=2**62)

    def of(self, documents: int) -> float:
        return self.count


class DocumentRatio(Spec):
    ratio: float = Field(ge=0, le=1)

    def of(self, documents: int) -> float:
        return self.ratio * documents


def _spelled_out(limit: Any) -> Any:
    """Spell out a bare number as scikit-learn reads it, since JSON confuses 1 and 1.0."""
    if isinstance(limit, bool) or not isinstance(limit, int | float):
        return limit
    is_count = isinstance(limit, int) or (limit > 1 and limit.is_integer())
    return {"count" if is_count else "ratio": limit}


DocumentLimit = Annotated[
    DocumentCount | DocumentRatio,
    BeforeValidator(
        _spelled_out,
        json_schema_input_type=Annotated[float, Field(ge=0)] | DocumentCount | DocumentRatio,
    ),
]
NgramLength = Annotated[int, Field(ge=1, le=MAX_NGRAM)]
Term = Annotated[str, StringConstraints(pattern=r"^[^\x1e\x1f]+$", max_length=1000)]
Terms = Annotated[list[Term], Field(min_length=1, fail_fast=True)]
Columns = Annotated[dict[Term, int], Field(fail_fast=True)]


class TfidfParams(Spec):
    analyzer: Literal["word", "char", "char_wb"] = "word"
    """Terms are made of tokens, of characters, or of characters within one word."""
    ngram_range: tuple[NgramLength, NgramLength] = (1, 1)
    """The fewest and the most tokens or characters in a term."""
    min_df: DocumentLimit | None = None
    """Drop terms found in fewer documents: {"count": n} or {"ratio": r}."""
    max_df: DocumentLimit | None = None
    """Drop terms found in more documents: {"count": n} or {"ratio": r}."""
    max_features: int | None = Field(None, ge=1, le=2**31 - 1)
    """Keep only this many of the most frequent terms."""
    vocabulary: Terms | Columns | None = None
    """Use exactly these terms, in this order; or a map from each term to its column."""
    binary: bool = False
    """Count a term once in a document, however often it occurs."""
    norm: Literal["l2", "l1"] | None = "l2"
    """Scale each row to length 1 in this norm; null leaves it."""
    use_idf: bool = True
    """Weigh terms by ln(n / df) + 1."""
    smooth_idf: bool = True
    """Add 1 to both n and df."""
    sublinear_tf: bool = False
    """Use 1 + ln(count) for a term's count."""
    k1: float = Field(1.2, ge=0, le=1000)
    """BM25: how slowly repeats of a term stop adding weight."""
    b: float = Field(0.75, ge=0, le=1)
    """BM25: how much a long document is marked down."""
    threads: int | None = Field(None, ge=1, le=1024)
    """Empty means the cores available. The result is the same for any number."""

    @property
    def fixed_terms(self) -> list[str] | None:
        if isinstance(self.vocabulary, dict):
            return sorted(self.vocabulary, key=self.vocabulary.__getitem__)
        return self.vocabulary

    @field_validator("ngram_range")
    @classmethod
    def _lengths_are_ordered(cls, lengths: tuple[int, int]) -> tuple[int, int]:
        if lengths[0] > lengths[1]:
            raise ValueError(f"put the shorter length first: [{lengths[1]}, {lengths[0]}]")
        return lengths

    @field_validator("vocabulary")
    @classmethod
    def _each_term_has_one_column(cls, terms: Any) -> Any:
        if isinstance(terms, dict) and sorted(terms.values()) != list(range(len(terms) or 1)):
            raise ValueError("give at least one term, and number the columns 0, 1, 2 and so on")
        if isinstance(terms, list) and len(set(terms)) < len(terms):
            raise ValueError(f"{Counter(terms).most_common(1)[0][0]!r} is repeated; list it once")
        return terms

    @model_validator(mode="after")
    def _limits_leave_room(self) -> Self:
        low, high = self.min_df, self.max_df
        if low and high and type(low) is type(high) and low.of(1) > high.of(1):
            raise ValueError("min_df is above max_df, so no term could pass both")
        return self


class TfidfJob(WithEngine):
    """Term weights, as scikit-learn's TfidfVectorizer makes them."""

    kind = "terms"

    algorithm: Literal["tfidf"]
    params: TfidfParams = TfidfParams()
