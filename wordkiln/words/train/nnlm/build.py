"""The neural language model: the previous words' vectors predict the next through a tanh layer."""

import numpy as np

from wordkiln.core.context import Built, JobContext
from wordkiln.training.embeddings.stages import build_words
from wordkiln.training.embeddings.start import Start
from wordkiln.training.embeddings.trained import Trained
from wordkiln.training.epochs import Plan, run_epochs
from wordkiln.training.kernels.rows import row_bytes
from wordkiln.training.memory import require_memory
from wordkiln.words.spec.nnlm import NnlmJob, NnlmParams
from wordkiln.words.train.nnlm.examples import Split
from wordkiln.words.train.nnlm.learner import NnlmLearner, batch_size, thread_bytes
from wordkiln.words.train.nnlm.perplexity import measure
from wordkiln.words.train.nnlm.weights import as_network, copy_base_weights, new_layers, squares
from wordkiln.words.train.softmax_learner import require_small_vocabulary

# Counting bigrams takes about this much for each word of the text, if a quarter of them are new.
_BIGRAM_BYTES = 16


def build(job: NnlmJob, context: JobContext) -> Built:
    return build_words(job, context, train)


def train(params: NnlmParams, start: Start, context: JobContext) -> Trained:
    _check_size(params, start)
    split = Split(start.corpus.ids, params.held_out)
    counts = split.training_counts(start.corpus.counts)
    layers = new_layers(start.corpus.words, counts, params)
    if start.base_version:
        copy_base_weights(layers, params, start.base_version)
    frozen = layers.inputs.squares[1:][: start.inherited if params.freeze else 0]
    thawed, frozen[:] = frozen.copy(), np.inf
    learner = NnlmLearner(split, counts, layers, params, start.threads)
    metrics = run_epochs(learner, Plan(params.epochs, start.threads, params.seed), context)
    frozen[:] = thawed

    network = as_network(layers, params)
    metrics |= measure(network, split, start.threads, context.monitor)
    if metrics["held_out_words"] and metrics["perplexity"] > metrics["bigram_perplexity"]:
        context.monitor.warn(
            f"Held-out perplexity is {metrics['perplexity']:,.1f}, and a bigram model's is only "
            f"{metrics['bigram_perplexity']:,.1f}. Give more text, or try other epochs."
        )
    unrotated = network._asdict() | squares(layers)
    rotated = {name: unrotated.pop(name) for name in ("boundary", "hidden_weights")}
    vectors = unrotated.pop("vectors")
    return Trained(
        start.vocabulary(), vectors, start.corpus.pipeline, None, rotated, unrotated, metrics
    )


def _check_size(params: NnlmParams, start: Start) -> None:
    size, length = len(start.corpus.words), len(start.corpus.ids)
    if params.loss == "softmax":
        require_small_vocabulary(size, "sampled")
    weights = size * row_bytes(params.hidden + 1)
    weights += (size + params.window * params.hidden) * row_bytes(params.dim)
    working = start.threads * thread_bytes(params, size, batch_size(params, length))
    baseline = _BIGRAM_BYTES * min(length, 4 * size**2) if params.held_out else 0
    require_memory(
        2 * weights + working + baseline,
        "Lower dim, hidden, window, threads or max_vocab, raise min_count, or set held_out to 0",
    )
