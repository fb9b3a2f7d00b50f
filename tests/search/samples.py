"""Made-up documents, and indexes of them."""

import numpy as np

import wordkiln

AS_WRITTEN = {"tokenizer": "whitespace"}


def zipf_texts(count, seed, longest=30, words=400):
    random = np.random.default_rng(seed)
    shares = 1 / np.arange(1, words + 1)
    lengths = random.integers(1, longest, count)
    drawn = random.choice(words, lengths.sum(), p=shares / shares.sum())
    return [
        " ".join(f"w{word}" for word in part) for part in np.split(drawn, lengths.cumsum()[:-1])
    ]


def words_index(texts, **job):
    params = {"vectors": None} | job.pop("params", {})
    return wordkiln.train(texts, "index", params=params, **job)


def ids(hits):
    return [hit.id for hit in hits]
