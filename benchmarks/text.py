"""tf-idf against scikit-learn; phrases and raw Chinese against gensim.

Ours runs in process, from the file to a version on disk. tf-idf uses scikit-learn's tokens and
`min_df` 2, and each side runs in a fresh process that imports only its own code. For Chinese, ours
starts from the raw text; gensim is given our tokens, and is not timed for making them.
Chinese analogy scores are noisy: runs of the same job differ by a point or more.
"""

import re
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import islice
from multiprocessing import get_context
from pathlib import Path
from typing import TYPE_CHECKING, Any

from benchmarks.harness import Bench, Figure, timed

if TYPE_CHECKING:
    from wordkiln.artifacts.folder import StoredVersion

ENGLISH = "enwiki-17m.txt"
CHINESE = "zhwiki-8m.txt"
TRANSFORMS = 3000
SKLEARN = "scikit-learn"


def run(bench: Bench) -> list[Figure]:
    return [*_tfidf(bench, 1), *_tfidf(bench, 2), _phrases(bench), _chinese(bench)]


def _tfidf(bench: Bench, longest: int) -> Iterator[Figure]:
    corpus, terms = bench.corpus(ENGLISH), "unigrams" if longest == 1 else "with bigrams"
    params = {"min_df": 2, "ngram_range": (1, longest)}
    _fit_ours(bench, _sample(bench, corpus), params)
    seconds, megabytes, micros, rows = _alone(partial(_fit_ours, bench, corpus, params))
    theirs = _alone(partial(_fit_sklearn, corpus, params))
    error = max(
        abs(ours.get(column, 0) - peer.get(column, 0))
        for ours, peer in zip(rows, theirs[3], strict=True)
        for column in ours | peer
    )
    note = f"values differ by at most {error:.0e}"
    yield Figure(f"tf-idf fit, {terms}", SKLEARN, seconds, theirs[0], note=note)
    yield Figure(f"tf-idf fit, {terms}: peak memory", SKLEARN, megabytes, theirs[1], "MB")
    yield Figure(f"tf-idf of one document, {terms}", SKLEARN, micros, theirs[2], "µs")


Fit = tuple[float, float, float, list[dict[int, float]]]
"""Seconds to fit, peak megabytes, microseconds to transform a document, and the rows."""


def _fit_ours(bench: Bench, corpus: Path, params: dict[str, Any]) -> Fit:
    import wordkiln.training.build  # noqa: F401  (neither side's imports are timed)
    from wordkiln.vectors.sparse import SparseModel

    fields = {"text": {"tokenizer": "pattern"}, "params": params | {"threads": bench.threads}}
    seconds, version = timed(lambda: _build(bench, corpus, "tfidf", fields))
    megabytes, model = _peak_megabytes(), SparseModel.from_version(version)
    micros, rows = _one_at_a_time(model.transform, corpus)
    return seconds, megabytes, micros, [_entries(row.indices, row.values) for (row,) in rows]


def _fit_sklearn(corpus: Path, params: dict[str, Any]) -> Fit:
    from sklearn.feature_extraction.text import TfidfVectorizer

    seconds, model = timed(lambda: TfidfVectorizer(**params).fit(_documents(corpus)))
    megabytes = _peak_megabytes()
    micros, rows = _one_at_a_time(model.transform, corpus)
    return seconds, megabytes, micros, [_entries(row.indices, row.data) for row in rows]


def _one_at_a_time(transform: Callable[[list[str]], Any], corpus: Path) -> tuple[float, list[Any]]:
    """The mean over documents from all through the corpus, none of them seen twice."""
    first, *documents = _documents(corpus)
    documents = documents[:: max(1, len(documents) // TRANSFORMS)]
    transform([first])
    seconds, rows = timed(lambda: [transform([document]) for document in documents])
    return seconds / len(documents) * 1e6, rows


def _phrases(bench: Bench) -> Figure:
    """Both read, count and score. Ours also joins the phrases in the text."""
    from gensim.models.phrases import Phrases

    from wordkiln.training.corpus.prepare import prepare_corpus

    def ours(corpus: Path) -> int:
        job, context = _job(bench, corpus, "word2vec", {"text": {"phrases": {"passes": 1}}})
        prepared = prepare_corpus(job, context, min_count=5, max_vocab=None, threads=bench.threads)
        return len(prepared.pipeline.phrases)

    corpus = bench.corpus(ENGLISH)
    ours(_sample(bench, corpus))
    seconds, found = timed(lambda: ours(corpus))
    counting, model = timed(lambda: Phrases(map(str.split, _documents(corpus))))
    scoring, frozen = timed(model.freeze)
    note = (
        f"{found:,} phrases; gensim finds {len(frozen.phrasegrams):,} at its own threshold, "
        f"and its counting alone takes {counting:.1f} s"
    )
    return Figure("One phrase pass", "gensim", seconds, counting + scoring, note=note)


def _chinese(bench: Bench) -> Figure:
    from gensim.models import Word2Vec

    from benchmarks.quality import score, side_by_side
    from wordkiln.vectors.embeddings import Embeddings

    corpus, tokens = bench.corpus(CHINESE), bench.scratch / "chinese-tokens.txt"
    fields = {"params": {"threads": bench.threads}}
    _build(bench, _sample(bench, corpus), "word2vec", fields)
    seconds, version = timed(lambda: _build(bench, corpus, "word2vec", fields))
    ours = Embeddings.from_version(version)
    with tokens.open("w", encoding="utf-8") as file:
        file.writelines(
            " ".join(ours.pipeline.tokenize(text)) + "\n" for text in _documents(corpus)
        )
    peer_seconds, peer = timed(
        lambda: Word2Vec(corpus_file=str(tokens), sg=1, workers=bench.threads).wv
    )
    note = side_by_side(
        score(bench, ours.vocabulary.words(), ours.vectors, CHINESE),
        score(bench, peer.index_to_key, peer.vectors, CHINESE),
    )
    return Figure("Skip-gram on raw Chinese", "gensim", seconds, peer_seconds, note=note)


def _job(bench: Bench, corpus: Path, algorithm: str, fields: dict[str, Any]) -> tuple[Any, Any]:
    from wordkiln.specs.registry import JOB_SPEC
    from wordkiln.training.context import JobContext, Source

    job = {"model": "bench", "algorithm": algorithm, "files": [corpus.name], **fields}
    scratch = Path(tempfile.mkdtemp(dir=bench.scratch))
    sources = {corpus.name: Source(corpus.name, corpus)}
    return JOB_SPEC.validate_python(job), JobContext(sources, scratch)


def _build(bench: Bench, corpus: Path, algorithm: str, fields: dict[str, Any]) -> "StoredVersion":
    from wordkiln.artifacts.folder import open_version
    from wordkiln.training.build import build_version

    folder = Path(tempfile.mkdtemp(dir=bench.scratch))
    build_version(*_job(bench, corpus, algorithm, fields), folder)
    return open_version(folder, "bench@1")


def _alone(work: Callable[[], Fit]) -> Fit:
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(work).result()


def _peak_megabytes() -> float:
    """Linux's figure, since `ru_maxrss` carries over from the parent."""
    return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024


def _sample(bench: Bench, corpus: Path) -> Path:
    """Enough of a corpus to compile every kernel, and to fill two shards of pairs."""
    sample = bench.scratch / f"sample-{corpus.name}"
    sample.write_text(
        "".join(islice(_documents(corpus), 50_000 if corpus.name == ENGLISH else 2000)), "utf-8"
    )
    return sample


def _documents(corpus: Path) -> Iterator[str]:
    with corpus.open(encoding="utf-8") as lines:
        yield from filter(str.strip, lines)


def _entries(columns: Any, values: Any) -> dict[int, float]:
    return dict(zip(columns.tolist(), values.tolist(), strict=True))
