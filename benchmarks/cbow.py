"""CBOW against gensim's, with the settings of `skipgram`. We share negative samples among twelve
predictions and gensim does not, so the row has both sides' accuracy.
"""

from collections.abc import Iterator

from benchmarks.gensim_peer import Entry, against_gensim
from benchmarks.harness import Bench, Figure, Trial
from benchmarks.jobs import trainer

CBOW = "CBOW, negative sampling"


def run(bench: Bench) -> Iterator[Figure | Trial]:
    settings = {"architecture": "cbow"}
    with trainer(bench) as service:
        yield from against_gensim(bench, [Entry(CBOW, service, settings)], **settings)
