"""How well `contrastive`'s text vectors find and compare texts, with its default settings.

**Search.** A table is trained on a set's documents alone, and they are ranked by cosine with each
query. LSA is scikit-learn's `TfidfVectorizer` and `TruncatedSVD` on the same tokens and with the
same width, with sublinear or plain term frequencies, whichever scores more. The defaults were
chosen with the first, third, fifth... query of each set, so the figure is that of the others;
the note has all of them. Training uses one thread, and nDCG@10 is scikit-learn's. The larger
collection is XQuAD's paragraphs among 10,000 from Wikipedia.

**Pairs.** Each training text of Banking77 or THUCNews is paired with a random one of its label.
Every fifth test text then searches the other test texts, and those of its label are relevant.

**Similarity.** Spearman's correlation on STS-B's development pairs, times 100. Both sides learn
from the sentences of its training and development pairs, with no rating, or else from Wikipedia
alone. word2vec has its defaults and SIF pooling.

**The encoder.** Beside each table stands the pretrained encoder that `auto` chooses, alone and in
int8: all-MiniLM-L6-v2 for English, and paraphrase-multilingual-MiniLM-L12-v2 for Chinese. It reads
only the start of a long document, and learns nothing from the set.
"""

import csv
import json
import lzma
import random
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice, pairwise
from pathlib import Path
from typing import Any

import numpy as np
from scipy.stats import spearmanr
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import ndcg_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer

import wordkiln
from benchmarks.harness import Bench, Figure, timed
from benchmarks.internals import embeddings_of
from benchmarks.quality import CHINESE, ENGLISH
from wordkiln.jit.arrays import Array
from wordkiln.model import AnyModel, WordsModel

_LSA, _TFIDF = "scikit-learn's LSA", "scikit-learn's tf-idf"
_ENCODER = "The encoder alone"
_LANGUAGES = {"en": "English", "zh": "Chinese"}


def run(bench: Bench) -> Iterator[Figure]:
    _train(["warm the cache", "of the compiler"])
    wordkiln.train(["warm the cache"] * 100, params={"sample": 0}, progress=False)
    yield from _search(bench, "cranfield", "Cranfield")
    yield from _search(bench, "xquad-en", "XQuAD")
    yield from _search(bench, "cmrc2018", "CMRC 2018")
    yield from _search(bench, "xquad-en", "XQuAD among 10,000 paragraphs", _paragraphs(bench))
    yield from _pairs(bench, "banking77", "Banking77")
    yield from _pairs(bench, "thucnews", "THUCNews")
    for language in _LANGUAGES:
        yield from _own_sentences(bench, language)
    yield _wikipedia(bench, "en", ENGLISH)
    yield _wikipedia(bench, "zh", CHINESE)


def _search(bench: Bench, folder: str, name: str, others: Sequence[str] = ()) -> Iterator[Figure]:
    corpus, queries = (
        {record["_id"]: record["text"] for record in map(json.loads, _lines(path))}
        for path in (bench.task(folder, f"{part}.jsonl") for part in ("corpus", "queries"))
    )
    judged = {tuple(line.split()[:2]) for line in _lines(bench.task(folder, "qrels.tsv"))}
    truth = np.array([[(query, each) in judged for each in corpus] for query in queries])
    truth = np.pad(truth, ((0, 0), (0, len(others))))
    documents, query_texts = [*corpus.values(), *others], list(queries.values())

    def ndcgs(scores: Array) -> tuple[float, float]:
        return _ndcg(truth[1::2], scores[1::2]), _ndcg(truth, scores)

    seconds, model = timed(lambda: _train(documents))
    ours = ndcgs(_cosines(model, query_texts, documents))
    fits = [timed(partial(_lsa, model, documents, sublinear)) for sublinear in (True, False)]
    theirs = max(ndcgs(lsa.transform(query_texts) @ lsa.transform(documents).T) for _, lsa in fits)
    note = (
        f"All queries: {ours[1]:.1f} against {theirs[1]:.1f}. "
        f"Training: {seconds:.1f} s against {min(taken for taken, _ in fits):.1f} s"
    )
    work = f"`contrastive`: search, {name}"
    yield Figure(work, _LSA, ours[0], theirs[0], "nDCG@10", True, note)
    encoded = ndcgs(_cosines(_encoder(documents), query_texts, documents))
    note = f"All queries: {ours[1]:.1f} against {encoded[1]:.1f}"
    yield Figure(work, _ENCODER, ours[0], encoded[0], "nDCG@10", True, note)


def _pairs(bench: Bench, folder: str, name: str) -> Iterator[Figure]:
    train, test = (_rows(bench.task(folder, f"{part}.csv"))[1:] for part in ("train", "test"))
    random.Random(0).shuffle(train)
    train = sorted(train[: bench.lines], key=lambda row: row[1])
    pairs = [{"text": a[0], "pair": b[0]} for a, b in pairwise(train) if a[1] == b[1]]
    texts, labels = map(np.array, zip(*test, strict=True))
    is_query = np.arange(len(test)) % 5 == 0
    query_texts, documents = texts[is_query].tolist(), texts[~is_query].tolist()
    truth = labels[is_query, None] == labels[~is_query]
    plain = _train([text for text, _ in train])
    alone, paired = (
        _ndcg(truth, _cosines(model, query_texts, documents))
        for model in (plain, _train(pairs, read={"pair_field": "pair"}))
    )
    peer = _tfidf(plain).fit([text for text, _ in train])
    theirs = _ndcg(truth, (peer.transform(query_texts) @ peer.transform(documents).T).toarray())
    work, note = f"`contrastive` on pairs: same label, {name}", f"Without the pairs: {alone:.1f}"
    yield Figure(work, _TFIDF, paired, theirs, "nDCG@10", True, note)
    encoded = _ndcg(truth, _cosines(_encoder(documents), query_texts, documents))
    yield Figure(work, _ENCODER, paired, encoded, "nDCG@10", True)


def _own_sentences(bench: Bench, language: str) -> Iterator[Figure]:
    train, rated = (bench.task("stsb", f"{language}-{part}.csv") for part in ("train", "dev"))
    texts = [text for row in _rows(train)[: bench.lines] + _rows(rated) for text in row[:2]]
    model = _train(texts, evaluation={"sentence_pairs": rated})
    peer = _tfidf(model).fit(texts)
    first, second, ratings = zip(*_rows(rated), strict=True)
    cosines = peer.transform(first).multiply(peer.transform(second)).sum(axis=1)
    theirs = float(100 * spearmanr(np.array(ratings, float), np.ravel(cosines).round(6))[0])
    work = f"`contrastive`: STS-B, {_LANGUAGES[language]}, from its own sentences"
    yield Figure(work, _TFIDF, _spearman(model), theirs, "Spearman", True)
    encoded = _spearman(_encoder(texts, evaluation={"sentence_pairs": rated}))
    yield Figure(work, _ENCODER, _spearman(model), encoded, "Spearman", True)


def _wikipedia(bench: Bench, language: str, corpus: str) -> Figure:
    def trial(algorithm: str) -> tuple[float, float]:
        job: dict[str, Any] = {"params": {"threads": bench.threads}, "progress": False}
        job["evaluation"] = {"sentence_pairs": bench.task("stsb", f"{language}-dev.csv")}
        file = bench.corpus(corpus)
        seconds, model = timed(lambda: wordkiln.train(None, algorithm, files=file, **job))
        return _spearman(model), seconds

    ours, theirs = trial("contrastive"), trial("word2vec")
    work = f"`contrastive`: STS-B, {_LANGUAGES[language]}, from {Path(corpus).stem}"
    note = f"Training: {ours[1]:.0f} s against {theirs[1]:.0f} s"
    return Figure(work, "Our word2vec, averaged", ours[0], theirs[0], "Spearman", True, note)


def _train(texts: Sequence[Any], **job: Any) -> WordsModel:
    job |= {"params": {"threads": 1}, "progress": False}
    model: WordsModel = wordkiln.train(texts, "contrastive", **job)
    return model


def _encoder(texts: list[str], **job: Any) -> AnyModel:
    return wordkiln.train(texts, "encoder", progress=False, **job)


def _tfidf(model: WordsModel, sublinear: bool = True) -> Any:
    return TfidfVectorizer(analyzer=embeddings_of(model).pipeline.tokenize, sublinear_tf=sublinear)


def _lsa(model: WordsModel, documents: list[str], sublinear: bool) -> Any:
    svd = TruncatedSVD(embeddings_of(model).dim, random_state=0)
    return make_pipeline(_tfidf(model, sublinear), svd, Normalizer()).fit(documents)


def _cosines(model: WordsModel, queries: list[str], documents: list[str]) -> Array:
    return model.embed(queries, normalize=True) @ model.embed(documents, normalize=True).T


def _ndcg(truth: Array, scores: Array) -> float:
    return float(100 * ndcg_score(truth, scores, k=10))


def _spearman(model: WordsModel) -> float:
    [score] = model.info()["metrics"]["evaluation"].values()
    return float(100 * score["spearman"])


def _paragraphs(bench: Bench) -> list[str]:
    articles = map(json.loads, _lines(bench.data / "enwiki-raw.jsonl.xz"))
    lines = (line for article in articles for line in article["text"].splitlines())
    return list(islice((line for line in lines if line.count(" ") >= 25), bench.lines or 10_000))


def _lines(path: Path) -> list[str]:
    with lzma.open(path, "rt", encoding="utf-8", newline="") as file:
        return list(file)


def _rows(path: Path) -> list[list[str]]:
    return list(csv.reader(_lines(path)))
