"""Checking an untrusted `words` version: the arrays that queries and fine-tuning read."""

from typing import get_args

import numpy as np

from wordkiln.storage.checks import ArrayCheck
from wordkiln.storage.manifest import Manifest
from wordkiln.vectors.checks import check_embeddings, check_matrix
from wordkiln.vectors.results import Pooling


def check_words(check: ArrayCheck, manifest: Manifest) -> None:
    size, dim, params = manifest.vocab_size, manifest.dim, manifest.spec["params"]
    check_embeddings(check, size, dim)
    check.require(manifest.pooling in (None, *get_args(Pooling)), "pooling", "is unknown")
    hasher = (
        check.array("subword_hasher", np.int64, 3).tolist() if "subword_hasher" in check else []
    )
    told = dict(zip(("min_n", "max_n", "buckets"), hasher, strict=False))
    check.require(told == (manifest.subwords or {}), "subword_hasher", "must match the manifest")
    if manifest.algorithm == "nnlm":
        _check_network(check, size, dim, params["window"], params["hidden"])
    elif manifest.algorithm == "distill":
        width = len(check.array("teacher_axes", np.float32, None, dim))
        check.array("teacher_centres", np.float32, 2, width)
        evidence = check.array("teacher_evidence", np.float32, size)
        check.require(evidence.min() >= 0, "teacher_evidence", "must not be negative")
    elif params.get("loss") == "hierarchical":
        _check_tree(check, size, dim)
    elif "output_weights" in check or "output_weights_codes" in check:
        check_matrix(check, "output_weights", size, dim)


def _check_tree(check: ArrayCheck, size: int, dim: int) -> None:
    nodes = size - 1
    check_matrix(check, "output_weights", nodes, dim)
    turns = check.integers("huffman_turns", np.int32, None, below=2 * nodes)
    check.require(turns.max(initial=-1) // 2 == nodes - 1, "huffman_turns", "must reach each node")
    check.offsets("huffman_starts", size, len(turns), step=1)


def _check_network(check: ArrayCheck, size: int, dim: int, window: int, hidden: int) -> None:
    check_matrix(check, "output_weights", size, hidden)
    shapes = {
        "boundary": (dim,),
        "hidden_weights": (window, hidden, dim),
        "hidden_biases": (hidden,),
        "output_biases": (size,),
        "inputs_squares": (size + 1,),
        "hidden_squares": (hidden,),
        "outputs_squares": (size,),
    }
    for name, shape in shapes.items():
        check.array(name, np.float32, *shape)
