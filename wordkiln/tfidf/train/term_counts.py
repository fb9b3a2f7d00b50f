"""Counting the terms of a sparse model: a pure function of each block, and a merge."""

import re
from typing import NamedTuple

import numpy as np

from wordkiln.jit.arrays import Array, Bytes, Counts
from wordkiln.jit.strings import END
from wordkiln.text.kernels.word_ids import add_rows, tally
from wordkiln.text.streams import DOCUMENT_END, Spans, as_stream
from wordkiln.text.tables import Interner, StringTable, enlarged
from wordkiln.tfidf.analyzer import Analyzer
from wordkiln.training.corpus.numbering import numbered

_BLANK = re.compile(rf"{DOCUMENT_END}[^\S{DOCUMENT_END}]*+(?={DOCUMENT_END})")


class BlockCounts(NamedTuple):
    terms: Bytes
    """The distinct terms, as a stream."""
    tallies: Counts
    """Each term's count and document frequency."""
    documents: int


def count_block(analyzer: Analyzer, block: str) -> BlockCounts:
    """Count the terms of a block of whole documents. Blank documents are skipped."""
    spans = analyzer.terms(_BLANK.sub("", DOCUMENT_END + block)[1:])
    # Runs of several words repeat far less than words do.
    repeats = 8 if analyzer.params.ngram_range[1] == 1 or analyzer.params.analyzer != "word" else 2
    terms = Interner(min(len(spans.starts) // repeats, 1 << 20))
    ids = numbered(terms, spans)
    documents = int(np.count_nonzero(ids == END))
    return BlockCounts(terms.spans().source, np.stack(tally(ids, len(terms)), 1), documents)


class TermCounts:
    """The sum of blocks' counts, for every term or only for the `fixed` ones, in their order."""

    def __init__(self, fixed: list[str] | None) -> None:
        self.terms = Interner.of(Spans.of(as_stream(fixed or [])))
        self._fixed: StringTable | None = self.terms.finish() if fixed else None
        self._tallies = np.zeros((len(self.terms), 2), np.int64)
        self.documents = 0
        self.total = 0
        """The number of terms in the text, whether kept or not."""

    def counts(self) -> Counts:
        return self._tallies[: len(self.terms), 0]

    def document_frequencies(self) -> Counts:
        return self._tallies[: len(self.terms), 1]

    def add(self, block: BlockCounts) -> None:
        spans = Spans.of(block.terms)
        ids = self._fixed.find(spans) if self._fixed else self.terms.add(spans)
        if len(self.terms) > len(self._tallies):
            self._tallies = enlarged(self._tallies, 4 * len(self.terms))
        add_rows(self._tallies, ids, block.tallies)
        self.documents += block.documents
        self.total += int(block.tallies[:, 0].sum())

    def keep_only(self, kept: Array) -> None:
        """Drop the terms that the mask `kept` leaves out."""
        self._tallies = self._tallies[: len(kept)][kept]
        self.terms = Interner.of(self.terms.spans().select(kept))
