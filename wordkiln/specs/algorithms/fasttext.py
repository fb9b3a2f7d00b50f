"""The job and the parameters of fastText."""

from typing import Any, Literal, Self

from pydantic import Field, model_validator

from wordkiln.artifacts.manifest import Manifest
from wordkiln.specs.dense import DenseJob, WindowParams
from wordkiln.specs.presets import Recipe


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


class FastTextJob(DenseJob):
    """Word vectors that also cover rare and misspelt words."""

    presets = {
        "fast": Recipe(35, 1, 10, {}, {}),
        "balanced": Recipe(85, 3, 25, {}, {}),
        "best": Recipe(100, 5, 30, {"negative": 12}, {"dim": 200}),
    }

    algorithm: Literal["fasttext"]
    params: FastTextParams = FastTextParams()

    def inherited_params(self, base: Manifest) -> dict[str, Any]:
        if not base.subwords:
            raise self._unsuitable_base(
                "has no subwords, which fasttext needs; fine-tune it with word2vec or glove"
            )
        return super().inherited_params(base) | base.subwords
