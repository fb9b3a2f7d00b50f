"""Checking the stored arrays of untrusted word vectors."""

import numpy as np

from wordkiln.storage.checks import MAX_MAGNITUDE, ArrayCheck
from wordkiln.text.checks import check_pipeline
from wordkiln.vectors.imported_text import FLAG
from wordkiln.vectors.ivf import EFFORTS, residual_shape
from wordkiln.vectors.kernels.residual_products import BLOCK, DIMS_PER_WORD
from wordkiln.vectors.kernels.upper_bounds import TILE
from wordkiln.vectors.matrices import codes_shape
from wordkiln.vectors.truncation import AXES

_LONGEST_NGRAM = 32
_MOST_EFFORT = 2**20


def check_vocabulary(check: ArrayCheck, size: int | None = None) -> int:
    """Check a vocabulary's arrays, and return the number of words."""
    size = len(check.strings("vocab_text", "vocab_bounds", size)[1]) - 1
    check.offsets("vocab_bucket_starts", size + 1, size)
    check.integers("vocab_bucket_members", np.int32, size, below=size)
    documents = int(check.integers("vocab_documents", np.int64, 1)[0])
    # Past these bounds a pooling weight could be zero or negative.
    bounds = {"vocab_counts": 2**62 // max(size, 1), "vocab_document_frequencies": documents + 1}
    for name, below in bounds.items():
        if name in check:
            check.integers(name, np.int64, size, below=below)
    if "vocab_ranked" in check:
        check.integers("vocab_ranked", np.int64, 1, below=size + 1)
    return size


def check_embeddings(
    check: ArrayCheck, size: int | None = None, dim: int | None = None
) -> tuple[int, int]:
    """Check every array that `Embeddings` reads, and return the table's shape."""
    check_pipeline(check)
    size = check_vocabulary(check, size)
    check.require(size, "vectors", "must not be empty")
    dim = check_rows(check, size, dim)
    if "subword_hasher" in check:
        _, max_n, buckets = check.integers("subword_hasher", np.int64, 3, least=1, below=2**31)
        check.require(max_n <= _LONGEST_NGRAM, "subword_hasher", "has n-grams that are too long")
        ids = check.integers("subword_bucket_ids", np.int64, None, below=buckets)
        check.require((np.diff(ids) > 0).all(), "subword_bucket_ids", "must rise")
        check_matrix(check, "subword_bucket_rows", len(ids), dim)
        own_rows, _ = check_matrix(check, "subword_word_rows", None, dim)
        check.require(own_rows in (0, size), "subword_word_rows", "must have all words or none")
    if FLAG in check:
        check.array(FLAG, np.uint8, 1)
    if AXES in check:
        axes = check.array(AXES, np.float32, None, dim)
        rotates = len(axes) in (0, dim) and (np.abs(axes) <= 1.001).all()
        check.require(rotates, AXES, "must be empty or a rotation")
    return size, dim


def check_rows(check: ArrayCheck, size: int, dim: int | None = None) -> int:
    """Check the arrays of `store_rows` and of any IVF index, and return the rows' dimension."""
    _, dim = check_matrix(check, "vectors", size, dim)
    norms = check.array("norms", np.float32, size, finite=False)
    check.require((np.isfinite(norms) & (norms >= 0)).all(), "norms", "must be lengths")
    shape = codes_shape(size, dim)
    if "vectors" in check:
        check.array("search_codes", np.uint8, *shape)
    check.array("search_steps", np.float32, shape[0] * TILE)
    check.array("search_errors", np.float32, shape[0] * TILE, finite=False)
    if EFFORTS in check:
        _check_clusters(check, size, dim)
    return dim


def _check_clusters(check: ArrayCheck, size: int, dim: int) -> None:
    check.integers(EFFORTS, np.int64, 2, 2, below=_MOST_EFFORT)
    rows = check.integers("cluster_rows", np.int32, None, below=size)
    check.require(np.bincount(rows, minlength=1).max() == 1, "cluster_rows", "must all differ")
    clusters = len(check.offsets("cluster_starts", None, len(rows), step=1)) - 1
    blocks, words, *_ = shape = residual_shape(len(rows), dim)
    check.array("cluster_codes", np.uint8, *shape)
    check.array("cluster_factors", np.float32, blocks, 2, BLOCK)
    check.array("cluster_rotation", np.float32, dim, words * DIMS_PER_WORD)
    check.array("cluster_centres", np.float32, clusters, dim)
    check.array("cluster_centre_mean", np.float32, dim)
    tiles = len(check.array("cluster_centre_codes", np.uint8, *codes_shape(clusters, dim)))
    check.array("cluster_centre_steps", np.float32, tiles * TILE)
    check.array("cluster_centre_biases", np.float32, tiles * TILE, finite=False)


def check_matrix(
    check: ArrayCheck, name: str, size: int | None, dim: int | None
) -> tuple[int, int]:
    """Check the arrays of `store_matrix`, in either storage, and return the matrix's shape."""
    if f"{name}_codes" not in check or name in check:
        size, width = check.array(name, np.float32, size, dim).shape
    else:
        width = check.integers(f"{name}_width", np.int64, 1, least=1)[0]
        scales = check.array(f"{name}_scales", np.float32, size)
        size = len(scales)
        check.array(f"{name}_codes", np.uint8, *codes_shape(size, width))
        bounded = ((scales >= 0) & (scales <= MAX_MAGNITUDE / 126)).all()
        check.require(bounded, f"{name}_scales", "must be neither negative nor huge")
    check.require(
        width and dim in (None, width), name, f"must have rows of {dim or 'some'} numbers"
    )
    return size, int(width)
