"""What fine-tuning with `balanced` gains on the new text, and what it keeps of its base.

The base is GloVe's 20,000 words, and the text is Banking77's training messages, on one thread. Each
test message gets the intent of its nearest training message. The settings for a base were chosen
on Cranfield, XQuAD, STS-B, Wikipedia and Banking77's training messages, without the test messages.
Analogies are those whose words the base has, answered among those words; about half of them had a
part in that choice. The note also has the epochs that the preset gives a job with no base.
"""

import csv
import lzma
from collections.abc import Iterator
from functools import partial

import numpy as np

import wordkiln
from benchmarks.harness import Bench, Figure
from benchmarks.quality import score
from wordkiln.jit.arrays import Array
from wordkiln.words.spec.glove import GloveJob
from wordkiln.words.spec.word2vec import Word2VecJob


def run(bench: Bench) -> Iterator[Figure]:
    (texts, labels), (test_texts, truth) = _messages(bench, "train"), _messages(bench, "test")
    vectors = bench.data / "glove-20k-100d.txt.xz"
    base = wordkiln.train(files=vectors, algorithm="import", progress=False)
    words = list(base)

    def scores(model: wordkiln.Model) -> tuple[float, float]:
        cosines = model.embed(test_texts, normalize=True) @ model.embed(texts, normalize=True).T
        accuracy = 100 * float(np.mean(labels[cosines.argmax(axis=1)] == truth))
        return accuracy, score(bench, words, model.vectors(words))["analogies"]

    before = scores(base)
    tune = partial(wordkiln.train, texts, base=base, preset="balanced", progress=False)
    for algorithm, job in (("word2vec", Word2VecJob), ("glove", GloveJob)):
        epochs = job.presets["balanced"].most_epochs
        ours, long = (
            scores(tune(algorithm, params={"threads": 1} | params))
            for params in ({}, {"epochs": epochs})
        )
        for at, task in enumerate(("Banking77's intents", "Analogies")):
            work = f"{task} after fine-tuning with `{algorithm}`"
            note = f"With {epochs} epochs: {long[at]:.1f}"
            yield Figure(work, "the base", ours[at], before[at], "%", True, note)


def _messages(bench: Bench, part: str) -> tuple[list[str], Array]:
    path = bench.data / "tasks" / "banking77" / f"{part}.csv.xz"
    with lzma.open(path, "rt", encoding="utf-8", newline="") as file:
        rows = list(csv.reader(file))[1:]
    return [text for text, _ in rows], np.array([label for _, label in rows])
