"""The job and the parameters of contrastive training."""

from typing import Literal, Self

from pydantic import Field, model_validator

from wordkiln.core.specs.presets import Recipe
from wordkiln.vectors.spec import MAX_DIM, DenseJob, TableParams


class ContrastiveParams(TableParams):
    dim: int = Field(256, ge=1, le=MAX_DIM)
    """Numbers in each vector. Fine-tuning takes it from the base."""
    min_count: int = Field(1, ge=1, le=10**12)
    """Words seen fewer times are left out. Rare words say the most about a text."""
    epochs: int = Field(10, ge=1, le=10_000)
    """Passes over the pairs or passages."""
    learning_rate: float = Field(0.4, gt=0, le=10)
    """AdaGrad's step size."""
    batch: int = Field(256, ge=2, le=8192)
    """The most pairs in a batch. Each text must pick its partner from among them."""
    temperature: float | None = Field(None, ge=0.01, le=10)
    """Lower favours exact words, higher topics. Empty means 0.2 to 0.07, as the corpus grows."""


class ContrastiveJob(DenseJob):
    """Word vectors for comparing whole texts, learned from the text alone or from pairs."""

    learns_from_pairs = True
    presets = {
        "fast": Recipe(35, 1, 4, {}, {}, 4),
        "balanced": Recipe(85, 3, 10, {}, {}, 10),
        "best": Recipe(255, 5, 10, {}, {"dim": 512}, 10),
    }

    algorithm: Literal["contrastive"]
    params: ContrastiveParams = ContrastiveParams()

    @model_validator(mode="after")
    def _is_local(self) -> Self:
        return self._refuse("does not apply to contrastive, which trains on one machine", "engine")
