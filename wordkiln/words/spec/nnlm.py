"""The job and the parameters of the neural language model."""

from typing import Any, Literal

from pydantic import Field

from wordkiln.core.specs.presets import Recipe
from wordkiln.storage.manifest import Manifest
from wordkiln.vectors.spec import DenseJob, DenseParams


class NnlmParams(DenseParams):
    window: int = Field(5, ge=1, le=100)
    """How many previous words the next is predicted from. Fine-tuning takes it from the base."""
    hidden: int = Field(63, ge=1, le=4096)
    """Units in the tanh layer. Fine-tuning takes it from the base."""
    loss: Literal["sampled", "softmax"] = "sampled"
    """A softmax over a sample of the words, or over all of a small vocabulary."""
    negative: int = Field(128, ge=1, le=100_000)
    """Noise words drawn for each mini-batch, under the sampled loss."""
    batch_size: int | None = Field(None, ge=1, le=4096)
    """Examples in a mini-batch. Empty means 128, or fewer for a small corpus."""
    learning_rate: float = Field(0.2, gt=0, le=10)
    """AdaGrad's step size."""
    dropout: float = Field(0.15, ge=0, le=0.9)
    """The share of the previous words' numbers that each training step leaves out."""
    held_out: int = Field(30_000, ge=0, le=10**7)
    """Words kept from training to measure perplexity on, but never over 5% of the text."""


class NnlmJob(DenseJob):
    """Word vectors, and a model that predicts the next word."""

    presets = {
        "fast": Recipe(20, 1, 2, {}, {}, 2),
        "balanced": Recipe(40, 1, 5, {}, {}, 5),
        "best": Recipe(85, 5, 5, {}, {}, 5),  # More epochs overfit.
    }

    algorithm: Literal["nnlm"]
    params: NnlmParams = NnlmParams()

    def inherited_params(self, base: Manifest) -> dict[str, Any]:
        if base.algorithm != self.algorithm:
            raise self._unsuitable_base("is not an nnlm model; fine-tune it with word2vec or glove")
        shape = {name: base.spec["params"][name] for name in ("window", "hidden")}
        return super().inherited_params(base) | shape
