"""Parameters of the neural language model."""

from typing import Literal

from pydantic import Field

from wordkiln.specs.dense import DenseParams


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
