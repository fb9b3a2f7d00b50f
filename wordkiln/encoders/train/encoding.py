"""Encoding a job's texts on its threads or its cluster, with progress and checkpoints."""

import hashlib
from collections.abc import Sequence
from functools import partial
from itertools import pairwise

import numpy as np

from wordkiln.core.context import JobContext, Progress
from wordkiln.encoders.pretrained.encoder import Encoder
from wordkiln.jit.arrays import Array, Floats
from wordkiln.training.memory import require_memory
from wordkiln.vectors.geometry import unit_rows
from wordkiln.vectors.results import InputType

ENCODED, _KEY = "encoded", "encoded_key"
"""The arrays of this stage's checkpoint."""

# The estimated seconds of a shard. A task on a cluster first has to receive the encoder.
_SHARD_SECONDS, _CLUSTER_SHARD_SECONDS = 0.5, 15


def encode_texts(
    encoder: Encoder,
    texts: Sequence[str],
    input_type: InputType | None,
    context: JobContext,
    threads: int | None = None,
    *,
    stage: str = "encoding",
    normalize: bool = True,
) -> Floats:
    """Return each text's vector. A job that was stopped encodes only the texts that are left.

    Texts go in order of length, so that batches are full. Progress counts estimated work, not
    texts, so that the time left is right.
    """
    require_memory(8 * len(texts) * encoder.dim, "Use fewer texts, or no encoder")
    context.monitor.report(Progress(stage, 0))
    seconds = np.array([*map(encoder.estimate_seconds, texts)])
    order = np.argsort(-seconds, kind="stable")
    work = np.r_[0, np.cumsum(seconds[order] + 1e-5)]
    key = _checkpoint_key(encoder, texts, input_type)
    vectors, done = np.zeros((len(texts), encoder.dim), np.float32), 0
    if (saved := context.checkpoint) and _KEY in saved and np.array_equal(saved[_KEY], key):
        done = len(saved[ENCODED])
        vectors[:done] = saved[ENCODED]

    step = _CLUSTER_SHARD_SECONDS if context.cluster else _SHARD_SECONDS
    ends = np.r_[work.searchsorted(np.arange(0, work[-1], step)), len(texts)]
    bounds = [*pairwise([done, *np.unique(ends[ends > done]).tolist()])]
    shards = ([texts[row] for row in order[start:end].tolist()] for start, end in bounds)
    results = context.mapper(threads)(partial(_encode, encoder, input_type), shards)
    for result, (start, end) in zip(results, bounds, strict=True):
        vectors[start:end] = result
        snapshot = {ENCODED: vectors[:end], _KEY: key}.copy
        context.monitor.report(Progress(stage, float(work[end] / work[-1])), snapshot)
    vectors = vectors[np.argsort(order)]
    return unit_rows(vectors) if normalize else vectors


def _encode(encoder: Encoder, input_type: InputType | None, texts: list[str]) -> Floats:
    return encoder.encode(texts, input_type, threads=1).vectors


def _checkpoint_key(encoder: Encoder, texts: Sequence[str], input_type: InputType | None) -> Array:
    digest = hashlib.sha256(f"{encoder.content_hash} {input_type}".encode())
    for text in texts:
        digest.update(text.encode(errors="surrogatepass") + b"\xff")
    return np.frombuffer(digest.digest(), np.uint8)
