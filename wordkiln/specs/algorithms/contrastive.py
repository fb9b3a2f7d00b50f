"""The job and the parameters of contrastive training."""

from pydantic import Field

from wordkiln.specs.dense import MAX_DIM, TableParams


class ContrastiveParams(TableParams):
    dim: int = Field(256, ge=1, le=MAX_DIM)
    """Numbers in each vector. Fine-tuning takes it from the base."""
    min_count: int = Field(1, ge=1, le=10**12)
    """Words seen fewer times are left out. Rare words say the most about a text."""
    epochs: int = Field(10, ge=1, le=10_000)
    """Passes over the pairs or passages."""
    learning_rate: float = Field(0.2, gt=0, le=10)
    """AdaGrad's step size."""
    batch: int = Field(256, ge=2, le=8192)
    """The most pairs in a batch. Each text must pick its partner from among them."""
    temperature: float = Field(0.15, ge=0.01, le=10)
    """Cosines are divided by this. Lower favours exact words, and higher favours topics."""
