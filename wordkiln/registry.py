"""The list of algorithms, kinds and queries, which the API, the CLI and the library all read."""

from collections.abc import Mapping
from functools import cache
from typing import TYPE_CHECKING, Annotated, Any, get_args

from pydantic import Field, TypeAdapter, ValidationError

from wordkiln.classify.queries import (
    ClassifyQueries,
    ClassifyRequest,
    LabelsRequest,
    MapRequest,
    MislabelledRequest,
)
from wordkiln.classify.spec import ClassifierJob, TopicsJob
from wordkiln.core.kind import Kind
from wordkiln.core.queries.request import Request
from wordkiln.core.queries.versions import VersionQueries
from wordkiln.core.specs.job import Job
from wordkiln.core.specs.validation import invalid_fields
from wordkiln.encoders.spec.contrastive import ContrastiveJob
from wordkiln.encoders.spec.distill import DistillJob
from wordkiln.encoders.spec.encoder import EncoderJob
from wordkiln.search.queries import (
    DocumentsRequest,
    DuplicatesRequest,
    FacetsRequest,
    OneSearch,
    SearchQueries,
    SearchRequest,
)
from wordkiln.search.spec import IndexJob
from wordkiln.storage.folder import StoredVersion
from wordkiln.storage.manifest import KindName, Manifest
from wordkiln.text.queries import PhrasesRequest, TokenizeRequest, VocabularyRequest
from wordkiln.tfidf.queries import TermQueries, TfidfRequest
from wordkiln.tfidf.spec import TfidfJob
from wordkiln.vectors.queries.similarity import OneSimilarity, RankRequest, SimilarityRequest
from wordkiln.vectors.queries.suggest import SuggestRequest
from wordkiln.vectors.queries.texts import EmbedRequest
from wordkiln.words.queries import WordsQueries
from wordkiln.words.queries.groups import NextWordsRequest, OddOneOutRequest, ProjectRequest
from wordkiln.words.queries.nearest import (
    AnalogyRequest,
    NeighborsRequest,
    OneAnalogy,
    OneWordsNeighbors,
)
from wordkiln.words.queries.vectors import VectorsInUrl, VectorsRequest
from wordkiln.words.spec.fasttext import FastTextJob
from wordkiln.words.spec.glove import GloveJob
from wordkiln.words.spec.importing import ImportJob
from wordkiln.words.spec.nnlm import NnlmJob
from wordkiln.words.spec.word2vec import Word2VecJob

AnyJob = (
    ClassifierJob
    | ContrastiveJob
    | DistillJob
    | EncoderJob
    | FastTextJob
    | GloveJob
    | ImportJob
    | IndexJob
    | NnlmJob
    | TfidfJob
    | TopicsJob
    | Word2VecJob
)
if TYPE_CHECKING:
    JobSpec = Job
else:
    JobSpec = Annotated[AnyJob, Field(discriminator="algorithm")]

ALGORITHMS: dict[str, type[Job]] = {
    get_args(job.model_fields["algorithm"].annotation)[0]: job for job in get_args(AnyJob)
}

JOB_SPEC: TypeAdapter[Job] = TypeAdapter(JobSpec)

QUERY_ROUTES: dict[str, tuple[type[Request[Any]], ...]] = {
    "words": (
        VocabularyRequest, VectorsInUrl, VectorsRequest, OneSimilarity, SimilarityRequest,
        OddOneOutRequest, ProjectRequest, OneWordsNeighbors, NeighborsRequest, OneAnalogy,
        AnalogyRequest,
    ),
    "texts": (
        TokenizeRequest, PhrasesRequest, EmbedRequest, RankRequest, NextWordsRequest, TfidfRequest,
    ),
    "search": (OneSearch, SearchRequest, DocumentsRequest, FacetsRequest, DuplicatesRequest),
    "classifiers": (ClassifyRequest, LabelsRequest, MislabelledRequest, MapRequest, SuggestRequest),
}  # fmt: skip
"""The requests that the API serves under a ref, by their section of its reference."""

_DESCRIBED = {"kind", "algorithm", "dim", "vocab_size", "spec", "metrics", "parent"}
_DESCRIBED |= {"pooling", "subwords"}


class Queries(WordsQueries, TermQueries, SearchQueries, ClassifyQueries, VersionQueries):
    """The methods of every kind. A query that does not suit a model's kind raises InvalidInput."""


def parse_job(fields: Mapping[str, Any]) -> Job:
    """Return the job that these fields describe, or raise InvalidInput for a wrong field."""
    try:
        return JOB_SPEC.validate_python(fields)
    except ValidationError as error:
        raise invalid_fields(error.errors(), tag=fields.get("algorithm")) from None


@cache
def kind_named(name: KindName) -> type[Kind]:
    """Return a kind's class. It is imported only now, since a client needs no Numba."""
    match name:
        case "words":
            from wordkiln.words.model import Words

            return Words
        case "terms":
            from wordkiln.tfidf.model import Terms

            return Terms
        case "index":
            from wordkiln.search.model import Index

            return Index
        case "classifier":
            from wordkiln.classify.model import Classifier

            return Classifier
        case "encoder":
            from wordkiln.encoders.model import Transformer

            return Transformer


def kind_of(manifest: Manifest) -> type[Kind]:
    """Return the class that opens a version. Some kinds have several."""
    match manifest.kind:
        case "words":
            from wordkiln.words.model import words_variant

            return words_variant(manifest)
        case "classifier" if manifest.algorithm == "import":
            from wordkiln.classify.fasttext_model import FasttextClassifier

            return FasttextClassifier
        case "classifier":
            from wordkiln.classify.model import TrainedClassifier

            return TrainedClassifier
    return kind_named(manifest.kind)


def open_kind(version: StoredVersion) -> Kind:
    return kind_of(version.manifest)(version)


def describe(manifest: Manifest) -> dict[str, Any]:
    """Return what users are told of a version. Its spec and metrics are not copied."""
    kind = kind_of(manifest)
    return {name: value for name, value in manifest if name in _DESCRIBED} | {
        "created": int(manifest.created.timestamp()),
        "length": kind.length(manifest),
        "queries": [name.replace("_", "-") for name in [*sorted(kind.queries), "compare"]],
        "exports": [*kind.exports, "wordkiln"],
        "evaluations": list(kind.evaluations),
    }
