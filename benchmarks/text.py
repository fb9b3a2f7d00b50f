"""Phrases and raw Chinese against gensim.

Ours runs in process, from the file to a version on disk. For Chinese, ours starts from the raw
text; gensim is given our tokens, and is not timed for making them. Chinese analogy scores are
noisy: runs of the same job differ by a point or more.
"""

from pathlib import Path

from gensim.models import Word2Vec
from gensim.models.phrases import Phrases

from benchmarks.harness import Bench, Figure, alternating, timed
from benchmarks.in_process import build, documents, job_on, sample
from benchmarks.quality import CHINESE, ENGLISH, score, side_by_side
from wordkiln.training.corpus.prepare import prepare_corpus
from wordkiln.vectors.embeddings import Embeddings


def run(bench: Bench) -> list[Figure]:
    return [_phrases(bench), _chinese(bench)]


def _phrases(bench: Bench) -> Figure:
    """Time phrase detection. Both sides read, count and score; ours also joins the phrases."""

    def ours(corpus: Path) -> int:
        job, context = job_on(bench, corpus, "word2vec", {"text": {"phrases": {"passes": 1}}})
        prepared = prepare_corpus(job, context, min_count=5, max_vocab=None, threads=bench.threads)
        return len(prepared.pipeline.phrases)

    def theirs() -> int:
        return len(Phrases(map(str.split, documents(corpus))).freeze().phrasegrams)

    corpus = bench.corpus(ENGLISH)
    ours(sample(bench, corpus, 50_000))  # Two shards of pairs, so that every kernel is compiled.
    sides = alternating(lambda: timed(lambda: ours(corpus)), lambda: timed(theirs))
    (seconds, found), (peer_seconds, peer_found) = (zip(*side, strict=True) for side in sides)
    note = f"{found[0]:,} phrases; gensim finds {peer_found[0]:,} at its own threshold"
    return Figure.of("One phrase pass", "gensim", seconds, peer_seconds, note=note)


def _chinese(bench: Bench) -> Figure:
    corpus, tokens = bench.corpus(CHINESE), bench.scratch / "chinese-tokens.txt"
    fields = {"params": {"threads": bench.threads}}
    first = build(bench, sample(bench, corpus, 2000), "word2vec", fields)
    pipeline = Embeddings.from_version(first).pipeline
    with tokens.open("w", encoding="utf-8") as file:
        file.writelines(" ".join(pipeline.tokenize(text)) + "\n" for text in documents(corpus))

    def ours() -> tuple[float, dict[str, float]]:
        seconds, version = timed(lambda: build(bench, corpus, "word2vec", fields))
        model = Embeddings.from_version(version)
        return seconds, score(bench, model.vocabulary.words(), model.vectors, CHINESE)

    def theirs() -> tuple[float, dict[str, float]]:
        seconds, model = timed(
            lambda: Word2Vec(corpus_file=str(tokens), sg=1, workers=bench.threads).wv
        )
        return seconds, score(bench, model.index_to_key, model.vectors, CHINESE)

    sides = alternating(ours, theirs)
    (seconds, scores), (peer_seconds, peer_scores) = (zip(*side, strict=True) for side in sides)
    note = side_by_side(scores[0], peer_scores[0])
    return Figure.of("Skip-gram on raw Chinese", "gensim", seconds, peer_seconds, note=note)
