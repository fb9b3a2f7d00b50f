"""Snowball stemming of a stream of tokens."""

import threading
from collections.abc import Iterable
from typing import Any

import numpy as np
from Stemmer import Stemmer as Snowball

from wordkiln.jit.arrays import Bytes, Counts
from wordkiln.text.kernels.rewriting import replace_tokens
from wordkiln.text.streams import TOKEN_END, Spans
from wordkiln.text.tables import Interner

_SEPARATOR = TOKEN_END.encode()
# Up to here, a dictionary of recent words costs less than calling the kernels.
_SHORT_BYTES = 1 << 12
_RECENT_WORDS, _LONGEST_RECENT_WORD = 1 << 15, 32
_CACHE_BYTES = 1 << 25


class TokenConverter(threading.local):
    """Replaces each token of a stream, with a cache. State is per thread, as Snowball requires."""

    _stems: Bytes
    _bounds: Counts

    def __init__(self) -> None:
        self._recent: dict[bytes, bytes] = {}
        self._clear_cache()

    def _convert(self, tokens: list[bytes]) -> list[bytes]:
        raise NotImplementedError

    def convert(self, stream: Bytes) -> Bytes:
        if len(stream) <= _SHORT_BYTES:
            return self._convert_short(stream.tobytes().split(_SEPARATOR))
        if self._words.bytes_used > _CACHE_BYTES:
            self._clear_cache()
        known = len(self._words)
        ids = self._words.add(Spans.of(stream))
        words = self._words.spans()
        if len(self._words) > known:
            new = words.source[words.starts[known] :].tobytes().split(_SEPARATOR)
            stems = Spans.of(_joined(self._convert(new)))
            self._bounds = np.concatenate([self._bounds, stems.ends + 1 + len(self._stems)])
            self._stems = np.concatenate([self._stems, stems.source])
        return replace_tokens(ids, self._stems, self._bounds)

    def _clear_cache(self) -> None:
        """The stem of word `i` is `_stems[_bounds[i]:_bounds[i + 1]]`, with its separator."""
        self._words = Interner()
        self._stems = np.empty(0, np.uint8)
        self._bounds = np.zeros(1, np.int64)

    def _convert_short(self, words: list[bytes]) -> Bytes:
        recent = self._recent
        try:
            return _joined(map(recent.__getitem__, words))
        except KeyError:
            unknown = [*{*words}.difference(recent)]
        recent.update(zip(unknown, self._convert(unknown), strict=True))
        stems = _joined(map(recent.__getitem__, words))
        if len(recent) > _RECENT_WORDS:
            recent.clear()
        for word in (word for word in unknown if len(word) > _LONGEST_RECENT_WORD):
            recent.pop(word, None)
        return stems


class Stemmer(TokenConverter):
    """A stemmer that skips `protected` words."""

    def __init__(self, language: str, protected: Iterable[str] = ()) -> None:
        super().__init__()
        self._arguments = (language, protected)
        self._snowball = Snowball(language, maxCacheSize=0)
        self._protected = {word.encode() for word in protected}

    def __reduce__(self) -> tuple[Any, ...]:
        return Stemmer, self._arguments

    def _convert(self, tokens: list[bytes]) -> list[bytes]:
        protected = self._protected
        # Some stemmers leave nothing of a word, and an empty token would end the document.
        return [
            stem if stem and word not in protected else word
            for word, stem in zip(tokens, self._snowball.stemWords(tokens), strict=True)
        ]


def _joined(words: Iterable[bytes]) -> Bytes:
    return np.frombuffer(bytearray(_SEPARATOR.join(words)), np.uint8)
