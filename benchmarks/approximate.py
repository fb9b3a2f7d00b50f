"""The approximate index, against our own exact search and against Faiss and USearch.

There are two sets of 100 dimensions. The 2 million synthetic vectors are made as for `serving`. The
trained vectors are default skip-gram's for every word of enwiki-17m, so most are of words seen once
or twice, which lie close together and are hard to index. Queries are drawn from all words. Recall
is the share of the exact top 10 that is found, on 512 queries that the job did not tune the index
on. The job's time is that of a whole import with the index, from the start of the upload.

Over HTTP, one server answers wrk on the same cores, with and without `exact=true`.

In process, each side goes from words to their neighbours' words and scores. A single query has one
thread, and a batch has two. The peers are tuned on the very queries that are timed, to the cheapest
parameters that reach our recall, and the quickest setting counts. Faiss has about 3√n clusters and
4-bit codes for every dimension or every second one, and reranks 2 to 32 times k rows exactly; its
BLAS is set up as for `exact`. USearch has its default graph on 16-bit floats, as 8 bits cannot
reach the recall. It is left out on the synthetic set, where a graph takes over ten minutes to
build.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from statistics import mean
from typing import Any

import numpy as np

import wordkiln
from benchmarks.harness import Bench, Figure, alternating, timed
from benchmarks.index_peers import Finder, Setting, fast_scans, graphs
from benchmarks.internals import embeddings_of
from benchmarks.jobs import trainer
from benchmarks.large_model import large_model, write_arrays
from benchmarks.quality import ENGLISH
from benchmarks.questions import MODEL, Questions, Side
from wordkiln.jit.arrays import Floats
from wordkiln.model import Model
from wordkiln.vectors.geometry import unit_rows

_BLENDS = 2_000_000
_SAMPLE, _DRAWN, _CHECKED, _BATCH = 1000, 20_000, 512, 256

Found = list[list[tuple[str, float]]]


def run(bench: Bench) -> Iterator[Figure]:
    params = {"min_count": 1, "threads": bench.threads}
    trained = embeddings_of(wordkiln.train(files=[bench.corpus(ENGLISH)], params=params))
    words = trained.vocabulary.words()
    yield from _measure(bench, "trained words", words, trained.vectors, [fast_scans, graphs])
    yield from _measure(bench, "words", *large_model(bench, _BLENDS), [fast_scans])


def _measure(
    bench: Bench, name: str, words: list[str], vectors: Floats, peers: Sequence[Any]
) -> Iterator[Figure]:
    among = f"among {len(words):,} {name}"
    drawn = [words[row] for row in np.random.default_rng(1).integers(len(words), size=_DRAWN)]
    file = write_arrays(bench.scratch / "large.npz", words, vectors)
    sample = write_arrays(bench.scratch / "sample.npz", words[:_SAMPLE], vectors[:_SAMPLE])
    with trainer(bench) as service:
        build = partial(service.client.train, algorithm="import", index="approximate")
        build("sample", sample)  # It fills the compile cache.
        job, _ = timed(lambda: build("large", file))
        model = wordkiln.load(service.folder, verify=False)
        quick, seconds = Side(service.server, MODEL), 2 if len(words) == _BLENDS else 1
        yield from _over_http(quick, Questions.about(drawn), among, job, seconds)
    units, query_words = unit_rows(vectors), drawn[:_CHECKED]
    yield from _in_process(model, words, units, query_words, among, peers, bench.threads)


def _over_http(
    quick: Side, questions: Questions, among: str, job: float, seconds: int
) -> Iterator[Figure]:
    exact = quick._replace(suffix="&exact=true")
    for kind, paths in {
        "neighbours": questions.neighbours,
        "analogies": questions.analogies,
    }.items():
        recall = _recall(quick.answers(paths[:_CHECKED]), exact.answers(paths[:_CHECKED]))
        note = f"recall@10 {recall:.3f}; the job took {job:,.0f} s"
        for connections in (1, 16):
            sides = (partial(side.ask, paths, seconds, connections) for side in (quick, exact))
            ours, theirs = ([load.per_second for load in side] for side in alternating(*sides))
            work = f"Approximate {kind} {among}, {connections} at a time"
            yield Figure.of(work, "our exact search", ours, theirs, "requests/s", True, note)


def _in_process(
    model: Model,
    words: list[str],
    units: Floats,
    query_words: list[str],
    among: str,
    peers: Sequence[Any],
    threads: int,
) -> Iterator[Figure]:
    row_of = {word: row for row, word in enumerate(words)}

    def named(find: Finder, some: list[str]) -> Found:
        scores, rows = find(units[[row_of[word] for word in some]])
        return [
            list(zip(map(words.__getitem__, found[1:]), values[1:], strict=True))
            for values, found in zip(scores.tolist(), rows.tolist(), strict=True)
        ]

    def answers(side: Callable[[list[str]], Any], size: int) -> list[Any]:
        return [
            found
            for at in range(0, len(query_words), size)
            for found in side(query_words[at : at + size])
        ]

    def microseconds(side: Callable[[list[str]], Any], size: int) -> float:
        return 1e6 * timed(lambda: answers(side, size))[0] / len(query_words)

    def recall(side: Callable[[list[str]], Any], size: int) -> float:
        return _recall([[word for word, _ in found] for found in answers(side, size)], best)

    best = [
        [word for word, _ in found or ()]
        for found in model.neighbors_batch(query_words, exact=True)
    ]
    goal = recall(model.neighbors_batch, 1)

    def suffices(find: Finder) -> bool:
        return recall(partial(named, find), _BATCH) >= goal

    settings: list[Setting] = [each for peer in peers for each in peer(units, threads, suffices)]
    for size in (1, _BATCH):
        times = {each: microseconds(partial(named, each.find), size) for each in settings}
        ranked = sorted(settings, key=times.__getitem__)
        sides = model.neighbors_batch, partial(named, ranked[0].find)
        ours, theirs = alternating(*(partial(microseconds, side, size) for side in sides))
        note = (
            f"recall@10 {recall(sides[0], size):.3f} against {recall(sides[1], size):.3f}; "
            f"{ranked[0].description}, built in {ranked[0].build_seconds:.0f} s"
        )
        if other := next((each for each in ranked if each.peer != ranked[0].peer), None):
            note += f"; {other.peer} takes {times[other]:.0f} µs"
        work = f"Approximate neighbours {among}, in process, {size} at a time"
        yield Figure.of(work, ranked[0].peer, ours, theirs, "µs a query", note=note)


def _recall(found: list[list[str]], best: list[list[str]]) -> float:
    return mean(len({*a} & {*b}) / len(b) for a, b in zip(found, best, strict=True))
