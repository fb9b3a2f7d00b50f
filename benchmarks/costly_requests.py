"""The costliest shapes of request for each route, at any size."""

from collections.abc import Callable, Iterator
from itertools import islice, product
from string import ascii_letters
from typing import Any, NamedTuple
from urllib.parse import urlencode

import orjson

from benchmarks.servers import ADMIN_KEY

_BATCH, _TEXT, _WORD, _K = 100_000, 1_000_000, 10_000, 10_000


class Shape(NamedTuple):
    name: str
    route: str
    """A method, a model and a query; or a method and a whole path."""
    fields: Callable[[int], dict[str, Any]]
    most: int = 1
    """A size at or past the limits."""
    steady: bool = False
    """Whether each slice is like the last and leaves next to nothing behind."""

    def request(self, size: int) -> bytes:
        """Return the raw HTTP request."""
        method, *place = self.route.split()
        path = place[0] if len(place) == 1 else "/v1/models/{}/{}".format(*place)
        body = b"" if method == "GET" else orjson.dumps(self.fields(size))
        query = "" if body else f"?{urlencode(self.fields(size), doseq=True)}"
        head = f"{method} {path}{query} HTTP/1.1\r\nHost: bench\r\nConnection: close\r\n"
        head += f"Authorization: Bearer {ADMIN_KEY}\r\n"
        return f"{head}Content-Length: {len(body)}\r\n\r\n".encode() + body


def shapes(words: list[str], prose: str, job_id: str) -> Iterator[Shape]:
    """`words` are those of the model `large`, and `prose` is what the others were trained on.

    The job is one from `longest_job`.
    """
    words = (words * (_BATCH // len(words) + 1))[:_BATCH]
    text = (prose * (_TEXT // len(prose) + 1))[:_TEXT]
    yield Shape("the first OpenAPI document", "GET /openapi.json", lambda _: {})
    yield from _on_words(words, text)
    yield from _on_nearest(words, text)
    yield from _on_texts(text)
    yield from _on_documents(text)
    yield from _on_records(job_id, text)


def short_terms(count: int) -> list[str]:
    """Return short terms. The first makes Python store a string at four bytes a character."""
    return ["🙂", *islice(map("".join, product(ascii_letters, repeat=5)), count - 1)]


def longest_job() -> dict[str, Any]:
    return _job(params={"vocabulary": short_terms(3_999_000)})


def _job(**fields: Any) -> dict[str, Any]:
    return {"model": "queued", "algorithm": "tfidf", "files": ["a.txt"], **fields}


def _on_records(job_id: str, text: str) -> Iterator[Shape]:
    for path in ("models", "models/listed@1", "models/listed/versions", "admin/jobs"):
        yield Shape("a million stop words", f"GET /v1/{path}", lambda _: {})
    yield Shape("a large file", "PUT /v1/admin/files/b.txt", lambda _: {"texts": [text] * 200})
    yield Shape("the longest job", f"GET /v1/admin/jobs/{job_id}", lambda _: {})
    yield Shape("the longest job", f"GET /v1/admin/jobs/{job_id}/events", lambda _: {}, 1, True)
    queue, terms = "POST /v1/admin/jobs", short_terms(999_000)
    columns = {term: at for at, term in enumerate(terms)}
    yield Shape("the longest vocabulary", queue, lambda _: longest_job())
    yield Shape("the longest map", queue, lambda _: _job(params={"vocabulary": columns}))
    lists = dict.fromkeys(["stop_words", "user_words"], terms)
    yield Shape("the longest word lists", queue, lambda _: _job(text=lists))
    yield Shape("the most files", queue, lambda _: _job(files=["a.txt"] * _BATCH))
    yield Shape("unknown fields", queue, lambda n: _job(**dict.fromkeys(terms[:n], 0)), 50_000)


def _on_words(words: list[str], text: str) -> Iterator[Shape]:
    yield Shape("a full page", "GET large vocabulary", lambda _: {"prefix": "b", "limit": _K})
    yield Shape("a full page", "GET subwords phrases", lambda _: {"limit": _K})
    yield Shape("many words", "GET large vectors", lambda n: {"word": words[:n]}, 5000)
    yield Shape("many words", "POST large vectors", lambda n: {"words": words[:n]}, _BATCH)
    yield Shape("a long unknown word", "GET large vectors", lambda _: {"word": "ab" * 5000})
    yield Shape("long texts", "GET terms similarity", lambda _: dict.fromkeys("ab", text[:30_000]))
    yield Shape(
        "many pairs",
        "POST large similarity",
        lambda n: {"pairs": [[word, "king"] for word in words[:n]]},
        _BATCH,
    )
    yield Shape(
        "long texts",
        "POST large similarity",
        lambda n: {"pairs": [[{"text": text}] * 2] * n},
        16,
        True,
    )
    yield Shape("many words", "POST large odd-one-out", lambda n: {"words": words[:n]}, _BATCH)
    yield Shape(
        "many words", "POST large project", lambda n: {"words": words[:n], "dimensions": 25}, _BATCH
    )
    yield Shape(
        "the maxima",
        "GET large compare",
        lambda n: {"to": "large@1", "k": 100, "limit": _K, "top_words": n},
        20_000,
    )
    yield Shape("as text", "GET large export", lambda _: {})
    yield Shape("as Parquet", "GET large export", lambda _: {"format": "parquet"})
    yield Shape("as synonyms", "GET large export", lambda _: {"format": "synonyms"}, steady=True)


def _on_nearest(words: list[str], text: str) -> Iterator[Shape]:
    def nearest(name: str, route: str, items: list[Any], **options: Any) -> Shape:
        size, steady = len(items), "k" not in options
        return Shape(
            name, f"POST {route}", lambda n: {"queries": items[:n], **options}, size, steady
        )

    neighbors, analogy, hundred = "large neighbors", "large analogy", {"positive": words[:100]}
    yield Shape("the largest k", f"GET {neighbors}", lambda _: {"word": "king", "k": _K})
    yield nearest("many queries", neighbors, words)
    yield nearest("the largest k", neighbors, words[:100], k=_K)
    yield nearest("long lists", neighbors, words[:20_000], within=words, exclude=words[:19_000])
    yield nearest("long texts", neighbors, [{"text": text}] * 33)
    yield nearest("large baskets", neighbors, [words] * 25)
    yield nearest("a long vector", neighbors, [{"vector": [0.5] * 290_000}])
    yield Shape("100 words, mul", f"GET {analogy}", lambda _: hundred | {"method": "mul", "k": _K})
    yield nearest("100 words, mul", analogy, [hundred] * 1000, method="mul")
    yield nearest("100 words", analogy, [hundred] * 20_000)
    letters = text.replace(" ", "")[:_WORD]
    yield nearest("long words", "subwords analogy", [{"positive": [letters] * 100}] * 33)


def _on_texts(text: str) -> Iterator[Shape]:
    lines = [text[at : at + 300] for at in range(0, 9 * _BATCH, 9)]
    yield _texts("short words", "large tokenize", ["ab " * (_TEXT // 3)] * 33)
    yield _texts("Chinese", "large tokenize", ["我来到北京学习中文的" * (_TEXT // 10)] * 11)
    yield _texts("letters that expand", "subwords tokenize", ["\ufdfa" * 116_000] * 4)
    yield _texts("a pattern that backtracks", "pattern tokenize", ["a" * 5000 + "! "])
    yield _texts("many texts", "large embed", lines)
    yield _texts("letters that expand", "language embed", ["\ufdfa" * 116_000] * 96, steady=True)
    yield _texts("long words", "subwords embed", [text.replace(" ", "e")] * 33, steady=True)
    yield _texts("many texts", "large rank", lines, query=text[:100])
    yield _texts("long texts", "terms rank", [text] * 32, steady=True, query=text)
    yield _texts("many texts", "terms tfidf", lines)
    yield _texts("dense rows", "terms tfidf", lines[:1000], dense=True)
    yield Shape("a long text", "POST language next-words", lambda _: {"text": text, "k": _K})
    yield Shape(
        "long texts",
        "POST /v1/embeddings",
        lambda n: {"model": "large", "input": [text[:16_000]] * n},
        2048,
    )
    ranking = {"model": "large", "query": "king", "return_documents": True}
    yield Shape(
        "many documents",
        "POST /v2/rerank",
        lambda n: ranking | {"documents": [{"text": line} for line in lines[:n]]},
        _BATCH,
    )


def _on_documents(text: str) -> Iterator[Shape]:
    lines = [text[at : at + 60] for at in range(0, 9 * _BATCH, 9)]
    yield Shape("the largest k", "GET index search", lambda n: {"q": text[:20_000], "k": n}, _K)
    yield Shape("many queries", "POST index search", lambda n: {"queries": lines[:n]}, _BATCH)
    yield Shape(
        "long queries", "POST index search", lambda n: {"queries": [text[:20_000]] * n}, 1600
    )
    yield Shape("a full page", "GET index documents", lambda _: {"limit": _K})
    yield Shape("the least threshold", "GET index duplicates", lambda _: {"threshold": 0.5})
    yield Shape("all", "GET intents labels", lambda _: {})
    yield _texts("every label", "intents classify", lines, k=77)
    yield _texts("long texts", "intents classify", [text] * 33, steady=True)
    yield Shape(
        "long texts, explained",
        "POST intents classify",
        lambda n: {"texts": [text[:n]] * 8, "k": 5, "explain": True},
        _TEXT,
    )


def _texts(name: str, route: str, texts: list[str], steady: bool = False, **options: Any) -> Shape:
    size = len(texts)
    return Shape(name, f"POST {route}", lambda n: {"texts": texts[:n], **options}, size, steady)
