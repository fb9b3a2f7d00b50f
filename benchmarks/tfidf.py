"""tf-idf against scikit-learn's `TfidfVectorizer`, which has one thread, with its tokens and
`min_df` 2. Ours runs from the file to a version on disk, and theirs to a model in memory. Each fit
has a fresh process that imports only its own side's code. Before the clock starts, each side fits
the first lines of the corpus, which loads our kernels as a waiting trainer would have.
"""

import re
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.harness import Bench, Figure, alternating, timed
from benchmarks.in_process import build, documents, sample

ENGLISH = "enwiki-17m.txt"
TRANSFORMS = 1000
SKLEARN = "scikit-learn"
_FIRST_LINES = 300


class Fit(NamedTuple):
    seconds: float
    megabytes: float
    """At the peak."""
    micros: float
    """To transform one document."""
    rows: list[dict[int, float]]


def run(bench: Bench) -> Iterator[Figure]:
    corpus = bench.corpus(ENGLISH)
    first = sample(bench, corpus, _FIRST_LINES)
    for longest, terms in ((1, "unigrams"), (2, "with bigrams")):
        params = {"min_df": 2, "ngram_range": (1, longest)}
        _fit_ours(bench, first, first, params)  # Compiling would count towards the peak.
        sides = (partial(fit, bench, first, corpus, params) for fit in (_fit_ours, _fit_sklearn))
        ours, theirs = alternating(*(partial(_alone, side) for side in sides))
        seconds, megabytes, micros, _ = zip(
            zip(*ours, strict=True), zip(*theirs, strict=True), strict=True
        )
        error = max(
            abs(row.get(column, 0) - peer.get(column, 0))
            for row, peer in zip(ours[0].rows, theirs[0].rows, strict=True)
            for column in row | peer
        )
        note = f"values differ by at most {error:.0e}"
        yield Figure.of(f"tf-idf fit, {terms}", SKLEARN, *seconds, note=note)
        yield Figure.of(f"tf-idf fit, {terms}: peak memory", SKLEARN, *megabytes, unit="MB")
        yield Figure.of(f"tf-idf of one document, {terms}", SKLEARN, *micros, unit="µs")


def _fit_ours(bench: Bench, first: Path, corpus: Path, params: dict[str, Any]) -> Fit:
    from wordkiln.tfidf.weights import SparseModel

    fields = {"text": {"tokenizer": "pattern"}, "params": params | {"threads": bench.threads}}
    build(bench, first, "tfidf", fields)
    seconds, version = timed(lambda: build(bench, corpus, "tfidf", fields))
    megabytes, model = _peak_megabytes(), SparseModel.from_version(version)
    micros, rows = _one_at_a_time(model.transform, corpus)
    return Fit(seconds, megabytes, micros, [_entries(row.indices, row.values) for (row,) in rows])


def _fit_sklearn(bench: Bench, first: Path, corpus: Path, params: dict[str, Any]) -> Fit:
    from sklearn.feature_extraction.text import TfidfVectorizer

    TfidfVectorizer(**params).fit(documents(first))
    seconds, model = timed(lambda: TfidfVectorizer(**params).fit(documents(corpus)))
    megabytes = _peak_megabytes()
    micros, rows = _one_at_a_time(model.transform, corpus)
    return Fit(seconds, megabytes, micros, [_entries(row.indices, row.data) for row in rows])


def _one_at_a_time(transform: Callable[[list[str]], Any], corpus: Path) -> tuple[float, list[Any]]:
    """Return the mean time for distinct documents from all through the corpus."""
    first, *texts = documents(corpus)
    texts = texts[:: max(1, len(texts) // TRANSFORMS)]
    transform([first])
    seconds, rows = timed(lambda: [transform([text]) for text in texts])
    return seconds / len(texts) * 1e6, rows


def _alone(work: Callable[[], Fit]) -> Fit:
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(work).result()


def _peak_megabytes() -> float:
    """Return peak memory from /proc, since `ru_maxrss` carries over from the parent."""
    return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024


def _entries(columns: Any, values: Any) -> dict[int, float]:
    return dict(zip(columns.tolist(), values.tolist(), strict=True))
