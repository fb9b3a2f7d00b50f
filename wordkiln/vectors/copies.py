"""A `words` model inside a version of another kind, as arrays whose names share a prefix.

The copy describes itself, so the version that holds it outlives the one that it came from.
"""

import numpy as np
from pydantic import BaseModel, ValidationError

from wordkiln.core.specs.text import TextSpec
from wordkiln.jit.arrays import Array, Arrays
from wordkiln.storage.checks import ArrayCheck
from wordkiln.text.pipeline import TextPipeline
from wordkiln.vectors import imported_text
from wordkiln.vectors.checks import check_embeddings
from wordkiln.vectors.embeddings import Embeddings
from wordkiln.vectors.exact import store_rows
from wordkiln.vectors.matrices import Int8Rows, Storage
from wordkiln.vectors.results import Pooling


class _Settings(BaseModel):
    text: TextSpec
    pooling: Pooling
    imported: bool


def store_copy(
    embeddings: Embeddings, prefix: str, storage: Storage | None = None
) -> dict[str, Array]:
    """What embedding needs, with no training state. An 8-bit model's copy is always 8-bit."""
    if isinstance(embeddings.table, Int8Rows):
        storage = "int8"
    storage, pipeline, subwords = storage or "float32", embeddings.pipeline, embeddings.subwords
    settings = _Settings(
        text=pipeline.spec, pooling=embeddings.pooling, imported=embeddings.imported
    )
    arrays = {
        "settings": np.frombuffer(settings.model_dump_json().encode(), np.uint8),
        **store_rows(embeddings.table, storage),
        **embeddings.vocabulary.arrays(),
        **pipeline.arrays(),
        **(subwords.without_word_rows().arrays(storage) if subwords else {}),
    }
    if imported_text.FLAG in embeddings.arrays:
        arrays[imported_text.FLAG] = embeddings.arrays[imported_text.FLAG]
    return {prefix + name: array for name, array in arrays.items()}


def open_copy(arrays: Arrays, prefix: str) -> Embeddings:
    own = under(arrays, prefix)
    settings = _Settings.model_validate_json(own["settings"].tobytes())
    pipeline = TextPipeline.from_arrays(settings.text, own)
    return Embeddings(pipeline, own, pooling=settings.pooling, imported=settings.imported)


def check_copy(check: ArrayCheck, prefix: str) -> tuple[int, int]:
    """Check a copy that came from elsewhere. Returns its table's shape."""
    own = check.under(prefix)
    try:
        _Settings.model_validate_json(own.text("settings").tobytes())
    except ValidationError:
        own.require(False, "settings", "must be a model's text settings and pooling")
    return check_embeddings(own)


def under(arrays: Arrays, prefix: str) -> dict[str, Array]:
    """The arrays whose names begin with a prefix, without it."""
    names = (name for name in arrays if name.startswith(prefix))
    return {name.removeprefix(prefix): arrays[name] for name in names}
