"""What all of an index's segments share: its text pipeline, and the models that give vectors."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from wordkiln.core.specs.text import TextSpec
from wordkiln.encoders.copies import PREFIX, held_encoder
from wordkiln.encoders.pretrained import encoder as pretrained
from wordkiln.jit.arrays import Array, Arrays, Floats
from wordkiln.search.roles import Roles
from wordkiln.search.segment import PART_PREFIX, PASSAGE_PREFIX
from wordkiln.text.pipeline import TextPipeline
from wordkiln.vectors.copies import open_copy
from wordkiln.vectors.encoder import Encoder
from wordkiln.vectors.geometry import unit_rows

MODEL_PREFIX = "model_"
SHARED = (MODEL_PREFIX, PREFIX, "stop_words", "text_rules")
"""How the names of these arrays start."""

_SUBJECTS = [
    *("How long should bread dough rise?", "The striker scored twice in the second half."),
    *("symptoms of iron deficiency", "The compiler reported a missing header file."),
    *("Can I cancel my hotel booking?", "Glaciers carved these valleys long ago."),
]


class Directions(NamedTuple):
    """A unit vector for each query, or zeros for a text with no known token."""

    vectors: Floats
    coverage: Array
    """The share of each query's subword tokens that a pretrained encoder knows, or else 1."""


class WordTable:
    """The table that `params.vectors` learned or named."""

    prefix, unrelated = PASSAGE_PREFIX, 0.0

    def __init__(self, encoder: Encoder) -> None:
        self.encoder = encoder

    def encode(self, texts: Sequence[str], threads: int | None) -> Directions:
        return Directions(self.encoder.encode(texts, "query").vectors, np.ones(len(texts)))


class Pretrained:
    """The encoder of `params.encoder`."""

    prefix = PART_PREFIX

    def __init__(self, encoder: pretrained.Encoder) -> None:
        self.encoder, self._prompt_tokens = encoder, int(encoder.plan([""], "query").tokens[0])

    def encode(self, texts: Sequence[str], threads: int | None) -> Directions:
        vectors = np.zeros((len(texts), self.encoder.dim), np.float32)
        coverage = np.zeros(len(texts))
        if places := [at for at, text in enumerate(texts) if text.strip()]:
            encoded = self.encoder.encode([texts[at] for at in places], "query", threads)
            own_tokens = np.maximum(encoded.tokens - self._prompt_tokens, 1)
            coverage[places] = np.maximum(1 - (encoded.tokens - encoded.known) / own_tokens, 0)
            vectors[places] = unit_rows(encoded.vectors)
            vectors[coverage == 0] = 0
        return Directions(vectors, coverage)

    @cached_property
    def unrelated(self) -> float:
        """The cosine of texts on different subjects, which is 0 for MiniLM and 0.7 for E5."""
        queries = self.encoder.unit_vectors(_SUBJECTS[::2], "query")
        cosines = queries @ self.encoder.unit_vectors(_SUBJECTS[1::2], "document").T
        return float(np.clip(cosines.mean(), 0, 0.95))


class Models:
    def __init__(self, text: TextSpec, arrays: Arrays) -> None:
        self.arrays = {name: array for name, array in arrays.items() if name.startswith(SHARED)}
        self.pipeline = TextPipeline.from_arrays(text, arrays)
        self.roles = Roles(self.pipeline)
        has_table = f"{MODEL_PREFIX}settings" in arrays
        self.table = WordTable(open_copy(arrays, MODEL_PREFIX)) if has_table else None
        self.pretrained = Pretrained(encoder) if (encoder := held_encoder(arrays)) else None
        self.all: list[WordTable | Pretrained] = [
            own for own in (self.table, self.pretrained) if own
        ]
