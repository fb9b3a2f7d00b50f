"""Opening encoders, and keeping a copy of one in another version, under a prefix of array names.

The copy describes itself, so the version that holds it outlives the one that it came from.
"""

from pydantic import ValidationError

from wordkiln.jit.arrays import Array, Arrays, Floats
from wordkiln.storage.checks import ArrayCheck
from wordkiln.storage.folder import StoredVersion
from wordkiln.text.pipeline import TextPipeline
from wordkiln.text.vocabulary import Vocabulary
from wordkiln.vectors.checks import check_embeddings
from wordkiln.vectors.embeddings import Embeddings, Settings, store_dense
from wordkiln.vectors.encoder import Encoder
from wordkiln.vectors.matrices import Storage


def open_encoder(version: StoredVersion) -> Encoder:
    """Return the encoder of the version that a job names."""
    return Embeddings.from_version(version)


def table_encoder(vocabulary: Vocabulary, table: Floats, pipeline: TextPipeline) -> Encoder:
    """Return the encoder of a table that was trained for the `tfidf` pooling."""
    return Embeddings(pipeline, store_dense(vocabulary, table, pipeline, None), pooling="tfidf")


def store_copy(encoder: Encoder, prefix: str, storage: Storage) -> dict[str, Array]:
    return {prefix + name: array for name, array in encoder.stored(storage).items()}


def open_copy(arrays: Arrays, prefix: str) -> Encoder:
    own = under(arrays, prefix)
    settings = Settings.model_validate_json(own["settings"].tobytes())
    pipeline = TextPipeline.from_arrays(settings.text, own)
    return Embeddings(pipeline, own, pooling=settings.pooling, imported=settings.imported)


def check_copy(check: ArrayCheck, prefix: str) -> int:
    """Check an untrusted copy, and return its dimension."""
    own = check.under(prefix)
    try:
        Settings.model_validate_json(own.text("settings").tobytes())
    except ValidationError:
        own.require(False, "settings", "must be a model's text settings and pooling")
    return check_embeddings(own)[1]


def under(arrays: Arrays, prefix: str) -> dict[str, Array]:
    """Return the arrays whose names begin with a prefix, with the prefix removed."""
    names = (name for name in arrays if name.startswith(prefix))
    return {name.removeprefix(prefix): arrays[name] for name in names}
