"""The parts of a model that benchmarks measure, and that users do not see."""

from wordkiln.model import Model
from wordkiln.vectors.embeddings import Embeddings


def embeddings_of(model: Model) -> Embeddings:
    return Embeddings.from_version(model._version)
