"""The role of each of an index's terms, which `kernels.queries` describes."""

import numpy as np

from wordkiln.jit.arrays import Bytes, Counts, read_only
from wordkiln.search.kernels.queries import COMMON, CONTENT, EXACT, PAIR, SEGMENT
from wordkiln.text import terms
from wordkiln.text.kernels import analysis
from wordkiln.text.pipeline import TextPipeline
from wordkiln.text.stop_words import common_words
from wordkiln.text.streams import as_stream, as_tokens
from wordkiln.text.vocabulary import Vocabulary
from wordkiln.text.word_finder import WordFinder

WEIGHTS = np.array([1, 1, 0.8, 0.3, 0.3], np.float32)
"""What each role's terms count for in the hybrid score."""

_BY_FIRST_BYTE = np.full(256, CONTENT, np.uint8)
_BY_FIRST_BYTE[0xE3:0xEE] = SEGMENT  # Kana, Han and Hangul start with these.
_BY_FIRST_BYTE[[ord(terms.EXACT), ord(terms.CAPITALS), ord(analysis.PAIR)]] = EXACT, EXACT, PAIR
_CHARACTER_BYTES = 3


def term_roles(pipeline: TextPipeline, vocabulary: Vocabulary) -> Bytes:
    """Return each term's role. Without the search analysis, all are `CONTENT`."""
    if not pipeline.rules.search:
        return read_only(np.full(len(vocabulary), CONTENT, np.uint8))
    roles = roles_by_spelling(vocabulary.text, vocabulary.bounds[:-1], np.diff(vocabulary.bounds))
    common = WordFinder(vocabulary).in_list(common_terms(pipeline))
    roles[common[common >= 0]] = COMMON
    return read_only(roles)


def roles_by_spelling(text: Bytes, starts: Counts, sizes: Counts) -> Bytes:
    roles: Bytes = _BY_FIRST_BYTE[text.take(starts, mode="clip")]
    roles[(roles == SEGMENT) & (sizes <= _CHARACTER_BYTES)] = CONTENT
    return roles


def common_terms(pipeline: TextPipeline) -> list[str]:
    words = [word for word in common_words(pipeline.spec) if word.isalpha()]
    # A tokeniser splits `don't` and `l'hôtel`, and what it leaves of them is common too.
    return as_tokens(pipeline.stems(as_stream([*words, "t", "l", "d", "ll", "re", "ve", "m"])))
