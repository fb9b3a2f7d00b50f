"""Tokenising text to match an imported vocabulary.

Another tool's tokenizer made the keys, and the file does not say which. The keys themselves show
it: GloVe has `well-known` and `u.s.`, which our tokenizer parts, and it has `king` and `'s` where
ours leaves `king's`.
"""

import re
from itertools import pairwise

import numpy as np

from wordkiln.jit.arrays import Bytes
from wordkiln.jit.strings import ABSENT
from wordkiln.text.pipeline import TextPipeline
from wordkiln.text.streams import DOCUMENT_END, TOKEN_END, Spans, as_stream, as_tokens
from wordkiln.text.vocabulary import Vocabulary
from wordkiln.text.word_finder import WordFinder

FLAG = "imported_keys"
"""The array that marks a version which tokenises this way."""

_HAN = "\u3400-\u9fff"
_PART = rf"[^\W{_HAN}]++"
# An atomic group, since Python 3.11.2 matches a possessive repeat of a group wrongly.
_COMPOUND = re.compile(
    rf"(?<![^\W{_HAN}])(?<!\w['’])(?P<compound>{_PART}(?:(?>(?:[-.&/]{_PART})+)\.?|\+\+|#))"
    rf"(?P<ending>['’]{_PART})?"
)
_SYMBOL = re.compile(r"[-.&/+#](?:(?<=#)|[\w+])")
_BOUNDARY = re.compile(rf"(?=['_{_HAN}]|n't$)|(?<=['_])")
_LONGEST_SPLIT = 64


class ImportedText:
    def __init__(self, pipeline: TextPipeline, vocabulary: Vocabulary, subwords: bool) -> None:
        self._pipeline, self._vocabulary, self._subwords = pipeline, vocabulary, subwords
        self._finder = WordFinder(vocabulary)
        self._stop_words = frozenset(pipeline.stop_words)
        self._user_words = "\n".join(map(pipeline.fold, pipeline.spec.user_words))

    def stream(self, block: str) -> Bytes:
        """Return the token stream of a block of whole documents, as `TextPipeline.stream` does."""
        stream = self._keeping_compounds(block)
        unknown = np.flatnonzero(self._finder.in_spans(Spans.of(stream)) == ABSENT).tolist()
        if not unknown:
            return stream
        tokens = as_tokens(stream)
        parts = {token: self._split(token) for token in {tokens[at] for at in unknown}}
        for at in unknown:
            tokens[at] = TOKEN_END.join(parts[tokens[at]])
        return as_stream(tokens)

    def _keeping_compounds(self, block: str) -> Bytes:
        """Tokenise a block, keeping each known compound whole by ending the document there."""
        if not _SYMBOL.search(block):
            return self._pipeline.stream(block)
        taken: list[str] = []

        def take(match: re.Match[str]) -> str:
            key = self._compound(match["compound"])
            if key is None:
                return match[0]
            ending = match["ending"] and TOKEN_END + self._pipeline.fold(match["ending"])
            taken.append(key + (ending or ""))
            return DOCUMENT_END

        texts = block.split(DOCUMENT_END)
        for place, text in enumerate(texts):
            if _SYMBOL.search(text):
                texts[place] = _COMPOUND.sub(take, text)
            taken.append("")
        keys, tokens = iter(taken), as_tokens(self._pipeline.stream(DOCUMENT_END.join(texts)))
        return as_stream([token or next(keys) for token in tokens])

    def _compound(self, written: str) -> str | None:
        """Return a compound's key, if it has one.

        A final full stop may belong to the sentence, and the job's own word lists come first.
        """
        for form in dict.fromkeys((written, written.removesuffix("."))):
            folded = self._pipeline.fold(form)
            if folded in self._stop_words or folded in self._user_words:
                return None
            if key := self._key(folded) or self._key(form):
                return key
        return None

    def _split(self, token: str) -> list[str]:
        """Split a token into the longest keys, from the right. With subwords, all must be keys."""
        if key := self._key(token):
            return [key]
        if token.isascii() and token.isalnum():
            return [token]
        if len(token) > _LONGEST_SPLIT or token in self._user_words.split("\n"):
            return [token]
        bounds = sorted({0, len(token), *(bound.start() for bound in _BOUNDARY.finditer(token))})
        parts, end, known = [], len(token), []
        for previous, bound in reversed([*pairwise(bounds)]):
            if bound != end:
                continue
            keys = ((start, self._key(token[start:end])) for start in bounds if start < end)
            start, key = next((found for found in keys if found[1]), (previous, None))
            if token[start:end] not in "'_":
                parts.append(key or token[start:end])
                known.append(bool(key))
            end = start
        if not any(known) or (self._subwords and not all(known)):
            return [token]
        return [part for part in reversed(parts) if part not in self._stop_words] or [token]

    def _key(self, token: str) -> str | None:
        """Return a word's key.

        A vocabulary that keeps case may have a name only with its capitals.
        """
        cased = (token.capitalize(), token.upper()) if self._pipeline.spec.lowercase else ()
        for form in (token, *cased):
            if self._vocabulary.index(form) is not None:
                return form
        return None
