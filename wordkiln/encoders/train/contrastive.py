"""Contrastive training: word vectors whose pooled texts lie near their partners."""

from functools import partial

import numpy as np

from wordkiln.core.context import Built, JobContext
from wordkiln.encoders.spec.contrastive import ContrastiveJob
from wordkiln.training.contrastive.table import learn_table
from wordkiln.training.embeddings.stages import build_words
from wordkiln.training.embeddings.start import Start
from wordkiln.training.embeddings.trained import Trained
from wordkiln.vectors.pooling import pooling_weights
from wordkiln.vectors.spec import ContrastiveParams


def build(job: ContrastiveJob, context: JobContext) -> Built:
    return build_words(job, context, partial(train, paired=job.reads_pairs))


def train(params: ContrastiveParams, start: Start, context: JobContext, paired: bool) -> Trained:
    vocabulary = start.vocabulary()
    table, metrics = learn_table(
        start.corpus.ids,
        pooling_weights(vocabulary, np.arange(len(vocabulary)), "tfidf"),
        params,
        start.threads,
        context,
        words=start.corpus.words,
        paired=paired,
        base=start.base.vectors if start.base else None,
    )
    pipeline = start.corpus.pipeline
    return Trained(vocabulary, table, pipeline, metrics=metrics, pooling="tfidf", order_axes=True)
