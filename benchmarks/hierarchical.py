"""Hierarchical softmax against gensim's, with the settings of `skipgram` but 2 epochs each. That
keeps the topic short, and gives more weight to the parts of our job that are not training.
"""

from collections.abc import Iterator

from benchmarks.gensim_peer import Entry, against_gensim
from benchmarks.harness import Bench, Figure, Trial
from benchmarks.jobs import trainer


def run(bench: Bench) -> Iterator[Figure | Trial]:
    with trainer(bench) as service:
        for name, architecture in (("Skip-gram", "skipgram"), ("CBOW", "cbow")):
            settings = {"architecture": architecture, "loss": "hierarchical", "epochs": 2}
            entry = Entry(f"{name}, hierarchical, 2 epochs", service, settings)
            yield from against_gensim(bench, [entry], **settings)
