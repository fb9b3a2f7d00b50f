"""Finding topics in the test rows of three sets, on which no default was chosen.

The score is adjusted mutual information with the true labels, × 100, over all texts. Ours are the
labels that the finished classifier gives. k-means is scikit-learn's, with the best of 10 starts, on
the encoder's vectors or on LSA of whichever width does best. BERTopic has its defaults and the same
vectors, and scores with its outliers as one topic or each in its nearest, whichever is better.

Our time is the whole job's, which also trains the classifier, less the time in which it encodes.
Growth is on the first 200 characters of each paragraph of Wikipedia, with no encoder.
"""

import subprocess
import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
from sklearn.cluster import KMeans
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import adjusted_mutual_info_score
from sklearn.preprocessing import normalize

import wordkiln
from benchmarks.classify_encoder import Rows, encoder_for, read_test
from benchmarks.harness import Bench, Figure, alternating, timed
from wordkiln.classify.train import encoding
from wordkiln.encoders.train.encoding import encode_texts

SETS = {"banking77": "Banking77", "stackoverflow": "Stack Overflow", "thucnews": "THUCNews"}
_HERE = Path(__file__).parent
_BERTOPIC = _HERE.parent / ".venv/bertopic/bin/python"
_MOST_TEXTS, _WIDTHS, _GROWN = 10_000, (20, 50, 100, 200), 300_000


def run(bench: Bench) -> Iterator[Figure]:
    found = {}
    for folder, name in SETS.items():
        rows, encoder = read_test(bench, folder, _MOST_TEXTS), encoder_for(folder)
        vectors, count = encoder.embed(rows.texts, input_type="query"), len({*rows.labels})
        work = f"{name}, {len(rows.texts):,} texts, told of {count} topics"
        ours = _discover(bench, rows, count, None)[0]
        theirs = max(_kmeans(rows, each) for each in _lsa(rows.texts))
        yield Figure(work, "k-means on LSA", ours, theirs, "AMI", True)
        ours, theirs = _discover(bench, rows, count, encoder)[0], _kmeans(rows, vectors)
        yield Figure(f"{work}, with an encoder", "k-means on it", ours, theirs, "AMI", True)
        found[folder] = rows, *_discover(bench, rows, "auto", encoder)
        np.savez(bench.scratch / folder, texts=rows.texts, vectors=vectors)
    files = [bench.scratch / f"{folder}.npz" for folder in SETS]
    subprocess.run([_BERTOPIC, "-P", _HERE / "bertopic_peer.py", *files], check=True)
    for (folder, (rows, score, seconds, count)), file in zip(found.items(), files, strict=True):
        peer, work = np.load(file), f"{SETS[folder]}, `auto` with an encoder"
        best = max(_score(rows, peer["topics"]), _score(rows, peer["nearest"]))
        note = f"{count} topics against {peer['topics'].max() + 1}"
        yield Figure(work, "BERTopic", score, best, "AMI", True, note)
        yield Figure(f"{work}: time after encoding", "BERTopic", seconds, float(peer["seconds"]))
    yield _growth(bench)


def _discover(bench: Bench, rows: Rows, count: int | str, encoder: Any) -> tuple[float, float, int]:
    """Return the score, the seconds without those of encoding, and the number of topics."""
    began = time.perf_counter()

    def untimed(*given: Any) -> Any:
        nonlocal began
        seconds, vectors = timed(lambda: encode_texts(*given))
        began += seconds
        return vectors

    params = {"topics": count, "encoder": encoder, "threads": bench.threads}
    with patch.object(encoding, "encode_texts", untimed):
        model = wordkiln.train(rows.texts, "topics", params=params, progress=False)
    seconds = time.perf_counter() - began
    return _score(rows, model.probabilities(rows.texts).argmax(axis=1)), seconds, len(model)


def _lsa(texts: list[str]) -> Iterator[Any]:
    text = {"stem": "english", "stop_words": "english+chinese"}
    tokens = wordkiln.train(texts, "tfidf", text=text, progress=False).tokenize(texts)
    matrix = TfidfVectorizer(analyzer=list, sublinear_tf=True, min_df=2).fit_transform(tokens)
    for width in _WIDTHS:
        yield normalize(TruncatedSVD(width, random_state=0).fit_transform(matrix))


def _kmeans(rows: Rows, vectors: Any) -> float:
    return _score(rows, KMeans(len({*rows.labels}), n_init=10, random_state=0).fit_predict(vectors))


def _score(rows: Rows, topics: Any) -> float:
    return 100 * float(adjusted_mutual_info_score(rows.labels, topics))


def _growth(bench: Bench) -> Figure:
    with bench.corpus("enwiki-17m.txt").open(encoding="utf-8") as file:
        texts = [line[:200] for line in islice(file, _GROWN)]

    def seconds(some: list[str]) -> float:
        params = {"threads": bench.threads}
        return timed(lambda: wordkiln.train(some, "topics", params=params, progress=False))[0]

    many, few = alternating(lambda: seconds(texts), lambda: 10 * seconds(texts[::10]))
    return Figure.of(f"{len(texts):,} texts", "Ours on a tenth, ten times", many, few)
