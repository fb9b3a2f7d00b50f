"""Making the terms of a text, as scikit-learn's analyzers do."""

import re
from dataclasses import dataclass

from wordkiln.text.folding import fold
from wordkiln.text.pipeline import TextPipeline
from wordkiln.text.streams import DOCUMENT_END, TOKEN_END, Spans, as_bytes, as_lines
from wordkiln.tfidf.kernels.terms import char_ngrams, word_ngrams
from wordkiln.tfidf.spec import TfidfParams

_LONG_GAP = re.compile(r"\s\s+")


@dataclass(frozen=True)
class Analyzer:
    pipeline: TextPipeline
    params: TfidfParams

    def terms(self, block: str) -> Spans:
        """Return the terms of whole documents, in no set order, with an empty span after each."""
        shortest, longest = self.params.ngram_range
        if self.params.analyzer == "word":
            tokens = Spans.of(self.pipeline.stream(block))
            if longest == 1:
                return tokens
            return Spans(tokens.source, *word_ngrams(*tokens, shortest, longest))
        documents = as_lines(block).split(DOCUMENT_END)[:-1]
        stream = as_bytes("".join(map(self._spans, documents)))
        within_words = self.params.analyzer == "char_wb"
        return Spans(stream, *char_ngrams(stream, shortest, longest, within_words))

    def _spans(self, document: str) -> str:
        """Return a document as a stream of the spans within which its character n-grams lie."""
        text = fold(document, self.pipeline.spec, self.pipeline.rules)
        if self.params.analyzer == "char_wb":
            return "".join([f" {word} {TOKEN_END}" for word in text.split()]) + TOKEN_END
        return (_LONG_GAP.sub(" ", text) + TOKEN_END if text else "") + TOKEN_END
