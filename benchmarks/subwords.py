"""fastText skip-gram against the fastText library, which pip builds for this CPU, both with its
defaults. The peer's time leaves out saving its file.
"""

from collections.abc import Iterator

import fasttext
import numpy as np

from benchmarks.harness import Bench, Figure, Trial, timed
from benchmarks.jobs import trainer
from benchmarks.quality import ENGLISH, Peer, score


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
    peer = Peer("fastText", seconds, scores)
    yield from (ours, peer.against(ours), best, peer.against(best))
    size = file.stat().st_size / 1e6
    yield Figure(f"{ours.work}: size on disk", "fastText", ours.megabytes, size, "MB")
