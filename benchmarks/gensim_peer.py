"""Our word2vec jobs and gensim's, run alternately on the English corpus."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import mean, median
from typing import Any, NamedTuple

from gensim.models import Word2Vec

from benchmarks.harness import RUNS, Bench, Figure, Trial, timed
from benchmarks.jobs import Trainer
from benchmarks.quality import ENGLISH, score, side_by_side


class Entry(NamedTuple):
    work: str
    service: Trainer
    settings: dict[str, Any]


def against_gensim(
    bench: Bench, entries: Sequence[Entry], **settings: Any
) -> Iterator[Figure | Trial]:
    """Compare with gensim, with a new seed for each run. Times are medians, and scores means."""
    turns = [
        [service.trial(work, "word2vec", seed=seed, **own) for work, service, own in entries]
        + [_train_gensim(bench, seed, **settings)]
        for seed in range(1, RUNS + 1)
    ]
    *sides, theirs = zip(*turns, strict=True)
    for ours in sides:
        typical = _typical(ours)
        note = side_by_side(typical.scores, _typical(theirs).scores)
        seconds = [trial.seconds for trial in ours], [trial.seconds for trial in theirs]
        yield from (typical, Figure.of(typical.work, "gensim", *seconds, note=note))


def _typical(trials: Sequence[Trial]) -> Trial:
    scores = {name: mean(trial.scores[name] for trial in trials) for name in trials[0].scores}
    return replace(trials[0], seconds=median(trial.seconds for trial in trials), scores=scores)


def _train_gensim(
    bench: Bench,
    seed: int,
    dim: int = 100,
    architecture: str = "skipgram",
    loss: str = "negative",
    epochs: int = 5,
) -> Trial:
    corpus, tree = str(bench.corpus(ENGLISH)), loss == "hierarchical"
    settings = {"sg": int(architecture == "skipgram"), "hs": int(tree), "negative": 5 * (not tree)}
    settings |= {"vector_size": dim, "epochs": epochs, "seed": seed, "workers": bench.threads}
    seconds, model = timed(lambda: Word2Vec(corpus_file=corpus, **settings))
    scores = score(bench, model.wv.index_to_key, model.wv.vectors)
    return Trial("gensim", seconds, model.wv.vectors.nbytes / 1e6, scores)
