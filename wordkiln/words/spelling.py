"""The error for an unknown word, with the spellings that may have been meant."""

from difflib import SequenceMatcher

import numpy as np

from wordkiln.errors import UnknownWord
from wordkiln.jit.arrays import read_only
from wordkiln.text.vocabulary import Vocabulary
from wordkiln.words.kernels.spelling import shared_pairs

_WORDS_SEARCHED = 200_000
_LONGEST = 60
_SHORTLIST = 24
_SUGGESTIONS = 5


def unknown_word(vocabulary: Vocabulary, word: str, param: str) -> UnknownWord:
    close = ", ".join(map(repr, close_spellings(vocabulary, word)))
    advice = f"Did you mean {close}?" if close else "Check its spelling."
    return UnknownWord(
        f"The model has no vector for {shorten(word)}. {advice} "
        'In a batch, "missing": "null" passes over unknown words.',
        param=param,
    )


def shorten(text: str) -> str:
    """Return a user's text, quoted and truncated to fit in a message."""
    return repr(text if len(text) <= _LONGEST else f"{text[:_LONGEST]}…")


def close_spellings(vocabulary: Vocabulary, word: str) -> list[str]:
    """Return similar words: the closest first, and among equals the most frequent."""
    if not 0 < len(word) <= _LONGEST:
        return []
    word = word.lower()
    rows, shares = shared_pairs(
        read_only(vocabulary.text),
        read_only(vocabulary.bounds[: _WORDS_SEARCHED + 1]),
        np.frombuffer(word.encode(errors="replace"), np.uint8),
    )
    if len(rows) > _SHORTLIST:
        # The second term sends ties to the earlier row.
        rows = rows[np.argpartition(rows * 1e-9 - shares, _SHORTLIST)[:_SHORTLIST]]
    words = map(vocabulary.word, sorted(rows.tolist()))
    ratios = {other: SequenceMatcher(a=other.lower(), b=word).ratio() for other in words}
    ranked = sorted(ratios, key=ratios.__getitem__, reverse=True)
    return [other for other in ranked[:_SUGGESTIONS] if ratios[other] >= 0.5]
