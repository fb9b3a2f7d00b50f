"""word2vec: one input row for each word, trained to predict the words around it."""

import math

from trainer.context import JobContext
from trainer.kernels.bags import Inputs
from trainer.kernels.rows import new_rows, row_bytes
from trainer.kernels.window import CBOW_SUM
from trainer.learners.window import architecture_of
from trainer.memory import require_memory
from trainer.prediction import learn_to_predict
from trainer.start import Start, fill_randomly
from trainer.trained import Trained
from wordkiln.specs.dense import Word2VecParams


def train(params: Word2VecParams, start: Start, context: JobContext) -> Trained:
    size, dim = len(start.corpus.words), params.dim
    # Input and output rows, and the stored copy of each.
    require_memory(4 * size * row_bytes(dim), "Lower dim or max_vocab, or raise min_count")
    rows = new_rows(size, dim)
    fill_randomly(rows[start.inherited :, :dim], _first_bound(params), params.seed)
    if start.base:
        rows[: start.inherited, :dim] = start.base.vectors
    inputs = Inputs(rows, inherited=start.inherited)
    outcome = learn_to_predict("word2vec", inputs, params, start, context)
    return Trained(
        start.vocabulary(),
        rows[:, :dim],
        start.corpus.pipeline,
        turning=outcome.turning,
        fixed=outcome.fixed,
        metrics=outcome.metrics,
    )


def _first_bound(params: Word2VecParams) -> float:
    """Learning is slow to get going from gensim's ±1/dim, unless the rows are summed."""
    return 1 / params.dim if architecture_of(params) == CBOW_SUM else 1 / math.sqrt(params.dim)
