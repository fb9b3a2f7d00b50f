"""The job and the parameters of fastText."""

import re
from collections.abc import Sequence
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from wordkiln.core.specs.job import WithActors
from wordkiln.core.specs.presets import Recipe
from wordkiln.storage.manifest import Manifest
from wordkiln.vectors.spec import DenseJob, WindowParams

_HAN_WORD = re.compile("[\u3400-\u9fff]+")
_SAMPLED_WORDS = 10_000


class FastTextParams(WindowParams):
    loss: Literal["negative", "hierarchical"] = "negative"
    """Negative sampling, or a Huffman tree."""
    learning_rate: float = Field(0.05, gt=0, le=10)
    """The size of the first steps."""
    sample: float = Field(1e-4, ge=0, le=1)
    """Words with a greater share of the text than this are thinned out. 0 keeps them all."""
    min_n: int = Field(3, ge=1, le=32)
    """The shortest character n-gram. If neither length is set, Chinese gets 1."""
    max_n: int = Field(6, ge=1, le=32)
    """The longest character n-gram. If neither length is set, Chinese gets 2."""
    buckets: int = Field(2_000_000, ge=1, le=2**31 - 1)
    """N-grams are hashed into this many buckets; only those that are used take memory."""

    @model_validator(mode="after")
    def _lengths_are_ordered(self) -> Self:
        if self.min_n > self.max_n:
            raise ValueError(f"min_n ({self.min_n}) must not be above max_n ({self.max_n})")
        return self


class FastTextJob(WithActors, DenseJob):
    """Word vectors that also cover rare and misspelt words."""

    presets = {
        "fast": Recipe(35, 1, 10, {}, {}, 2),
        "balanced": Recipe(85, 3, 25, {}, {}, 5),
        "best": Recipe(100, 5, 30, {"negative": 12}, {"dim": 200}, 5),
    }

    algorithm: Literal["fasttext"]
    params: FastTextParams = FastTextParams()

    def with_vocabulary(self, words: Sequence[str]) -> Self:
        """Return the job with shorter n-grams for Chinese, whose words mostly have two
        characters."""
        sample = words[:_SAMPLED_WORDS]
        is_chinese = 2 * sum(bool(_HAN_WORD.fullmatch(word)) for word in sample) > len(sample)
        if not is_chinese or {"min_n", "max_n"} & self.params.model_fields_set:
            return self
        params = self.params.model_copy(update={"min_n": 1, "max_n": 2})
        return self.model_copy(update={"params": params})

    def inherited_params(self, base: Manifest) -> dict[str, Any]:
        if not base.subwords:
            raise self._unsuitable_base(
                "has no subwords, which fasttext needs; fine-tune it with word2vec or glove"
            )
        return super().inherited_params(base) | base.subwords
