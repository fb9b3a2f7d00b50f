"""GloVe: word and context vectors fitted to co-occurrence counts, and published as their sum."""

import numpy as np

from wordkiln.core.context import Built, JobContext
from wordkiln.training.embeddings.stages import build_words
from wordkiln.training.embeddings.start import Start
from wordkiln.training.embeddings.trained import Trained
from wordkiln.training.epochs import Plan, run_epochs
from wordkiln.training.kernels.random_rows import add_noise, word_keys
from wordkiln.training.kernels.rows import new_rows, row_bytes
from wordkiln.training.memory import require_memory
from wordkiln.words.spec.glove import GloveJob, GloveParams
from wordkiln.words.train.fine_tuning import FineTuning
from wordkiln.words.train.glove.learner import GloveLearner
from wordkiln.words.train.glove.records import write_records
from wordkiln.words.train.kernels.glove import CONTEXT, ROWS_PER_WORD, SQUARES, WORD, Model

_WORKING_LENGTH = 4.0


def build(job: GloveJob, context: JobContext) -> Built:
    return build_words(job, context, train)


def train(params: GloveParams, start: Start, context: JobContext) -> Trained:
    size, dim, old = len(start.corpus.words), params.dim, start.inherited
    # Counting is over before the model, the vectors and their stored copy are made.
    counting = min(params.memory_mb * 2**20, 16 * params.window * len(start.corpus.ids))
    require_memory(
        max(counting, (ROWS_PER_WORD + 3) * size * row_bytes(dim)),
        "Lower dim, max_vocab or memory_mb, or raise min_count",
    )
    records = write_records(params, start, context)

    model = Model(new_rows(ROWS_PER_WORD * size, dim), np.zeros(ROWS_PER_WORD * size, "f4"), old)
    rows, biases = model.rows.reshape(size, ROWS_PER_WORD, -1), model.biases.reshape(size, -1)
    rows[:, SQUARES:] = biases[:, SQUARES:] = 1
    words, contexts = rows[:, WORD, :dim], rows[:, CONTEXT, :dim]
    keys = word_keys(start.corpus.words[old:])
    add_noise(model.rows.reshape(size, -1)[old:], dim, keys, 0.5 / dim, params.seed)
    # Only what the two share survives in their sum. From an equal start, that part grows first.
    contexts[old:] = words[old:]
    old_contexts = start.base_array("output_weights", "glove")
    # Even its own base was fitted to counts of another size, which the biases must first absorb.
    tuning = FineTuning.choose(params, start.base, _WORKING_LENGTH)
    scale = tuning.scale if old_contexts is None else 1.0
    if start.base:
        vectors = start.base.vectors * scale
        contexts[:old] = vectors / 2 if old_contexts is None else old_contexts
        words[:old] = vectors - contexts[:old]

    text_words = int(start.corpus.counts.sum())
    learner = GloveLearner(records, text_words, model, params, tuning)
    metrics = run_epochs(learner, Plan(tuning.epochs, start.threads, params.seed), context)
    model.rows[...] /= scale
    vectors = words + contexts
    if start.base:
        # Splitting a vector and adding it up again would round one that never moved.
        still = (start.corpus.counts[:old] == 0) | params.freeze
        vectors[:old][still] = start.base.vectors[still]
    return Trained(
        start.vocabulary(),
        vectors,
        start.corpus.pipeline,
        rotated={"output_weights": contexts},
        metrics=metrics | {"cooccurrences": metrics["examples"] // tuning.epochs},
    )
