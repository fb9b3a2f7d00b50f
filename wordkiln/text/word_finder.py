"""Looking up many words at once, exactly as they are written."""

from collections.abc import Sequence

import numpy as np

from wordkiln.jit.arrays import Ids, read_only
from wordkiln.jit.strings import ABSENT
from wordkiln.text.kernels.word_rows import Words, find_rows
from wordkiln.text.streams import TOKEN_END, Spans
from wordkiln.text.vocabulary import Vocabulary


class WordFinder:
    """Finds words' rows, with a negative row for an unknown word. Kernels take its `parts`."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary, arrays = vocabulary, vocabulary.arrays()
        names = "text", "bounds", "bucket_starts", "bucket_members"
        text, bounds, starts, members = (read_only(arrays[f"vocab_{name}"]) for name in names)
        self.parts: Words = text, bounds, starts, members

    def in_spans(self, spans: Spans) -> Ids:
        return find_rows(self.parts, *spans)

    def in_list(self, words: Sequence[str]) -> Ids:
        joined = bytearray(TOKEN_END.join(words) + TOKEN_END, "utf-8", "surrogatepass")
        spans = Spans.of(np.frombuffer(joined, np.uint8))
        if len(spans.starts) == len(words):
            return self.in_spans(spans)
        rows = map(self._vocabulary.index, words)  # there are none, or one holds the separator
        return np.array([ABSENT if row is None else row for row in rows], np.int32)
