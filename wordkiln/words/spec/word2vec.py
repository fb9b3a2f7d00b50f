"""The job and the parameters of word2vec."""

from typing import Literal, Self

from pydantic import model_validator

from wordkiln.core.specs.job import WithActors
from wordkiln.core.specs.presets import Recipe
from wordkiln.vectors.spec import DenseJob, WindowParams

_SUBSAMPLED = {"sample": 1e-4, "learning_rate": 0.05}
_WIDE_CBOW = {"architecture": "cbow", "dim": 200, "window": 8, "negative": 48}
_GENTLE = {"sample": 5e-5, "learning_rate": 0.035}


class Word2VecParams(WindowParams):
    pass


class Word2VecJob(WithActors, DenseJob):
    """Word vectors: quick, and a good first choice."""

    presets = {
        "fast": Recipe(50, 1, 10, {}, _SUBSAMPLED, 3),
        "balanced": Recipe(170, 3, 25, {}, _SUBSAMPLED, 5),
        "best": Recipe(375, 5, 30, {"negative": 12}, _WIDE_CBOW | _GENTLE, 8),
    }

    algorithm: Literal["word2vec"]
    params: Word2VecParams = Word2VecParams()

    @property
    def has_items(self) -> bool:
        """Whether the documents are baskets or histories, to recommend from."""
        return bool(self.read.group_by) or self.params.window == "document"

    @model_validator(mode="after")
    def _full_softmax_is_local(self) -> Self:
        if self.params.loss == "softmax" and self.engine != "local":
            raise ValueError(
                "engine does not apply to the softmax loss, which trains on one machine; remove it"
            )
        return self
