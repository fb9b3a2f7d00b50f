"""Each word's neighbours as a synonym file, in the form that Solr and Elasticsearch read."""

import re
from collections.abc import Iterator

import numpy as np

from wordkiln.text.phrases import JOINER
from wordkiln.vectors.embeddings import Embeddings
from wordkiln.vectors.geometry import unit_rows
from wordkiln.vectors.row_filter import RowFilter
from wordkiln.vectors.search import Search

DEFAULT_THRESHOLD = 0.7
DEFAULT_COUNT = 5

_WORDS_AT_ONCE = 64
_SYNTAX = re.compile(r"[\\,=#]")


def write_synonyms(
    embeddings: Embeddings, limit: int | None, threshold: float, count: int
) -> Iterator[bytes]:
    """A line is `word => word, nearest, next`: one way, since being near is not transitive.

    A key with no letter or digit is left out. An analyzer would make nothing of it, and the
    search engine would then refuse the whole file.
    """
    yield f"# Up to {count} neighbours a word, with a cosine of {threshold} or more\n".encode()
    phrases = {phrase.phrase for phrase in embeddings.pipeline.phrases[:]}
    terms = [_term(word, word in phrases) for word in embeddings.vocabulary.words()[:limit]]
    rows = np.flatnonzero([any(map(str.isalnum, term)) for term in terms])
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


def _term(word: str, is_phrase: bool) -> str:
    """A learned phrase is written as its words, which is how documents have it."""
    words = (word.replace(JOINER, " ") if is_phrase else word).split()
    return _SYNTAX.sub(r"\\\g<0>", " ".join(words))
