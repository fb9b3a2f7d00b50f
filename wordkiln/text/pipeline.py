"""From text to tokens, the same way in training and in queries."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Self

from wordkiln.core.specs.text import TextSpec
from wordkiln.jit.arrays import Array, Arrays, Bytes
from wordkiln.runtime.pacing import pause
from wordkiln.text.folding import fold, normalize
from wordkiln.text.kernels.rewriting import drop_gaps, drop_tokens
from wordkiln.text.numerals import other_spelling
from wordkiln.text.phrases import JOINER, Phrases
from wordkiln.text.rules import Rules
from wordkiln.text.stemming import Stemmer
from wordkiln.text.stop_words import listed_stop_words
from wordkiln.text.streams import Text, as_document, as_stream, as_tokens, without_marks
from wordkiln.text.tables import StringTable
from wordkiln.text.tokenizer import Tokenizer
from wordkiln.text.word_lists import as_listed, compound_stop_words, unspaced, user_words


class TextPipeline:
    """Folds text, cuts it, drops stop words, stems and joins phrases. Threads may share one."""

    def __init__(
        self,
        spec: TextSpec,
        phrases: Phrases | None = None,
        stop_words: Sequence[str] | None = None,
        rules: Rules | None = None,
    ) -> None:
        self.spec = spec
        self.rules = Rules.current(spec) if rules is None else rules
        self.phrases = Phrases() if phrases is None else phrases
        if stop_words is None:
            stop_words = as_listed(listed_stop_words(spec), spec, self.rules)
        self.stop_words = stop_words

    @classmethod
    def from_arrays(cls, spec: TextSpec, arrays: Arrays) -> Self:
        stop_words = as_tokens(arrays["stop_words"]) if "stop_words" in arrays else []
        return cls(spec, Phrases.from_arrays(arrays), stop_words, Rules.from_arrays(arrays))

    def arrays(self) -> dict[str, Array]:
        """The stop list and the rules are stored, so that no later release changes a version."""
        stop_words = {"stop_words": as_stream(self.stop_words)} if self.stop_words else {}
        return stop_words | self.rules.arrays() | self.phrases.arrays()

    def with_phrases(self, phrases: Phrases) -> "TextPipeline":
        return TextPipeline(self.spec, phrases, self.stop_words, self.rules)

    def tokenize(self, text: Text) -> list[str]:
        return as_tokens(self.stream(as_document(text)))

    def stream(self, block: str) -> Bytes:
        """The tokens of many documents at once; `streams` describes both forms."""
        if not self.phrases.passes:
            stream = self.words(block)
            return self._stemmer.stem(stream) if self.spec.stem else stream
        stream = self.stems(self.words(block, self.rules.phrase_gaps))
        self.phrases.join(stream)
        return drop_gaps(stream) if self.rules.phrase_gaps else stream

    def words(self, block: str, gaps: bool = False) -> Bytes:
        """The stream before stemming and phrases. With `gaps`, a `GAP` stands where none joins."""
        stream = self.tokenizer.cut(block, gaps)
        return drop_tokens(stream, self._stop_table.parts, gaps) if self.stop_words else stream

    def stems(self, stream: Bytes) -> Bytes:
        """The stream with a stem for each token, or as it is if the version does not stem."""
        return self._stemmer.stem(stream) if self.spec.stem else stream

    def spellings(self, word: str) -> Iterator[str]:
        """The keys to try for a query's word, in order. None of them drops a symbol."""
        pause()
        seen = set()
        for spelling in self._spellings(word):
            if spelling not in seen:
                seen.add(spelling)
                yield spelling

    def fold(self, word: str) -> str:
        """A word in the version's Unicode form, case and accents, uncut."""
        return fold(word, self._lossless, self.rules)

    def foldings(self, word: str) -> list[str]:
        """A word in the version's Unicode form, then folded, then with its parts joined."""
        forms = [normalize(word, self.spec), self.fold(word)]
        if self.spec.tokenizer == "tokens":
            forms.append(other_spelling(word))
        return forms + [gap.join(form.split()) or form for form in forms for gap in (" ", JOINER)]

    @cached_property
    def tokenizer(self) -> Tokenizer:
        spec, rules = self.spec, self.rules
        whole = user_words(spec, rules)
        if spec.tokenizer in ("auto", "fine"):
            whole += compound_stop_words(self.stop_words, rules)
        # The built-in Chinese stop words are all words to the segmenter already.
        uncut = rules.word_lists and spec.stop_words not in ("chinese", "english+chinese")
        rejoined = unspaced(self.stop_words) if uncut else []
        return Tokenizer(spec, rules, list(dict.fromkeys(whole)), rejoined)

    @cached_property
    def _stemmer(self) -> Stemmer:
        assert self.spec.stem
        return Stemmer(self.spec.stem, user_words(self.spec, self.rules))

    @cached_property
    def _lossless(self) -> TextSpec:
        """Stripping to ASCII would drop a query's symbols, and whole scripts."""
        return self.spec.model_copy(update={"strip_accents": bool(self.spec.strip_accents)})

    @cached_property
    def _stop_table(self) -> StringTable:
        return StringTable.of(self.stop_words)

    def _spellings(self, word: str) -> Iterator[str]:
        yield word
        yield from self.foldings(word)
        if self.spec.stem and (folded := without_marks(self.fold(word))):
            yield as_tokens(self.stems(as_stream([folded])))[0]
        if self.phrases.passes:
            # Chinese is written with no spaces, and a phrase's words may have been stemmed.
            parts = as_tokens(self.tokenizer.cut(without_marks(word)))
            tokens = self.tokenize(word)
            intact = "".join(parts) == "".join(self.fold(word).split())
            if intact and len(tokens) == 1 and JOINER in tokens[0] and tokens[0] not in parts:
                yield tokens[0]
