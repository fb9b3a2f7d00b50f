"""Checking the stored arrays of word vectors that came from elsewhere."""

import numpy as np

from wordkiln.artifacts.checks import ArrayCheck
from wordkiln.native.upper_bounds import GROUP, TILE
from wordkiln.text.checks import check_pipeline

_LONGEST_NGRAM = 32


def check_vocabulary(check: ArrayCheck, size: int | None = None) -> int:
    """Returns the number of words."""
    size = len(check.strings("vocab_text", "vocab_bounds", size)[1]) - 1
    check.offsets("vocab_bucket_starts", size + 1, size)
    check.integers("vocab_bucket_members", np.int32, size, below=size)
    check.integers("vocab_documents", np.int64, 1)
    for name in ("vocab_counts", "vocab_document_frequencies"):
        if name in check:
            check.integers(name, np.int64, size)
    return size


def check_embeddings(check: ArrayCheck, size: int | None = None, dim: int | None = None) -> None:
    """Every array that `Embeddings` reads, except a graph."""
    check_pipeline(check)
    size = check_vocabulary(check, size)
    vectors = check.array("vectors", np.float32, size, dim)
    check.require(vectors.size, "vectors", "must not be empty")
    dim = vectors.shape[1]
    check.require(
        check.array("norms", np.float32, size, finite=False).min() >= 0, "norms", "must be lengths"
    )
    tiles = -(-size // TILE)
    check.array("search_codes", np.uint8, tiles, -(-dim // GROUP), TILE, GROUP)
    check.array("search_steps", np.float32, tiles * TILE)
    check.array("search_errors", np.float32, tiles * TILE, finite=False)
    if "subword_hasher" in check:
        _, max_n, buckets = check.integers("subword_hasher", np.int64, 3, least=1, below=2**31)
        check.require(max_n <= _LONGEST_NGRAM, "subword_hasher", "has n-grams that are too long")
        ids = check.integers("subword_bucket_ids", np.int64, None, below=buckets)
        check.require((np.diff(ids) > 0).all(), "subword_bucket_ids", "must rise")
        check.array("subword_bucket_rows", np.float32, len(ids), dim)
        check.array("subword_word_rows", np.float32, size, dim)
