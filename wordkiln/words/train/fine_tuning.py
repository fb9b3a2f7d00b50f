"""How fine-tuning keeps what a base's vectors know.

Untrained output weights send meaningless gradients, which wreck the vectors. So the vectors are
scaled to the length that the learning rates suit, stay still while the rest catches up, and then
move at a fraction of the pace of new words.
"""

import math
from dataclasses import dataclass
from typing import Self

from wordkiln.vectors.embeddings import Embeddings
from wordkiln.vectors.spec import TableParams

_WARM_UP_EPOCHS = 2
_INHERITED_PACE = 0.2


@dataclass(frozen=True)
class FineTuning:
    epochs: int
    """The job's own, and those of the warm-up."""
    warm_up: float = 0.0
    """The share of the run for which the base's vectors stay still."""
    pace: float = 1.0
    """The share of each step that they take afterwards."""
    scale: float = 1.0
    """A power of two, so that scaling back restores a still vector exactly."""

    @classmethod
    def choose(cls, params: TableParams, base: Embeddings | None, length: float) -> Self:
        """`base` is the base, if its output weights cannot be used."""
        if base is None:
            return cls(params.epochs, pace=0.0 if params.freeze else 1.0)
        epochs, mean = params.epochs + _WARM_UP_EPOCHS, float(base.norms.mean())
        return cls(
            epochs,
            warm_up=_WARM_UP_EPOCHS / epochs,
            pace=0.0 if params.freeze else _INHERITED_PACE,
            scale=2.0 ** round(math.log2(length / mean)) if mean else 1.0,
        )

    def pace_at(self, done: float) -> float:
        return 0.0 if done < self.warm_up else self.pace
