"""The peer for topics. It runs in the environment that has BERTopic.

Usage: python bertopic_peer.py FILE.npz...

Each file has `texts` and `vectors`. It is replaced by one with the `topics`, the same with each
outlier in its `nearest` topic, and the `seconds` of a fit after a first one has compiled UMAP.
"""

import sys
import time

import numpy as np
from bertopic import BERTopic

if __name__ == "__main__":
    for number, path in enumerate(sys.argv[1:]):
        with np.load(path) as given:
            texts, vectors = given["texts"].tolist(), given["vectors"]
        for _ in range(1 if number else 2):
            began, model = time.perf_counter(), BERTopic(language=None)
            topics, _ = model.fit_transform(texts, vectors)
            seconds = time.perf_counter() - began
        nearest = model.reduce_outliers(texts, topics, strategy="embeddings", embeddings=vectors)
        np.savez(path, topics=topics, nearest=nearest, seconds=seconds)
