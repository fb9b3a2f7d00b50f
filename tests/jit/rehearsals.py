"""`python -m tests.jit.rehearsals FILE` runs the usual jobs, and lists the kernels they call."""

import json
import sys
import tempfile
from pathlib import Path
from pydoc_data.topics import topics

from numba.core.dispatcher import Dispatcher

import wordkiln
from app.main import warm_all
from tests.classify.tickets import as_csv, tickets
from wordkiln.jit.signatures import Signature

TEXTS = [*topics.values()]
CHINESE = ["我们学习中文的词向量", "中文的搜索很快", "我们的搜索"] * 9
QUERIES = ["catch an exception", "exceptoin handlers", '"try statement"', "中文"]
found, current = {}, []


def words(train, folder, algorithm="word2vec", **job):
    model = train(TEXTS, algorithm, **job)
    model.neighbors("exception")
    model.embed(QUERIES)
    model.rank(QUERIES[0], QUERIES)
    return model


def word2vec(train, folder):
    words(train, folder, preset="balanced").save(folder / "saved")
    wordkiln.load(folder / "saved").neighbors("exception")


def serving(train, folder):
    warm_all()
    model = train(CHINESE + TEXTS)
    model.similarity("list", "tuple")
    model.analogy("list - item + key")
    model = train(TEXTS, "index")
    model._kind.warm_up()


def other(train, folder):
    words(train, folder, params={"architecture": "cbow"})
    train(TEXTS, params={"architecture": "skipgram"})
    texts = TEXTS + CHINESE
    records = [{"id": str(n), "text": text, "part": n % 3} for n, text in enumerate(texts)]
    model = train(records, "index", read={"keep_fields": ["part"]})
    for each in (model, model.update([{"id": "new", "text": "a new exception"}], remove=["1"])):
        each._kind.warm_up()
        for query in QUERIES:
            each.search(query, prefix=True, filter={"part": 1})
        each.facets(QUERIES[0], ["part"])
    model.duplicates()


def contrastive(train, folder):
    words(train, folder, "contrastive")


def index(train, folder):
    train(TEXTS, "index").search(QUERIES[0])


def classifier(train, folder):
    for size in (8, 3000):
        (folder / "rows.csv").write_text(as_csv(*tickets(size, noise=0.1)))
        model = train(files=folder / "rows.csv", algorithm="classifier")
        model.classify(QUERIES, explain=True)


def topics_(train, folder):
    train(tickets(400)[0], "topics").suggest(QUERIES, 2)


def tfidf(train, folder):
    train(TEXTS, "tfidf").tfidf(QUERIES)


def fasttext(train, folder):
    words(train, folder, "fasttext").neighbors("exceptoin")


def glove(train, folder):
    words(train, folder, "glove")


def main():
    compile_ = Dispatcher._compile_for_args

    def recording(dispatcher, *arguments):
        if dispatcher.targetoptions.get("nogil") and dispatcher.__module__.startswith("wordkiln."):
            signature = Signature.of(dispatcher.py_func, map(dispatcher.typeof_pyval, arguments))
            found.setdefault(json.dumps(signature[1:]), signature).jobs.extend(current)
            used.add(dispatcher)
        return compile_(dispatcher, *arguments)

    Dispatcher._compile_for_args, used = recording, set()
    first = word2vec, contrastive, index, classifier
    for rehearse in (*first, serving, topics_, tfidf, fasttext, glove, other):
        current[:] = [rehearse.__name__.rstrip("_")]
        with tempfile.TemporaryDirectory() as folder:
            rehearse(wordkiln.train, Path(folder))
        for dispatcher in used:  # The next job then asks for its kernels again.
            dispatcher._reset_overloads()
    lines = (json.dumps([[*dict.fromkeys(own.jobs)], *own[1:]]) for own in found.values())
    Path(sys.argv[1]).write_text("".join(f"{line}\n" for line in lines))


if __name__ == "__main__":
    main()
