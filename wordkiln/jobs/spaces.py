"""Whether vectors stored from an alias's version outlive a change to or from an encoder.

Word vectors that replace word vectors are measured as they are aligned, in `training.embeddings`.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any

from wordkiln.core.kind import Kind
from wordkiln.encoders.model import Transformer
from wordkiln.jit.arrays import Floats
from wordkiln.registry import open_kind
from wordkiln.storage.folder import StoredVersion
from wordkiln.storage.manifest import VECTOR_KINDS
from wordkiln.text.kind import VocabularyKind
from wordkiln.training.embeddings import stored_vectors
from wordkiln.vectors.queries.texts import EmbedRequest
from wordkiln.vectors.results import InputType

_ENCODED_TEXTS = 200


def measure_replacement(earlier: StoredVersion | None, later: StoredVersion) -> dict[str, Any]:
    """Return the metric of stored vectors, if one version is an encoder and both have vectors."""
    kinds = {earlier and earlier.manifest.kind, later.manifest.kind}
    if earlier is None or "encoder" not in kinds or not kinds <= set(VECTOR_KINDS):
        return {}
    before, after = open_kind(earlier), open_kind(later)
    if isinstance(before, Transformer):
        texts = before.encoder.tokenizer.sample_texts(_ENCODED_TEXTS, stored_vectors.TEXT_WORDS)
    else:
        assert isinstance(before, VocabularyKind)
        texts = stored_vectors.sample_texts(before.vocabulary)[:_ENCODED_TEXTS]
    sides = partial(_embed, before), partial(_embed, after)
    return {stored_vectors.METRIC: stored_vectors.compare(earlier.name, texts, *sides)}


def _embed(kind: Kind, texts: Sequence[Sequence[str]], input_type: InputType) -> Floats:
    return kind.matrix(EmbedRequest.of(texts=texts, input_type=input_type, normalize=True))
