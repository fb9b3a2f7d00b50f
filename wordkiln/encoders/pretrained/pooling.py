"""The modules that turn a batch's token vectors into one vector for each text."""

import math
from collections.abc import Callable, Sequence
from typing import Literal

import numpy as np

from wordkiln.encoders.pretrained.stored import Activation, Dense, PoolingMode
from wordkiln.jit.arrays import Array, Arrays, Floats

_ACTIVATIONS: dict[Activation, Callable[[Array], Array]] = {
    "Identity": lambda x: x,
    "Tanh": np.tanh,
    "ReLU": lambda x: np.maximum(x, 0),
    "Sigmoid": lambda x: (1 + np.tanh(x / 2)) / 2,
    "SiLU": lambda x: x * (1 + np.tanh(x / 2)) / 2,
    "GELU": lambda x: x * (1 + np.vectorize(math.erf, "f")(x / math.sqrt(2))) / 2,
}


def pool(states: Floats, modes: Sequence[PoolingMode], skipped: int) -> Floats:
    """Return one text's vectors for the modes, concatenated. `skipped` tokens are its prompt."""
    skipped = min(skipped, len(states) - 1)
    kept = states[skipped:]
    places = np.arange(skipped + 1, len(states) + 1, dtype=np.float32)[:, None]
    poolers: dict[PoolingMode, Callable[[], Array]] = {
        "cls": lambda: kept[0],
        "max": lambda: kept.max(0),
        "mean": lambda: kept.sum(0) / len(kept),
        "mean_sqrt_len_tokens": lambda: kept.sum(0) / math.sqrt(len(kept)),
        "weightedmean": lambda: (kept * places).sum(0) / places.sum(),
        "lasttoken": lambda: kept[-1],
    }
    return np.concatenate([poolers[mode]() for mode in modes])


def apply_modules(
    vectors: Floats, modules: Sequence[Dense | Literal["normalize"]], arrays: Arrays
) -> Floats:
    """Return the vectors after the Dense and Normalize modules."""
    for index, module in enumerate(modules):
        if module == "normalize":
            vectors = vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-12)
            continue
        name = f"dense_{index}"
        linear = _product(vectors, arrays[f"{name}_weight"]) + arrays.get(f"{name}_bias", 0)
        result = _ACTIVATIONS[module.activation](linear)
        if module.residual:
            projection = arrays.get(f"{name}_residual")
            result = result + (vectors if projection is None else _product(vectors, projection))
        vectors = result
    return vectors.astype(np.float32, copy=False)


def _product(vectors: Floats, weights: Array) -> Array:
    # BLAS would round differently for each size of batch.
    return np.asarray(np.einsum("ti,oi->to", vectors, weights))
