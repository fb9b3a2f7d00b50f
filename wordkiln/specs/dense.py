"""Parameters of the algorithms that train dense vectors."""

from typing import Any, Literal, Self

from pydantic import Field, model_validator

from wordkiln.specs.base import Spec

MAX_DIM = 4096


class TableParams(Spec):
    """What every algorithm that trains a table of vectors has."""

    dim: int = Field(100, ge=1, le=MAX_DIM)
    """Numbers in each vector. Fine-tuning takes it from the base."""
    min_count: int = Field(5, ge=1, le=10**12)
    """Words seen fewer times are left out."""
    max_vocab: int | None = Field(None, ge=2, le=2**31 - 1)
    """Keep only this many of the most frequent words."""
    epochs: int = Field(5, ge=1, le=10_000)
    """Passes over the text."""
    learning_rate: float = Field(0.025, gt=0, le=10)
    """The size of the first steps."""
    threads: int | None = Field(None, ge=1, le=1024)
    """Empty means the cores available. Only one thread gives the same bytes on every run."""
    seed: int = Field(1, ge=0, le=2**63 - 1)
    """Seeds every random choice."""
    freeze: bool = False
    """When fine-tuning, leave the base's words where they are and learn only new ones."""


class DenseParams(TableParams):
    window: int = Field(5, ge=1, le=1000)
    """The farthest that a context word may be, on each side."""


class WindowParams(DenseParams):
    """What word2vec and fastText share."""

    architecture: Literal["skipgram", "cbow"] = "skipgram"
    """Predict each word from one neighbour at a time, or from all of them together."""
    loss: Literal["negative", "hierarchical", "softmax"] = "negative"
    """Negative sampling, a Huffman tree, or the full softmax for small vocabularies."""
    negative: int = Field(5, ge=1, le=1000)
    """Noise words for each position, under negative sampling."""
    noise_exponent: float = Field(0.75, ge=-2, le=2)
    """Noise words are drawn in proportion to their counts raised to this power."""
    sample: float = Field(1e-3, ge=0, le=1)
    """Words with a greater share of the text than this are thinned out. 0 keeps them all."""
    sample_rule: Literal["reference", "paper"] = "reference"
    """Keep a word with probability sqrt(t/f) + t/f (reference) or sqrt(t/f) (paper)."""
    num_skips: int | None = Field(None, ge=1, le=2000)
    """Skip-gram: train on at most this many context words a position. Empty means all."""
    context: Literal["mean", "sum"] = "mean"
    """CBOW: how the context's vectors are combined."""

    @model_validator(mode="after")
    def _num_skips_needs_skipgram(self) -> Self:
        if self.num_skips is not None and self.architecture != "skipgram":
            raise ValueError("num_skips applies only to skipgram; remove it, or use skipgram")
        return self


class Word2VecParams(WindowParams):
    pass


class FastTextParams(WindowParams):
    loss: Literal["negative", "hierarchical"] = "negative"
    """Negative sampling, or a Huffman tree."""
    learning_rate: float = Field(0.05, gt=0, le=10)
    """The size of the first steps."""
    sample: float = Field(1e-4, ge=0, le=1)
    """Words with a greater share of the text than this are thinned out. 0 keeps them all."""
    min_n: int = Field(3, ge=1, le=32)
    """The shortest character n-gram. Use 1 for Chinese."""
    max_n: int = Field(6, ge=1, le=32)
    """The longest character n-gram. Use 2 for Chinese."""
    buckets: int = Field(2_000_000, ge=1, le=2**31 - 1)
    """N-grams are hashed into this many buckets; only those that are used take memory."""

    @model_validator(mode="after")
    def _lengths_are_ordered(self) -> Self:
        if self.min_n > self.max_n:
            raise ValueError(f"min_n ({self.min_n}) must not be above max_n ({self.max_n})")
        return self


def _glove_epochs(params: dict[str, Any]) -> int:
    return 50 if params.get("dim", 100) < 300 else 100


class GloveParams(DenseParams):
    window: int = Field(10, ge=1, le=1000)
    """The farthest that a context word may be, on each side."""
    epochs: int = Field(default_factory=_glove_epochs, ge=1, le=10_000)
    """Passes over the co-occurrences: 50 below 300 dimensions, else 100."""
    learning_rate: float = Field(0.05, gt=0, le=10)
    """AdaGrad's step size."""
    x_max: float = Field(100, gt=0, le=1e12)
    """Co-occurrence counts from here up get the full weight."""
    alpha: float = Field(0.75, ge=0, le=10)
    """Smaller counts are weighted (x / x_max) ** alpha."""
    memory_mb: int = Field(1024, ge=1, le=2**24)
    """Memory for counting co-occurrences; beyond it they spill to disk, with the same result."""
