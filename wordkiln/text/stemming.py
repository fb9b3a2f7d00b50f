"""Snowball stemming of a stream of tokens."""

import threading
from collections.abc import Iterable
from typing import Any

import numpy as np
from Stemmer import Stemmer as Snowball

from wordkiln.arrays import Bytes
from wordkiln.native.rewriting import replace_tokens
from wordkiln.text.streams import TOKEN_END, Spans
from wordkiln.text.tables import Interner

_SEPARATOR = TOKEN_END.encode()
# Up to here, stemming every token costs less than finding the distinct ones.
_SHORT_BYTES = 1 << 12
_REMEMBERED_BYTES = 1 << 25


class Stemmer(threading.local):
    """Leaves `protected` words alone. Each thread has its own state, as Snowball requires."""

    def __init__(self, language: str, protected: Iterable[str] = ()) -> None:
        self._arguments = (language, protected)
        self._snowball = Snowball(language, maxCacheSize=0)
        self._protected = {word.encode() for word in protected}
        self._forget()

    def __reduce__(self) -> tuple[Any, ...]:
        return Stemmer, self._arguments

    def stem(self, stream: Bytes) -> Bytes:
        """The stream with each token replaced by its stem."""
        if len(stream) <= _SHORT_BYTES:
            return self._stem_each(stream)
        if self._words.bytes_used > _REMEMBERED_BYTES:
            self._forget()
        known = len(self._words)
        ids = self._words.add(Spans.of(stream))
        words = self._words.spans()
        if len(self._words) > known:
            stems = Spans.of(self._stem_each(words.source[words.starts[known] :]))
            self._bounds = np.concatenate([self._bounds, stems.ends + 1 + len(self._stems)])
            self._stems = np.concatenate([self._stems, stems.source])
        return replace_tokens(ids, self._stems, self._bounds)

    def _forget(self) -> None:
        """The stem of word `i` is `_stems[_bounds[i]:_bounds[i + 1]]`, with its separator."""
        self._words = Interner()
        self._stems = np.empty(0, np.uint8)
        self._bounds = np.zeros(1, np.int64)

    def _stem_each(self, stream: Bytes) -> Bytes:
        words, protected = stream.tobytes().split(_SEPARATOR), self._protected
        # Some stemmers leave nothing of a word, and an empty token would end the document.
        stems = [
            stem if stem and word not in protected else word
            for word, stem in zip(words, self._snowball.stemWords(words), strict=True)
        ]
        return np.frombuffer(bytearray(_SEPARATOR.join(stems)), np.uint8)
