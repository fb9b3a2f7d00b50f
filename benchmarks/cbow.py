"""CBOW against gensim's, with the settings of `skipgram`. The preset `best`, which chooses CBOW for
this corpus, stands against gensim's skip-gram, the more accurate of its two.
"""

from collections.abc import Iterator
from typing import Any

from benchmarks.gensim_peer import train_gensim
from benchmarks.harness import Bench, Figure, Trial
from benchmarks.jobs import trainer

_WORKS: dict[str, dict[str, Any]] = {
    "CBOW, negative sampling": {"architecture": "cbow"},
    "CBOW, hierarchical": {"architecture": "cbow", "loss": "hierarchical"},
}


def run(bench: Bench) -> Iterator[Figure | Trial]:
    with trainer(bench) as service:
        for work, params in _WORKS.items():
            ours = service.trial(work, "word2vec", **params)
            yield from (ours, train_gensim(bench, **params).against(ours))
        ours = service.trial("word2vec, preset `best`", "word2vec", preset="best")
        yield from (ours, train_gensim(bench).against(ours))
