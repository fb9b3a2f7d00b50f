"""The stored form of an encoder: a small config and named arrays."""

import hashlib
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import orjson
from pydantic import BaseModel, ConfigDict, Field

from wordkiln.jit.arrays import Arrays

Precision = Literal["int8", "float32"]
PoolingMode = Literal["cls", "max", "mean", "mean_sqrt_len_tokens", "weightedmean", "lasttoken"]
Activation = Literal["Identity", "Tanh", "ReLU", "Sigmoid", "SiLU", "GELU"]

GRAPH = "graph"
TOKENIZER = "tokenizer"
MAX_TOKENS = 8192
MAX_PROMPT = 4096
MAX_DIM = 4096


class _Strict(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Prompts(_Strict):
    """The text that goes before a query, a document, and a text with no input type."""

    query: str = Field("", max_length=MAX_PROMPT)
    document: str = Field("", max_length=MAX_PROMPT)
    default: str = Field("", max_length=MAX_PROMPT)


class Dense(_Strict):
    """A Dense module. Its arrays are `dense_N_weight`, and perhaps `_bias` and `_residual`."""

    activation: Activation
    residual: bool = False


class EncoderConfig(_Strict):
    format: Literal[1] = 1
    precision: Precision
    max_tokens: int = Field(ge=1, le=MAX_TOKENS)
    """The most subword tokens that are read of a text, with its prompt and special tokens."""
    prompts: Prompts
    output: str
    """The name of the graph's output."""
    pooling: tuple[PoolingMode, ...] = Field(max_length=6)
    """The modes whose vectors are concatenated. There are none if the graph itself pools."""
    include_prompt: bool
    modules: tuple[Dense | Literal["normalize"], ...] = Field(max_length=16)
    """The modules that follow pooling."""
    truncate_dim: int | None = Field(None, ge=1)
    """The number of leading dimensions that are kept, if not all."""


@dataclass(frozen=True, eq=False)
class StoredEncoder:
    """Everything that an encoder needs to run. `config` is an `EncoderConfig` as JSON."""

    config: dict[str, Any]
    arrays: Arrays

    def content_hash(self) -> str:
        """Return the SHA-256 of the config and of every array's name, type, shape and bytes."""
        arrays = sorted(self.arrays.items())
        layout = [(name, array.dtype.str, array.shape) for name, array in arrays]
        digest = hashlib.sha256(orjson.dumps([self.config, layout], option=orjson.OPT_SORT_KEYS))
        for _, array in arrays:
            digest.update(np.ascontiguousarray(array).data)
        return digest.hexdigest()
