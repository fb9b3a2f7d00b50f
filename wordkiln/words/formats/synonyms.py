"""Each word's neighbours as a synonym file, in the form that Solr and Elasticsearch read."""

import re
import unicodedata
from collections.abc import Iterator

import numpy as np

from wordkiln.text.phrases import JOINER
from wordkiln.vectors.embeddings import Embeddings
from wordkiln.vectors.exact import Search
from wordkiln.vectors.geometry import unit_rows
from wordkiln.vectors.row_filter import RowFilter

DEFAULT_THRESHOLD = 0.7
DEFAULT_COUNT = 5

_WORDS_AT_ONCE = 64
_SYNTAX = re.compile(r"[\\,=#]")

# Lucene splits or drops a longer token, counting in UTF-16 code units.
_LONGEST_TERM = 255
# These are letters to Unicode, but its word breaks, which Lucene follows, make no token of them.
_NOT_TOKENS = "\u3006\uff9e\uff9f"
_CONTROL = re.compile(r"[\0-\x1f]")
_LATIN = "0-9a-z\xc0-\xd6\xd8-\xf6\xf8-\u024f\u1e00-\u1eff"
_LUCENE_STOP_WORD = re.compile(
    f"(?<![{_LATIN}])(a|an|and|are|as|at|be|but|by|for|if|in|into|is|it|no|not|of|on|or|such|that"
    f"|the|their|then|there|these|they|this|to|was|will|with)(?![{_LATIN}])",
    re.IGNORECASE,
)


def write_synonyms(
    embeddings: Embeddings, limit: int | None, threshold: float, count: int
) -> Iterator[bytes]:
    """Yield lines of `word => word, nearest, next`, one-way since nearness is not transitive."""
    yield f"# Up to {count} neighbours a word, with a cosine of {threshold} or more\n".encode()
    phrases = {phrase.phrase for phrase in embeddings.pipeline.phrases[:]}
    terms = [_term(word, word in phrases) for word in embeddings.vocabulary.words()[:limit]]
    rows = np.flatnonzero([*map(_survives_analysis, terms)])
    within = RowFilter.of_rows(rows, len(embeddings.vocabulary))
    for start in range(0, len(rows), _WORDS_AT_ONCE):
        block = rows[start : start + _WORDS_AT_ONCE].tolist()
        pairs = zip(block, unit_rows(embeddings.table[block]), strict=True)
        searches = [Search(unit, count, [row], limit, within=within) for row, unit in pairs]
        lines = []
        for row, hits in zip(block, embeddings.search(searches), strict=True):
            near = [hit for hit, score in zip(*hits, strict=True) if score >= threshold]
            if len(same := dict.fromkeys(terms[at] for at in (row, *near))) > 1:
                lines.append(f"{terms[row]} => {', '.join(same)}\n")
        yield "".join(lines).encode()


def _survives_analysis(term: str) -> bool:
    """Return whether Lucene's usual analyzers keep a whole term. If not, it rejects the file."""
    return (
        any(map(_is_old_letter, term))
        and len(term.encode("utf-16-le")) <= 2 * _LONGEST_TERM
        and not _CONTROL.search(term)
        and not _LUCENE_STOP_WORD.search(term)
    )


def _is_old_letter(character: str) -> bool:
    """Return whether this was a letter in Unicode 3.2, which every Lucene release knows."""
    was_letter = unicodedata.ucd_3_2_0.category(character).startswith("L")
    return was_letter and character.isalpha() and character not in _NOT_TOKENS


def _term(word: str, is_phrase: bool) -> str:
    """Escape a term. A learned phrase is written as separate words, as documents have it."""
    words = (word.replace(JOINER, " ") if is_phrase else word).split()
    return _SYNTAX.sub(r"\\\g<0>", " ".join(words))
