"""fastText skip-gram against the fastText library, which pip builds for this CPU, both with its
defaults. The peer's time leaves out saving its file.
"""

from collections.abc import Iterator

import fasttext
import numpy as np

from benchmarks.harness import Bench, Figure, Trial, timed
from benchmarks.jobs import trainer
from benchmarks.quality import ENGLISH, score, side_by_side


def run(bench: Bench) -> Iterator[Figure | Trial]:
    corpus, file = str(bench.corpus(ENGLISH)), bench.scratch / "fasttext.bin"
    with trainer(bench) as service:
        ours = service.trial("fastText skip-gram", "fasttext")
        best = service.trial("fastText, preset `best`", "fasttext", preset="best")
    seconds, model = timed(
        lambda: fasttext.train_unsupervised(corpus, "skipgram", thread=bench.threads, verbose=0)
    )
    model.save_model(str(file))
    scores = score(bench, model.words, np.array([model[word] for word in model.words]))
    for trial in (ours, best):
        note = side_by_side(trial.scores, scores)
        yield from (trial, Figure(trial.work, "fastText", trial.seconds, seconds, note=note))
    size = file.stat().st_size / 1e6
    yield Figure(f"{ours.work}: size on disk", "fastText", ours.megabytes, size, "MB")
