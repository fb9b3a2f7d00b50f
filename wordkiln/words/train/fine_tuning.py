"""Fine-tuning without destroying a base's vectors.

Untrained output weights send meaningless gradients, which wreck the vectors. So the vectors are
scaled to the length that the learning rates suit, are frozen during a warm-up, and then move at a
fraction of the learning rate of new words.
"""

import math
from dataclasses import dataclass
from typing import Self

from wordkiln.vectors.embeddings import Embeddings
from wordkiln.vectors.spec import TableParams

_WARM_UP_EPOCHS = 2
_INHERITED_RATE_SCALE = 0.2


@dataclass(frozen=True)
class FineTuning:
    epochs: int
    """The job's own epochs plus those of the warm-up."""
    warm_up: float = 0.0
    """The fraction of the run for which the base's vectors are frozen."""
    rate_scale: float = 1.0
    """The multiple of the learning rate for the base's vectors afterwards."""
    scale: float = 1.0
    """The vectors' scale: a power of two, so that scaling back restores a frozen vector exactly."""

    @classmethod
    def choose(cls, params: TableParams, base: Embeddings | None, length: float) -> Self:
        """Plan the fine-tuning. Pass `base` only if its output weights cannot be used."""
        if base is None:
            return cls(params.epochs, rate_scale=0.0 if params.freeze else 1.0)
        epochs, mean = params.epochs + _WARM_UP_EPOCHS, float(base.norms.mean())
        return cls(
            epochs,
            warm_up=_WARM_UP_EPOCHS / epochs,
            rate_scale=0.0 if params.freeze else _INHERITED_RATE_SCALE,
            scale=2.0 ** round(math.log2(length / mean)) if mean else 1.0,
        )

    def rate_scale_at(self, done: float) -> float:
        return 0.0 if done < self.warm_up else self.rate_scale
