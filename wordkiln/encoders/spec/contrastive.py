"""The job and the parameters of contrastive training."""

from typing import Literal

from wordkiln.core.specs.presets import Recipe
from wordkiln.vectors.spec import ContrastiveParams, DenseJob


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
