"""How well a default index copes with typos and Chinese words, and knows when it has no answer.

A typo is one random edit inside one word of five letters or more that is no stop word. A set's
`relevance` figure is the AUROC of the best hit's, between its own queries and another set's.

The Chinese words are 200 random ones of two characters or more, among those that jieba finds in at
least 20 of 62,774 shop reviews. Each is asked for with `k` at the number of reviews that have it as
a substring, and the figure is the mean share of those reviews among the hits.
"""

import csv
import random
import re
import warnings
from collections import Counter
from collections.abc import Iterator
from statistics import mean
from string import ascii_lowercase

import rjieba
from bm25s.stopwords import STOPWORDS_EN_PLUS
from sklearn.metrics import roc_auc_score

import wordkiln
from benchmarks.harness import Bench, Figure
from benchmarks.search_quality import ndcg, search_set
from wordkiln.errors import TrainingWarning

# Each set's name, and the set whose queries it cannot answer.
_SETS = {
    "cranfield": ("Cranfield", "xquad-en"),
    "xquad-en": ("XQuAD", "cranfield"),
    "covid-faq": ("COVID-QA's FAQ", "xquad-en"),
    "cmrc2018": ("CMRC 2018", "lcqmc"),
}
_WORDS, _LEAST_REVIEWS, _QUERIES = 200, 20, 1200


def run(bench: Bench) -> Iterator[Figure]:
    warnings.simplefilter("ignore", TrainingWarning)  # Some documents are empty.
    for folder, (name, other) in _SETS.items():
        corpus, queries, judged = search_set(bench, folder)
        index = wordkiln.train(corpus.values(), "index", ids=corpus.keys(), progress=False)
        texts = [*queries.values()]
        if texts[0].isascii():
            sides = (index.search_batch(some) for some in (with_typos(texts), texts))
            typed, clean = (ndcg(judged, [*queries], hits) for hits in sides)
            note = f"{typed - clean:+.1f} points"
            yield Figure(
                f"Search with a typo, on {name}", "Without", typed, clean, "nDCG@10", True, note
            )
        own, foreign = texts[:_QUERIES], [*search_set(bench, other)[1].values()][:_QUERIES]
        best = [hits[0].relevance if hits else 0 for hits in index.search_batch(own + foreign, 1)]
        area = roc_auc_score([1] * len(own) + [0] * len(foreign), best)
        passed = [
            mean(value >= 0.5 for value in some) for some in (best[: len(own)], best[len(own) :])
        ]
        note = "At 0.5 or more: {:.0%} of its own queries, and {:.0%} of the others".format(*passed)
        yield Figure(f"`relevance`, on {name}", "A perfect score", area, 1, "AUROC", True, note)
    yield _chinese_words(bench)


def with_typos(queries: list[str]) -> list[str]:
    """Return the queries with a typo in each that has a suitable word."""
    draw, typed = random.Random(0), []
    for query in queries:
        words = [m for m in re.finditer("[a-z]{5,}", query) if m[0] not in STOPWORDS_EN_PLUS]
        if words:
            start, end = draw.choice(words).span()
            at, letter = draw.randrange(start + 1, end - 1), draw.choice(ascii_lowercase)
            first, second = query[at], query[at + 1]
            edits = second, letter + second, letter + first + second, second + first
            query = query[:at] + draw.choice(edits) + query[at + 2 :]
        typed.append(query)
    return typed


def _chinese_words(bench: Bench) -> Figure:
    with ((bench.more_data or bench.data) / "reviews-zh.csv").open(encoding="utf-8-sig") as file:
        reviews = [row["review"] for row in csv.DictReader(file)]
    counts = Counter(word for review in reviews for word in {*rjieba.cut(review)})
    usual = [w for w, n in counts.items() if n >= _LEAST_REVIEWS and re.fullmatch("[一-鿿]{2,}", w)]
    index, shares = wordkiln.train(reviews, "index", progress=False), []
    for word in random.Random(0).sample(sorted(usual), _WORDS):
        having = {str(row) for row, review in enumerate(reviews) if word in review}
        shares.append(
            len(having & {hit.id for hit in index.search(word, len(having))}) / len(having)
        )
    note = f"The lowest is {min(shares):.0%}"
    work = "Reviews found that have a Chinese word"
    return Figure(work, "A substring search", 100 * mean(shares), 100, "%", True, note)
