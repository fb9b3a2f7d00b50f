"""Choosing rows to label, knowing what is off topic, and finding wrong labels.

- **Suggested rows.** Three rows a class are chosen from 10,000 training rows, by `suggest` on the
  topics found there or on an encoder, and at random. A classifier with no encoder learns from
  them, and is scored on the test rows. Each side is the mean of three draws of those 10,000.
- **Off topic.** A quarter of the classes are left out of training, which has 100 rows of each
  other. The score is the AUROC × 100 with which the best probability tells their test rows from the
  rest, as the mean of two draws. The peers are the same model before its probabilities are
  discounted, and the encoder's cosine with the nearest training row.
- **Wrong labels.** 40 of 10,000 rows are given another label at random. The sets have wrong labels
  of their own, which are listed too and count against the score.
"""

import random
from collections.abc import Iterator
from statistics import mean
from typing import Any
from unittest.mock import patch

import numpy as np
from sklearn.metrics import roc_auc_score

import wordkiln
from benchmarks.classify_encoder import Rows, draw, encoder_for, read_test, train
from benchmarks.harness import Bench, Figure
from benchmarks.topics import SETS
from wordkiln.classify.train import validation

_POOL, _PER_CLASS, _PLANTED, _LISTED = 10_000, 3, 40, 100


def run(bench: Bench) -> Iterator[Figure]:
    for folder, name in SETS.items():
        test, encoder = read_test(bench, folder), encoder_for(folder)
        pools = [_some(draw(bench, folder, _POOL, seed), range(_POOL)) for seed in range(3)]
        chosen = [_suggested(bench, pool, test, encoder) for pool in pools]
        at_random, by_topics, by_encoder = map(mean, zip(*chosen, strict=True))
        work, peer = f"{name}: accuracy from rows that", "As many random rows"
        yield Figure(f"{work} topics suggest", peer, by_topics, at_random, "%", True)
        yield Figure(f"{work} an encoder suggests", peer, by_encoder, at_random, "%", True)

        scores = [_off_topic(bench, folder, test, encoder, seed) for seed in range(2)]
        plain, before, ours, nearest = map(mean, zip(*scores, strict=True))
        work = f"{name}: off-topic texts"
        yield Figure(work, "Ours, not discounted", plain, before, "AUROC", True)
        yield Figure(f"{work}, with an encoder", "Its nearest row", ours, nearest, "AUROC", True)

        found = mean(_found(bench, pool, seed) for seed, pool in enumerate(pools))
        work = f"{name}: planted labels among the first {_LISTED} listed"
        yield Figure(work, "All of them", found, _PLANTED, "rows", True)


def _some(rows: Rows, places: Any) -> Rows:
    kept = [at for at in places if at < len(rows.texts)]
    return Rows([rows.texts[at] for at in kept], [rows.labels[at] for at in kept])


def _suggested(bench: Bench, pool: Rows, test: Rows, encoder: Any) -> list[float]:
    k, topics = _PER_CLASS * len({*pool.labels}), wordkiln.train(pool.texts, "topics")
    choices = [[at for at, _ in model.suggest(pool.texts, k)] for model in (topics, encoder)]
    models = (train(bench, _some(pool, places), None) for places in [range(k), *choices])
    answers = ([own and own[0].label for own in model.classify(test.texts)] for model in models)
    return [100 * mean(a == b for a, b in zip(own, test.labels, strict=True)) for own in answers]


def _off_topic(bench: Bench, folder: str, test: Rows, encoder: Any, seed: int) -> list[float]:
    rows, classes = draw(bench, folder, 100, seed), sorted({*test.labels})
    unseen = random.Random(seed).sample(classes, len(classes) // 4)
    rows = _some(rows, (at for at, label in enumerate(rows.labels) if label not in unseen))
    with patch.object(validation, "fit_familiarity", return_value=None):
        before = train(bench, rows, None)
    models = train(bench, rows, None), before, train(bench, rows, encoder)
    scores = [model.probabilities(test.texts) for model in models]
    vectors = [encoder.embed(own.texts, input_type="query") for own in (test, rows)]
    is_seen = ~np.isin(test.labels, unseen)
    scores.append(vectors[0] @ vectors[1].T)
    return [100 * float(roc_auc_score(is_seen, own.max(axis=1))) for own in scores]


def _found(bench: Bench, pool: Rows, seed: int) -> int:
    chance, labels, classes = random.Random(seed), [*pool.labels], sorted({*pool.labels})
    planted = chance.sample(range(len(labels)), _PLANTED)
    for at in planted:
        labels[at] = chance.choice([label for label in classes if label != labels[at]])
    listed = train(bench, Rows(pool.texts, labels), None).mislabelled(limit=_LISTED).data
    return len({row.row - 1 for row in listed} & {*planted})
