"""The queries on word vectors."""

from wordkiln.text.queries import VocabularyQueries
from wordkiln.vectors.queries.similarity import SimilarityQueries
from wordkiln.vectors.queries.suggest import SuggestQueries
from wordkiln.vectors.queries.texts import EmbedQueries
from wordkiln.words.queries.groups import GroupQueries
from wordkiln.words.queries.nearest import NearestQueries
from wordkiln.words.queries.vectors import VectorQueries


class WordsQueries(
    VectorQueries,
    NearestQueries,
    GroupQueries,
    EmbedQueries,
    SimilarityQueries,
    SuggestQueries,
    VocabularyQueries,
):
    """The methods of a model of the kind `words`."""
