"""word2vec: one input row for each word, trained to predict the words around it."""

import math

from wordkiln.specs.algorithms.word2vec import Word2VecJob, Word2VecParams
from wordkiln.training.context import Built, JobContext
from wordkiln.training.kernels.bags import Inputs
from wordkiln.training.kernels.rows import new_rows, row_bytes
from wordkiln.training.kernels.window import CBOW_SUM
from wordkiln.training.learners.window import architecture_of
from wordkiln.training.memory import require_memory
from wordkiln.training.words.prediction import learn_to_predict
from wordkiln.training.words.stages import build_words
from wordkiln.training.words.start import Start, fill_randomly
from wordkiln.training.words.trained import Trained


def build(job: Word2VecJob, context: JobContext) -> Built:
    return build_words(job, context, train)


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
        rotated=outcome.rotated,
        unrotated=outcome.unrotated,
        metrics=outcome.metrics,
    )


def _first_bound(params: Word2VecParams) -> float:
    """Learning is slow to get going from gensim's ±1/dim, unless the rows are summed."""
    return 1 / params.dim if architecture_of(params) == CBOW_SUM else 1 / math.sqrt(params.dim)
