"""The `Encoder` protocol, through which an index or a classifier gets the vectors of texts."""

from collections.abc import Sequence
from typing import Protocol

from wordkiln.core.queries.cost import Cost
from wordkiln.jit.arrays import Array
from wordkiln.text.streams import Text
from wordkiln.vectors.matrices import Storage
from wordkiln.vectors.pooling import Pooled
from wordkiln.vectors.results import InputType, Pooling


class Encoder(Protocol):
    """Turns texts into vectors. It needs no vocabulary, and threads may share one."""

    dim: int

    @property
    def cost(self) -> Cost:
        """The cost estimate for encoding a batch of texts."""

    def encode(
        self,
        texts: Sequence[Text],
        input_type: InputType,
        *,
        pooling: Pooling | None = None,
        normalize: bool = True,
    ) -> Pooled:
        """Return a unit vector for each text, or zeros for a text with no known token.

        The keywords are the options of the `embed` query. An encoder may refuse them.
        """

    def word_shares(self, text: Text) -> tuple[list[str], Array]:
        """Return a text's words, and each one's share of its vector. An encoder may give none."""

    def stored(self, storage: Storage) -> dict[str, Array]:
        """Return the arrays from which `copies.open_copy` opens the encoder again."""
