"""The library against the service and against gensim, on enwiki-17m.

Training is default skip-gram, from a list of strings to the first neighbours; on a warm server,
from the upload of the same text to the same answer. Each is the faster of two alternating runs.

Start-up is a fresh Python that imports the package, opens the saved model and looks up one word,
with the files in the page cache: the median of five alternating runs. Ours includes checking the
model's checksums.

The tf-idf row transforms the corpus's first 20,000 lines with a fitted vectorizer.
"""

import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from statistics import median

from gensim.models import KeyedVectors
from sklearn.feature_extraction.text import TfidfVectorizer

import wordkiln
from benchmarks.harness import Bench, Figure, timed
from benchmarks.internals import embeddings_of
from benchmarks.jobs import trainer
from benchmarks.quality import ENGLISH
from wordkiln.sklearn import TextVectorizer

_OURS = "import sys, wordkiln; wordkiln.load(sys.argv[1])['the']"
_GENSIMS = "import sys, gensim; gensim.models.KeyedVectors.load(sys.argv[1], mmap='r')['the']"


def run(bench: Bench) -> Iterator[Figure]:
    file = bench.corpus(ENGLISH)
    texts = file.read_text(encoding="utf-8").splitlines()

    def train(texts: list[str]) -> wordkiln.Model:
        model = wordkiln.train(texts, params={"threads": bench.threads}, progress=False)
        model.neighbors("the")
        return model

    with trainer(bench) as service:
        service.run(service.sample(), "word2vec")
        train(texts[:300])
        runs = [(*timed(lambda: train(texts)), service.run(file, "word2vec")) for _ in range(2)]
    here, models, served = zip(*runs, strict=True)
    yield Figure(
        "`wordkiln.train` on a list", "The same job on a warm server", min(here), min(served)
    )
    yield _start_up(bench, models[0])
    yield _transform(texts[:20_000])


def _start_up(bench: Bench, model: wordkiln.Model) -> Figure:
    ours, theirs = model.save(bench.scratch / "saved"), str(bench.scratch / "saved.kv")
    keyed = KeyedVectors(model.dim)
    keyed.add_vectors(list(model), embeddings_of(model).vectors)
    keyed.save(theirs, separately=["vectors"])

    def start(script: str, path: object) -> float:
        return timed(lambda: subprocess.run([sys.executable, "-c", script, str(path)], check=True))[
            0
        ]

    runs = [(start(_OURS, ours), start(_GENSIMS, theirs)) for _ in range(6)][1:]
    mine, gensims = map(median, zip(*runs, strict=True))
    work, peer = "Import, load and a first lookup", 'gensim, `load(mmap="r")`'
    return Figure(work, peer, mine, gensims, note=f"{len(model):,} words")


def _transform(texts: list[str]) -> Figure:
    ours = TextVectorizer("tfidf", text={"tokenizer": "pattern"}).fit(texts)
    theirs = TfidfVectorizer().fit(texts)
    gap = abs(ours.transform(texts) - theirs.transform(texts)).max()
    transforms = (partial(each.transform, texts) for each in (ours, theirs))
    mine, peers = (min(timed(each)[0] for _ in range(3)) for each in transforms)
    return Figure(
        "tf-idf `transform`, a batch", "scikit-learn", mine, peers, note=f"Within {gap:.0e}"
    )
