"""The approximate index on 2 million words, against our own exact search, over HTTP.

The vectors are made as for `serving`. Queries are drawn from all of them, and most are noisy
blends, whose neighbours are hard for a graph to find. Recall is the share of the exact top 10 that
is found, on 500 queries that the job did not use to tune the index.
"""

from collections.abc import Iterator

import numpy as np
from gensim.models import KeyedVectors

from benchmarks.harness import Bench, Figure, timed
from benchmarks.jobs import trainer
from benchmarks.large_model import large_model
from benchmarks.serving import ANALOGIES, MODEL, NEIGHBOURS, Questions, questions_about
from benchmarks.wrk import load

_WORDS = 2_000_000
_CHECKED = 500


def run(bench: Bench) -> Iterator[Figure]:
    words, vectors = large_model(bench, _WORDS)
    keyed, file = KeyedVectors(vectors.shape[1]), bench.scratch / "large.bin"
    keyed.add_vectors(words, vectors)
    keyed.save_word2vec_format(file, binary=True)
    drawn = [words[row] for row in np.random.default_rng(1).integers(len(words), size=20_000)]
    quick = questions_about(drawn, 1 if bench.lines else 10)
    paths = {kind: [f"{path}&exact=true" for path in paths] for kind, paths in quick.paths.items()}
    exact = Questions(paths, quick.seconds)

    with trainer(bench) as service:
        server, train = service.server, service.client.train
        building, _ = timed(lambda: train("large", file, "import", index="approximate"))
        for kind, name in [(NEIGHBOURS, "neighbours"), (ANALOGIES, "analogies")]:
            found, best = (side.answers(server, MODEL, kind, _CHECKED) for side in (quick, exact))
            recall = np.mean([len({*a} & {*b}) / len(b) for a, b in zip(found, best, strict=True)])
            alone = f"recall@10 {recall:.3f}; the job took {building:,.0f} s"
            for connections in (1, 16):
                ours, theirs = (
                    load(server.url, side.of(kind, MODEL), side.seconds, connections).per_second
                    for side in (quick, exact)
                )
                work = f"Approximate {name} among {len(words):,} words, {connections} at a time"
                note = alone if connections == 1 else ""
                yield Figure(work, "our exact search", ours, theirs, "requests/s", True, note)
