"""word2vec: one input row for each word, trained to predict the words around it."""

import math
from dataclasses import replace

from wordkiln.core.context import Built, JobContext
from wordkiln.training.embeddings.stages import build_words
from wordkiln.training.embeddings.start import Start
from wordkiln.training.embeddings.trained import Trained
from wordkiln.training.kernels.random_rows import add_noise, word_keys
from wordkiln.training.kernels.rows import new_rows, row_bytes
from wordkiln.training.memory import require_memory
from wordkiln.vectors.embeddings import Embeddings
from wordkiln.words.spec.word2vec import Word2VecJob, Word2VecParams
from wordkiln.words.train.held_out_items import HeldOutItems, warn_if_popularity_wins
from wordkiln.words.train.kernels.bags import Inputs
from wordkiln.words.train.kernels.window import CBOW_SUM
from wordkiln.words.train.prediction import learn_to_predict
from wordkiln.words.train.window_learner import architecture_of


def build(job: Word2VecJob, context: JobContext) -> Built:
    return _build_for_items(job, context) if job.has_items else build_words(job, context, train)


def train(params: Word2VecParams, start: Start, context: JobContext) -> Trained:
    size, dim = len(start.corpus.words), params.dim
    # Input and output rows, and the stored copy of each.
    require_memory(4 * size * row_bytes(dim), "Lower dim or max_vocab, or raise min_count")
    rows = new_rows(size, dim)
    keys = word_keys(start.corpus.words[start.inherited :])
    add_noise(
        rows[start.inherited :], dim, keys, _initial_bound(params), params.seed, start.threads
    )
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


def _build_for_items(job: Word2VecJob, context: JobContext) -> Built:
    """Train without some last items, and score the finished version on them."""
    held_out: HeldOutItems | None = None

    def train_without_them(params: Word2VecParams, start: Start, context: JobContext) -> Trained:
        nonlocal held_out
        if held_out := HeldOutItems.choose(start.corpus):
            start = replace(start, corpus=held_out.hidden_from(start.corpus, context.scratch))
        return train(params, start, context)

    built = build_words(job, context, train_without_them)
    if held_out is None:
        return built
    params = Word2VecParams.model_validate(built.manifest["spec"]["params"])
    report = held_out.recalls(Embeddings.from_arrays(job.text, built.arrays), params)
    warn_if_popularity_wins(report, context.monitor)
    return replace(built, metrics={**built.metrics, "recommendations": report})


def _initial_bound(params: Word2VecParams) -> float:
    """Return the initial noise's bound. gensim's ±1/dim starts slowly, unless rows are summed."""
    return 1 / params.dim if architecture_of(params) == CBOW_SUM else 1 / math.sqrt(params.dim)
