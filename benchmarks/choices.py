"""The rows of docs/algorithms.md's table that have no peer to compare with."""

from collections.abc import Iterator

from benchmarks.harness import Bench, Trial
from benchmarks.jobs import trainer
from benchmarks.quality import CHINESE


def run(bench: Bench) -> Iterator[Trial]:
    with trainer(bench) as service:
        yield service.trial("word2vec, no preset", "word2vec")
        for preset in ("fast", "balanced"):
            yield service.trial(f"word2vec, preset `{preset}`", "word2vec", preset=preset)
        work = "Skip-gram, preset `best`"
        yield service.trial(work, "word2vec", preset="best", architecture="skipgram")
        yield service.trial("fastText, preset `fast`", "fasttext", preset="fast")
        yield service.trial("GloVe, preset `balanced`", "glove", preset="balanced")
        yield service.trial("NNLM, preset `fast`", "nnlm", preset="fast")
        yield service.trial("Chinese: skip-gram", "word2vec", CHINESE)
        yield service.trial("Chinese: word2vec, preset `best`", "word2vec", CHINESE, preset="best")
        short = {"min_n": 1, "max_n": 2}
        yield service.trial("Chinese: fastText", "fasttext", CHINESE, **short)
        work = "Chinese: fastText, preset `best`"
        yield service.trial(work, "fasttext", CHINESE, preset="best", **short)
