"""Keeping a pretrained encoder inside a version of any kind.

The copy is complete, so the version outlives the source of its encoder. An encoder has the same
array names and bytes in every version, which lets a store keep them once.
"""

from typing import Any

import numpy as np
import orjson

from wordkiln.encoders.pretrained.encoder import Encoder, open_encoder
from wordkiln.encoders.pretrained.libraries import explaining
from wordkiln.encoders.pretrained.stored import StoredEncoder
from wordkiln.jit.arrays import Array, Arrays
from wordkiln.storage.checks import ArrayCheck

PREFIX = "encoder_"
_CONFIG = "config"


def store_encoder(encoder: Encoder) -> dict[str, Array]:
    """Return the arrays from which `held_encoder` opens the encoder again."""
    config = orjson.dumps(encoder.stored.config, option=orjson.OPT_SORT_KEYS)
    arrays = {**encoder.stored.arrays, _CONFIG: np.frombuffer(config, np.uint8)}
    return {PREFIX + name: array for name, array in arrays.items()}


def held_encoder(arrays: Arrays) -> Encoder | None:
    """Return the encoder among a version's arrays, if there is one. A process loads each once."""
    own = {name.removeprefix(PREFIX): arrays[name] for name in arrays if name.startswith(PREFIX)}
    if not own:
        return None
    with explaining("stored form is not valid"):
        config = orjson.loads(own.pop(_CONFIG).tobytes())
    return open_encoder(StoredEncoder(config, own))


def check_encoder(check: ArrayCheck) -> Encoder | None:
    """Return the encoder of an untrusted version, if there is one. Loading it checks its arrays."""
    own = check.under(PREFIX)
    arrays = {
        PREFIX + name: own.array(name, array.dtype, *array.shape, finite=False)
        for name, array in [*own.unchecked()]
    }
    return held_encoder(arrays)


def describe_encoder(encoder: Encoder) -> dict[str, Any]:
    """Return what a version's metrics record of its encoder."""
    shown = {"precision", "max_tokens", "pooling", "prompts"}
    settings = encoder.config.model_dump(mode="json", include=shown)
    return {"sha256": encoder.content_hash, "dim": encoder.dim, **settings}
