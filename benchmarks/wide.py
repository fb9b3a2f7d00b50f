"""Skip-gram with 300 dimensions, against gensim's, with the other settings of `skipgram` but 1
epoch each. Our lead is smaller here, since gensim's fixed cost for each pair of words counts less.
"""

from collections.abc import Iterator

from benchmarks.gensim_peer import Entry, against_gensim
from benchmarks.harness import Bench, Figure, Trial
from benchmarks.jobs import trainer


def run(bench: Bench) -> Iterator[Figure | Trial]:
    settings = {"dim": 300, "epochs": 1}
    with trainer(bench) as service:
        entry = Entry("Skip-gram, dim 300, 1 epoch", service, settings)
        yield from against_gensim(bench, [entry], **settings)
