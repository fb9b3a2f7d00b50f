"""The base of the kinds that have a vocabulary and a text pipeline."""

from typing import Any, ClassVar

from wordkiln.core.kind import Kind
from wordkiln.core.metrics import Metrics
from wordkiln.core.queries.cost import Cost
from wordkiln.core.queries.request import Handler
from wordkiln.core.queries.versions import CompareRequest
from wordkiln.text.comparison import word_changes
from wordkiln.text.costs import tokenize_time
from wordkiln.text.pipeline import TextPipeline
from wordkiln.text.queries import PhrasesRequest, TokenizeRequest, VocabularyRequest
from wordkiln.text.results import PhrasePage, VocabularyPage
from wordkiln.text.vocabulary import Vocabulary


class VocabularyKind(Kind):
    pipeline: TextPipeline
    vocabulary: Vocabulary

    def __contains__(self, word: object) -> bool:
        return self.vocabulary.index(str(word)) is not None

    def vocabulary_page(self, request: VocabularyRequest) -> VocabularyPage:
        return self.vocabulary.page(request.prefix, request.offset, request.limit)

    def vocabulary_cost(self, request: VocabularyRequest) -> Cost:
        return Cost(setup=3 * request.limit + len(self.vocabulary) / 100)

    def tokenize(self, request: TokenizeRequest) -> list[list[str]]:
        return [self.pipeline.tokenize(text) for text in request.texts]

    def tokenize_cost(self, request: TokenizeRequest) -> Cost:
        return Cost(10, 0.2, tokenize_time(self.pipeline) + 0.05, char_values=0.5)

    def phrases(self, request: PhrasesRequest) -> PhrasePage:
        phrases = self.pipeline.phrases
        return PhrasePage(len(phrases), phrases[request.offset : request.offset + request.limit])

    def compare(
        self, before: Kind, request: CompareRequest, metrics: tuple[Metrics, Metrics]
    ) -> dict[str, Any]:
        changes = super().compare(before, request, metrics)
        if isinstance(before, VocabularyKind):
            changes["words"] = word_changes(before.vocabulary, self.vocabulary, request.limit)
        return changes

    def compare_cost(self, request: CompareRequest) -> Cost:
        return Cost(setup=3 * len(self.vocabulary))

    def _sample_text(self) -> str:
        """Return some known words and an unknown one, which together use the whole pipeline."""
        rows = range(min(20, len(self.vocabulary)))
        return " ".join([*(self.vocabulary.word(row)[:100] for row in rows), "unheardof"])

    handlers: ClassVar[tuple[Handler, ...]] = (
        VocabularyRequest.handler(vocabulary_page, vocabulary_cost),
        TokenizeRequest.handler(tokenize, tokenize_cost),
        PhrasesRequest.handler(phrases, lambda _, request: Cost(setup=2 * request.limit)),
    )
