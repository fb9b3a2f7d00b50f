"""The pipeline that turns text into tokens, identically in training and in queries."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Self

from wordkiln.core.specs.text import TextSpec
from wordkiln.jit.arrays import Array, Arrays, Bytes
from wordkiln.runtime.pacing import pause
from wordkiln.text.analysis import Analyzer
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
    """A thread-safe pipeline: fold, tokenise, drop stop words, stem and join phrases."""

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
        """Return the arrays to store, so that no later release changes a version's tokens."""
        stop_words = {"stop_words": as_stream(self.stop_words)} if self.stop_words else {}
        return stop_words | self.rules.arrays() | self.phrases.arrays()

    @property
    def marks_gaps(self) -> bool:
        """Whether punctuation and dropped words keep their neighbours from forming a phrase."""
        return self.rules.revision >= 2

    def with_phrases(self, phrases: Phrases) -> "TextPipeline":
        return TextPipeline(self.spec, phrases, self.stop_words, self.rules)

    def tokenize(self, text: Text) -> list[str]:
        return as_tokens(self.stream(as_document(text)))

    def stream(self, block: str) -> Bytes:
        """Tokenise a block of documents into a stream. `streams` describes both forms."""
        if not self.phrases.passes:
            return self.stems(self.words(block))
        stream = self.stems(self.words(block, self.marks_gaps))
        self.phrases.join(stream)
        return drop_gaps(stream) if self.marks_gaps else stream

    def words(self, block: str, gaps: bool = False) -> Bytes:
        """Return the stream before stemming and phrases. `gaps` marks each phrase boundary."""
        stream = self.tokenizer.tokenize(block, gaps)
        if self.rules.search:
            stream = self.analyzer.words(stream, block)
        return drop_tokens(stream, self._stop_table.parts, gaps) if self.stop_words else stream

    def stems(self, stream: Bytes) -> Bytes:
        """Stem each token of a stream, if the version stems."""
        if self.rules.search:
            return self.analyzer.terms.convert(stream)
        return self._stemmer.convert(stream) if self.spec.stem else stream

    def runs(self, phrase: str) -> list[list[str]]:
        """Return the runs of terms that a text has if it has the phrase."""
        if not self.rules.search:
            return [*filter(None, [self.tokenize(phrase)])]
        runs = self.analyzer.runs(without_marks(phrase), self.tokenizer)
        streams = (drop_tokens(as_stream(run), self._stop_table.parts, False) for run in runs)
        return [*filter(None, (as_tokens(self.stems(stream)) for stream in streams))]

    def spellings(self, word: str) -> Iterator[str]:
        """Yield the keys to try for a query's word, in order. No key drops a symbol."""
        pause()
        seen = set()
        for spelling in self._spellings(word):
            if spelling not in seen:
                seen.add(spelling)
                yield spelling

    def fold(self, word: str) -> str:
        """Apply the version's Unicode form, case and accents to a word, without tokenising."""
        return fold(word, self._lossless, self.rules)

    def foldings(self, word: str) -> list[str]:
        """Return a word normalised, then folded, then with its parts joined."""
        forms = [normalize(word, self.spec), self.fold(word)]
        if self.spec.tokenizer == "tokens":
            forms.append(other_spelling(word))
        return forms + [gap.join(form.split()) or form for form in forms for gap in (" ", JOINER)]

    @cached_property
    def tokenizer(self) -> Tokenizer:
        spec, rules = self.spec, self.rules
        # The built-in Chinese stop words are all words to the segmenter already.
        rejoins = rules.revision >= 2 and spec.stop_words not in ("chinese", "english+chinese")
        rejoined = unspaced(self.stop_words) if rejoins else []
        return Tokenizer(spec, rules, self._whole_words, rejoined)

    @cached_property
    def analyzer(self) -> Analyzer:
        return Analyzer(self.spec, frozenset(self._whole_words))

    @cached_property
    def _whole_words(self) -> list[str]:
        whole = user_words(self.spec, self.rules)
        if self.spec.tokenizer in ("auto", "fine"):
            whole += compound_stop_words(self.stop_words, self.rules)
        return list(dict.fromkeys(whole))

    @cached_property
    def _stemmer(self) -> Stemmer:
        assert self.spec.stem
        return Stemmer(self.spec.stem, user_words(self.spec, self.rules))

    @cached_property
    def _lossless(self) -> TextSpec:
        """The spec without stripping to ASCII, which would drop symbols and whole scripts."""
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
            parts = as_tokens(self.tokenizer.tokenize(without_marks(word)))
            tokens = self.tokenize(word)
            intact = "".join(parts) == "".join(self.fold(word).split())
            if intact and len(tokens) == 1 and JOINER in tokens[0] and tokens[0] not in parts:
                yield tokens[0]
