"""Rows as stems without their common words, from which labels get keywords and texts get topics."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from wordkiln.core.context import JobContext
from wordkiln.core.specs.text import TextSpec
from wordkiln.jit.arrays import Counts, Floats, Ids
from wordkiln.jit.strings import END
from wordkiln.text.pipeline import TextPipeline
from wordkiln.text.stop_words import common_words
from wordkiln.text.streams import DOCUMENT_END, Spans, as_stream
from wordkiln.text.tables import Interner
from wordkiln.training.contrastive.kernels.pooled import Sparse, new_places, weigh_texts
from wordkiln.training.corpus.identification import word_spec

_ROWS_AT_ONCE = 2048
_MOST_TERMS = 100_000


@dataclass(frozen=True)
class Terms:
    pipeline: TextPipeline
    stems: list[str]
    words: list[str]
    """Each stem's commonest spelling."""
    ids: Ids
    """The rows' stems, with `END` after each row."""
    counts: Counts
    frequencies: Counts
    weights: Floats
    matrix: Sparse
    """Each row's tf-idf weights, at length 1."""

    @classmethod
    def of(
        cls, documents: list[str], text: TextSpec, context: JobContext, threads: int | None
    ) -> Self:
        """A stem that only one row has is left out, unless there are no others."""
        pipeline = TextPipeline(word_spec(text, "\n".join(documents[:: 1 + len(documents) // 500])))
        blocks = (
            DOCUMENT_END.join([*documents[at : at + _ROWS_AT_ONCE], ""])
            for at in range(0, len(documents), _ROWS_AT_ONCE)
        )
        seen, stems = Interner(), Interner()
        tokens = context.mapper(threads)(lambda block: Spans.of(pipeline.words(block)), blocks)
        ids = np.concatenate([*map(seen.add, tokens)])
        words, common = seen.spans().strings(), {*common_words(pipeline.spec)}
        of_words = stems.add(Spans.of(pipeline.stems(as_stream(words))))
        uses, size = np.bincount(ids[ids >= 0], minlength=len(words)), len(stems)
        # Items may be numbers, but in prose a number or a lone letter says nothing of a topic.
        is_plain = pipeline.spec.tokenizer == "tokens"
        says = [
            is_plain or (w not in common and not w.isdigit() and (len(w) > 1 or not w.isascii()))
            for w in words
        ]
        ids = np.append(np.where(says, of_words, size), END).astype(np.int32)[ids]
        ones = np.ones(size + 1, np.float32)
        frequencies = np.bincount(
            weigh_texts(ids, ones, new_places(size + 1)).columns, None, size + 1
        )[:size]
        kept = np.argsort(-frequencies, kind="stable")[:_MOST_TERMS]
        kept = kept[frequencies[kept] >= min(2, max(frequencies.max(initial=1), 1))]
        numbers = np.full(size + 2, -2, np.int32)
        numbers[kept], numbers[END] = np.arange(len(kept)), END
        ids = numbers[ids]
        ids, spellings = ids[ids >= END], np.zeros(size, np.int64)
        order = np.argsort(uses * np.array(says, bool), kind="stable")
        spellings[of_words[order]] = order
        weights = np.log((1 + len(documents)) / (1 + frequencies[kept]), dtype=np.float32) + 1
        matrix = weigh_texts(ids, weights, new_places(len(kept)))
        owners = np.arange(len(documents)).repeat(np.diff(matrix.starts))
        matrix.values[...] /= np.sqrt(np.bincount(owners, matrix.values**2))[owners]
        counts = np.bincount(ids[ids >= 0], minlength=len(kept))
        spelled = [words[at] for at in spellings[kept].tolist()]
        stemmed = stems.spans().select(kept).strings()
        return cls(pipeline, stemmed, spelled, ids, counts, frequencies[kept], weights, matrix)

    @property
    def owners(self) -> Counts:
        """The row of each of the matrix's entries."""
        return np.arange(len(self.matrix.starts) - 1).repeat(np.diff(self.matrix.starts))
