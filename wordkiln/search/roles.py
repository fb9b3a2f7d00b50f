"""The role of each of an index's terms, which `kernels.queries` describes."""

import numpy as np

from wordkiln.jit.arrays import Bytes, Counts, read_only
from wordkiln.search.kernels.queries import COMMON, CONTENT, EXACT, PAIR, SEGMENT
from wordkiln.text import terms
from wordkiln.text.kernels import analysis
from wordkiln.text.pipeline import TextPipeline
from wordkiln.text.stop_words import common_words
from wordkiln.text.streams import Spans, as_bytes, as_stream, as_tokens
from wordkiln.text.vocabulary import Vocabulary
from wordkiln.text.word_finder import WordFinder

WEIGHTS = np.array([1, 1, 0.8, 0.3, 0.3], np.float32)
"""What each role's terms count for in the hybrid score."""

_BY_FIRST_BYTE = np.full(256, CONTENT, np.uint8)
_BY_FIRST_BYTE[0xE3:0xEE] = SEGMENT  # Kana, Han and Hangul start with these.
_BY_FIRST_BYTE[[ord(terms.EXACT), ord(terms.CAPITALS), ord(analysis.PAIR)]] = EXACT, EXACT, PAIR
_CHARACTER_BYTES = 3
# A tokeniser splits `don't` and `l'hôtel`, and what it leaves of them is common too.
_REMNANTS = "t", "l", "d", "ll", "re", "ve", "m"


class Roles:
    """The roles under one text pipeline. Without the search analysis, all are `CONTENT`."""

    def __init__(self, pipeline: TextPipeline) -> None:
        self._is_analyzed = pipeline.rules.search
        words = [*filter(str.isalpha, common_words(pipeline.spec)), *_REMNANTS]
        stream = pipeline.stems(as_stream(words if self._is_analyzed else []))
        self._spans, self._common = Spans.of(stream), {*as_tokens(stream)}

    def of(self, vocabulary: Vocabulary) -> Bytes:
        if not (self._is_analyzed and len(vocabulary)):
            return read_only(np.full(len(vocabulary), CONTENT, np.uint8))
        roles = _by_spelling(vocabulary.text, vocabulary.bounds)
        common = WordFinder(vocabulary).in_spans(self._spans)
        roles[common[common >= 0]] = COMMON
        return read_only(roles)

    def of_term(self, term: str) -> int:
        if not self._is_analyzed:
            return CONTENT
        text = as_bytes(term)
        return COMMON if term in self._common else int(_by_spelling(text, np.r_[0, len(text)])[0])


def _by_spelling(text: Bytes, bounds: Counts) -> Bytes:
    roles: Bytes = _BY_FIRST_BYTE[text.take(bounds[:-1], mode="clip")]
    roles[(roles == SEGMENT) & (bounds[1:] - bounds[:-1] <= _CHARACTER_BYTES)] = CONTENT
    return roles
