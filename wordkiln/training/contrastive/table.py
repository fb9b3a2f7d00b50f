"""Training a table for the `tfidf` pooling on a text of word ids."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from wordkiln.core.context import JobContext
from wordkiln.errors import InvalidInput
from wordkiln.jit.arrays import Array, Floats, Ids
from wordkiln.runtime.sharding import Threads
from wordkiln.training.contrastive.examples import Examples, Pairs, Passages
from wordkiln.training.contrastive.initialization import FirstTable
from wordkiln.training.contrastive.learner import ContrastiveLearner
from wordkiln.training.contrastive.tuning import Tuning
from wordkiln.training.epochs import Plan, run_epochs
from wordkiln.training.kernels.layers import Layer
from wordkiln.training.kernels.rows import row_bytes
from wordkiln.training.memory import require_memory
from wordkiln.vectors.spec import ContrastiveParams

# AdaGrad's sums start this high, so that a rare word's first steps do not undo its start.
_FIRST_SQUARES = 20.0


def learn_table(
    ids: Ids,
    weights: Array,
    params: ContrastiveParams,
    threads: int,
    context: JobContext,
    *,
    words: Sequence[str],
    paired: bool = False,
    base: Floats | None = None,
) -> tuple[Floats, dict[str, Any]]:
    """Return a row for each word, and the metrics. `weights` has each word's idf.

    `END` follows each document in `ids`. If `paired`, documents 2i and 2i + 1 are a pair. `words`
    that are spelled alike start closer. `base` has the first words' present rows.
    """
    size, dim, weights = len(weights), params.dim, weights.astype(np.float32)
    space = 4 * params.batch * row_bytes(dim) + params.batch * row_bytes(params.batch) + 4 * size
    require_memory(
        3 * size * row_bytes(dim) + threads * space,
        "Lower dim, batch or max_vocab, or raise min_count",
    )
    ids = ids.view()
    ids.flags.writeable = False  # Writable ids would need kernels of their own.
    passages, examples = _examples(Passages.of_documents(ids), paired, context)
    if not len(passages):
        return np.zeros((size, dim), np.float32), {"examples": 0}
    length = int(passages.lengths.sum())
    tuning = Tuning.for_corpus(length)
    start = FirstTable(passages, weights, params.seed, Threads(threads), context.monitor)
    rows = start.from_corpus(words, dim, tuning) if base is None else start.from_base(words, base)
    if len(examples) < 2:
        return rows[:, :dim], {"examples": 0}

    # The loss ignores the table's scale. With this rate_scale and these sums, so do the steps.
    scale = start.scale_of(rows)
    table = Layer(rows, np.full(size, _FIRST_SQUARES / scale**2, np.float32), scale)
    if base is not None and params.freeze:
        table.squares[: len(base)] = np.inf
    plan = Plan(params.epochs, threads, params.seed)
    temperature = params.temperature or round(tuning.temperature, 3)
    learner = ContrastiveLearner(examples, length, weights, table, params, temperature, plan)
    return rows[:, :dim], run_epochs(learner, plan, context) | {"temperature": temperature}


def _examples(documents: Passages, paired: bool, context: JobContext) -> tuple[Passages, Examples]:
    """Return the passages that the table starts from, and what it is trained on."""
    if not paired:
        passages = documents.shortened()
        return passages, passages.where(np.flatnonzero(passages.lengths > 1))
    pairs, records = Pairs.of(documents), len(documents) // 2
    if len(pairs) < 2:
        raise InvalidInput(
            f"Training on pairs needs two records with words in both fields, and {len(pairs)} of "
            f"{records:,} have them. Check read.field and read.pair_field.",
            param="read.pair_field",
        )
    if len(pairs) < records:
        context.monitor.warn(
            f"{records - len(pairs):,} of {records:,} records have no word in one of their two "
            "fields, so they are not trained on as pairs."
        )
    joined = Passages(documents.ids, documents.starts[::2], documents.stops[1::2])
    return joined.where(np.flatnonzero(joined.lengths > 1)).shortened(), pairs
