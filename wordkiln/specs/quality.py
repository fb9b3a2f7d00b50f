"""How a version is scored, and what it must score to be promoted."""

from pydantic import Field

from wordkiln.specs.base import FileName, Spec


class EvaluationSpec(Spec):
    analogies: list[FileName] = Field([], max_length=100)
    """Uploaded files of `a b c d` questions."""
    pairs: list[FileName] = Field([], max_length=100)
    """Uploaded files of rated word pairs."""

    @property
    def files(self) -> list[str]:
        return [*self.analogies, *self.pairs]


class GateSpec(Spec):
    pass
