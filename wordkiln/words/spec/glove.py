"""The job and the parameters of GloVe."""

from typing import Any, Literal

from pydantic import Field

from wordkiln.core.specs.job import WithEngine
from wordkiln.core.specs.presets import Recipe
from wordkiln.vectors.spec import DenseJob, DenseParams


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


class GloveJob(WithEngine, DenseJob):
    """Word vectors from co-occurrence counts."""

    presets = {
        "fast": Recipe(85, 5, 25, {"x_max": 10}, {}, 3),
        "balanced": Recipe(255, 15, 50, {"x_max": 10}, {}, 5),
        "best": Recipe(850, 25, 100, {"x_max": 10}, {}, 5),
    }
    preset_with_base = "balanced"

    algorithm: Literal["glove"]
    params: GloveParams = GloveParams()
