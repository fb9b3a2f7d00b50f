"""What each query will cost, from the sizes of the request and of the version.

Times are microseconds of one slow core, and are right to within a few times. They decide whether a
query is refused, whether it may run on the event loop, and where its batch is cut.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from wordkiln.classify.linear import LinearScorer
from wordkiln.classify.model import Classifier
from wordkiln.classify.wording import WORDS_SHOWN
from wordkiln.core.kind import Kind
from wordkiln.core.specs.text import DEFAULT_PATTERN
from wordkiln.search.model import Index
from wordkiln.text.folding import normalized_length
from wordkiln.text.pipeline import TextPipeline
from wordkiln.tfidf.model import Terms
from wordkiln.vectors.embeddings import Embeddings
from wordkiln.words.model import Words

BYTES_PER_VALUE = 8

# A neighbour, and a hit's id, score and words, take about as much memory as this many numbers.
_VALUES_PER_NEIGHBOR, _VALUES_PER_HIT = 10, 40
# Writing a number as JSON, and multiplying one in a scan.
_WRITE, _MULTIPLY = 0.025, 2e-5
# Other scripts are normalised and may need a segmenter, which loads a dictionary.
_OTHER_SCRIPTS = 4
# Measuring how a shorter text grows as it is normalised would cost more than its growth.
_SHORT = 16
# More searches than this would hold up the others that share their pass.
_LIGHT_QUERIES = 8


class Rates(NamedTuple):
    """A query's prices on one version."""

    item: float = 0
    """For each item of the batch."""
    part: float = 0
    """For each word or text in an item."""
    char: float = 0
    scan: float = 0
    """For each item's share of a pass over the version's rows."""
    scan_by_part: bool = False
    setup: float = 0
    """For what each slice of the batch does anew. Without a batch, for the whole query."""
    once: float = 0
    """For what the slices share."""
    values: int = 0
    """In the reply, for each item."""
    char_values: float = 0
    """In the reply, for each character."""
    other_values: int = 0
    """In the reply or in memory, whatever the batch."""
    held: float = 0
    """Numbers in memory for each character of the item in hand."""
    lone: Any = None
    """A text outside the batch, which is held whole as an item is."""
    param: str | None = None
    """The field to blame for a large reply, if it is not the batch."""
    light: bool = False
    """Whether a request with a low estimate is sure to be quick."""


def size_of(item: Any, other_scripts: int = _OTHER_SCRIPTS) -> tuple[int, int]:
    """The parts and the characters of an item, which is any JSON value."""
    if type(item) is str:
        if item.isascii():
            return 1, len(item)
        return 1, other_scripts * (normalized_length(item) if len(item) > _SHORT else len(item))
    if isinstance(item, dict):
        if len(item) == 1 and isinstance(item.get("vector"), list):
            return 1, len(item["vector"])
        item = list(item.values())
    if not isinstance(item, list | tuple):
        return int(item is not None), 0
    parts = chars = 0
    for inner in item:
        more_parts, more_chars = size_of(inner, other_scripts)
        parts, chars = parts + more_parts, chars + more_chars
    return parts, chars


def rates_of(asked: Any, kind: Kind, as_matrix: bool) -> Rates:
    """A query that a kind gains needs its line in `_RATES`."""
    if asked.name != "compare":
        kind.require(asked.name)
    price = as_matrix and _MATRIX_RATES.get(asked.name)
    return (price or _RATES[asked.name])(asked, kind)


def likeness(asked: Any) -> tuple[Any, ...] | None:
    """All that the price of a query on one word depends on. Pricing it costs more than a lookup."""
    if asked.name == "vectors" and type(words := asked.words) is list and len(words) == 1:
        return size_of(words[0])
    if asked.name == "neighbors" and type(queries := asked.queries) is list and len(queries) == 1:
        plain = type(queries[0]) is str and asked.within is None and not asked.exclude
        return (*size_of(queries[0]), asked.k, asked.top_words) if plain else None
    return None


def _once(rates: Rates, *items: Any) -> float:
    parts, chars = size_of(items)
    return parts * rates.part + chars * rates.char


def _has_pattern(*pipelines: TextPipeline) -> bool:
    """A user's pattern has a time limit, but no estimate that can be trusted."""
    return any(pipeline.spec.token_pattern != DEFAULT_PATTERN for pipeline in pipelines)


def _cutting(pipeline: TextPipeline) -> float:
    return 0.5 if _has_pattern(pipeline) else 0.1 if pipeline.spec.stem else 0.02


def _ngrams(embeddings: Embeddings) -> int:
    """For each character of a word that the vocabulary lacks."""
    subwords = embeddings.subwords
    return subwords.hasher.max_n - subwords.hasher.min_n + 1 if subwords else 0


def _pooling(embeddings: Embeddings) -> float:
    rows = 0.2 + _ngrams(embeddings)
    return _cutting(embeddings.pipeline) + rows * (0.02 + embeddings.dim * 2e-4)


def _words(embeddings: Embeddings) -> Rates:
    """Looking words up, which cuts them only to see whether they are phrases."""
    pipeline, ngrams = embeddings.pipeline, _ngrams(embeddings)
    light = not (pipeline.phrases.passes and _has_pattern(pipeline))
    char = 0.01 + ngrams * (0.05 + embeddings.dim * 1e-3)
    return Rates(0, 30 if ngrams else 8, char, held=ngrams, light=light)


def _sides(embeddings: Embeddings, queries: Any) -> Rates:
    """Finding the vectors of words, baskets, texts and raw vectors."""
    words = _words(embeddings)
    if _are_plain(queries):
        return words
    return Rates(50, words.part, words.char + 0.1 + _pooling(embeddings), held=words.held)


def _are_plain(sides: Any) -> bool:
    """Whether these are few, and all of them words or vectors."""
    if not isinstance(sides, list | tuple) or len(sides) > 100:
        return False
    return all(type(side) is str or (type(side) is dict and "vector" in side) for side in sides)


def _vectors(asked: Any, kind: Words) -> Rates:
    words, dim = _words(kind.embeddings), kind.embeddings.dim
    item = dim * _WRITE
    return Rates(item, words.part, words.char, values=dim, held=words.held, light=words.light)


def _similarity(asked: Any, kind: Words | Terms) -> Rates:
    if isinstance(kind, Terms):
        return _terms(kind)._replace(item=30)
    pairs = asked.pairs
    sides = _sides(kind.embeddings, pairs[0] if type(pairs) is list and len(pairs) == 1 else None)
    return sides._replace(item=10)


def _nearest(asked: Any, kind: Words, sides: Rates, exclude: list[str]) -> Rates:
    """Priced as an exact search, which any search of an approximate index may fall back on."""
    embeddings, within = kind.embeddings, asked.within
    dim, size = embeddings.dim, len(embeddings.vocabulary)
    rows = min(size, asked.top_words or size)
    results = min(asked.k, size if within is None else len(within))
    # On a version with subwords, each unknown word of `within` gets a vector.
    spelled = len(within) * dim if within and embeddings.subwords else 0
    setup = 0.3 * len(within or ()) if spelled else 0
    if exclude:
        setup += (
            _once(sides, exclude) if spelled else 0.2 * len(exclude) + size_of(exclude)[1] / 100
        )
    return Rates(
        item=sides.item + 20 + 1.5 * results + 0.4 * len(exclude),
        part=sides.part,
        char=sides.char,
        scan=(rows * dim + spelled) * _MULTIPLY,
        setup=setup,
        once=_once(sides, within) if spelled else size_of(within)[1] / 50 if within else 0,
        values=max(results * _VALUES_PER_NEIGHBOR, dim),
        other_values=spelled,
        held=sides.held,
        param="within" if spelled > len(asked.queries) * dim else None,
        light=sides.light and within is None and len(asked.queries) <= _LIGHT_QUERIES,
    )


def _neighbors(asked: Any, kind: Words) -> Rates:
    sides = _sides(kind.embeddings, asked.queries)
    if asked.exclude and not _words(kind.embeddings).light:
        sides = sides._replace(light=False)
    return _nearest(asked, kind, sides, asked.exclude)


def _analogy(asked: Any, kind: Words) -> Rates:
    queries, terms = asked.queries, None
    if type(queries) is list and len(queries) <= 100:
        terms = [t for q in queries for sign in ("positive", "negative") for t in q.get(sign, ())]
    sides = _sides(kind.embeddings, terms)
    # An expression is one string, with a word in every few characters.
    sides = sides._replace(item=sides.item + 40, char=sides.char + 0.5)
    rates = _nearest(asked, kind, sides, [])
    if asked.method == "mul":  # It shares no pass, and scans once for each word.
        return rates._replace(scan=4 * rates.scan, scan_by_part=True, light=False)
    return rates


def _group(asked: Any, kind: Words) -> Rates:
    """`odd_one_out` and `project`, which hold all of their words' vectors."""
    axes, dim = getattr(asked, "axes", None) or (), kind.embeddings.dim
    count = len(asked.words) + size_of(axes)[0]
    setup = _once(_words(kind.embeddings), asked.words, axes)
    values = dim
    if asked.name == "project":
        shown = len(axes) or asked.dimensions
        setup += count * (dim * min(count, dim) * 1e-3 + 0.1 * shown)
        values = max(dim, 4 * shown)  # A coordinate is held as an object.
    return Rates(setup=setup, other_values=count * values, param="words")


def _tokenize(asked: Any, kind: Kind) -> Rates:
    return Rates(10, 0.2, _cutting(kind.pipeline) + 0.05, char_values=0.5)


def _texts(embeddings: Embeddings) -> Rates:
    item, dim = 2 + embeddings.dim * _WRITE, embeddings.dim
    return Rates(item, 0.2, _pooling(embeddings), values=dim, held=_ngrams(embeddings))


def _embed(asked: Any, kind: Words | Index) -> Rates:
    source, texts = kind.engine.vectors if isinstance(kind, Index) else kind, asked.texts
    if source is None:
        return Rates()
    plain = type(texts) is list and all(type(text) is str and text.isascii() for text in texts)
    light = plain and not _has_pattern(source.embeddings.pipeline)
    return _texts(source.embeddings)._replace(light=light)


def _terms(kind: Terms) -> Rates:
    params = kind.weights.params
    lengths = params.ngram_range[1] - params.ngram_range[0] + 1
    terms = lengths / 2 if params.analyzer == "word" else lengths
    return Rates(0, 30, _cutting(kind.pipeline) + 0.15 * terms, held=terms)


def _tfidf(asked: Any, kind: Terms) -> Rates:
    if asked.dense:
        return _dense_tfidf(asked, kind)
    rates = _terms(kind)
    return rates._replace(item=10, char=2 * rates.char)


def _dense_tfidf(asked: Any, kind: Terms) -> Rates:
    dim = len(kind.vocabulary)
    return _terms(kind)._replace(item=dim * _WRITE, values=dim, param="dense")


def _rank(asked: Any, kind: Words | Terms) -> Rates:
    rates = _terms(kind) if isinstance(kind, Terms) else _texts(kind.embeddings)
    held = int(len(asked.query) * rates.held)
    setup = _once(rates, asked.query)
    return rates._replace(item=5, setup=setup, values=0, other_values=held, lone=asked.query)


def _next_words(asked: Any, kind: Words) -> Rates:
    embeddings = kind.embeddings
    reading = _once(Rates(0, 1, 1 + _cutting(kind.pipeline)), asked.text)
    scoring = 2 * asked.k + len(kind.vocabulary) * embeddings.dim * 1e-3
    return Rates(setup=reading + scoring, lone=asked.text)


def _classify(asked: Any, kind: Classifier) -> Rates:
    labels, scorer = len(kind.labels), kind.scorer
    shown, char = min(kind.cutoffs(asked)[0], labels), 0.1 + labels * 1e-4
    pipelines, held = [kind.pipeline], 4.0
    if isinstance(scorer, LinearScorer):
        sizes = scorer.features.sizes
        held = sizes.word_ngrams / 2 + (sizes.max_n and sizes.max_n - sizes.min_n + 1)
        if scorer.embeddings:
            pipelines.append(scorer.embeddings.pipeline)
            char += _pooling(scorer.embeddings)
    char += _cutting(kind.pipeline) + 0.03 * held
    item = 2 + 0.05 * labels + 1.5 * shown
    if asked.explain:  # Each token has a weight for each label.
        item, char, held = item + 300 + 20 * shown, char + 1 + 0.1 * shown, held * (1 + shown / 2)
    return Rates(
        item=item,
        part=0.2,
        char=char,
        values=shown * (1 + WORDS_SHOWN * asked.explain),
        held=held,
        param="k",
        light=not (asked.explain or _has_pattern(*pipelines)),
    )


def _probabilities(asked: Any, kind: Classifier) -> Rates:
    return _classify(asked, kind)._replace(values=len(kind.labels), param=None)


def _search(asked: Any, kind: Index) -> Rates:
    store, vectors, conditions = kind.store, kind.engine.vectors, asked.filter or {}
    documents, size = len(store), store.bytes_per_hit
    hits, pipelines, scan = min(asked.k, documents), [kind.pipeline], documents * 2e-3
    char = _cutting(kind.pipeline) + 0.05
    if vectors and asked.mode != "bm25":
        pipelines.append(vectors.embeddings.pipeline)
        char += _pooling(vectors.embeddings)
        scan += len(vectors.table) * vectors.embeddings.dim * _MULTIPLY
    return Rates(
        item=30 + hits * (2 + size * 1e-3),
        # Each term of a long query has its documents to go through.
        char=char + min(documents * 1e-4, 2),
        scan=scan,
        setup=40 * size_of(conditions)[0] + len(conditions) * documents * 5e-3 if conditions else 0,
        values=hits * (_VALUES_PER_HIT + size // BYTES_PER_VALUE),
        light=len(asked.queries) <= _LIGHT_QUERIES and not (conditions or _has_pattern(*pipelines)),
    )


def _documents(asked: Any, kind: Index) -> Rates:
    rows = kind.rows_of(asked)
    size, param = kind.store.bytes_of(rows), "id" if asked.id else "limit"
    return Rates(
        setup=5 * len(rows) + size * 3e-3, other_values=size // BYTES_PER_VALUE, param=param
    )


def _compare(asked: Any, kind: Kind) -> Rates:
    words = len(kind.vocabulary)
    compared = min(words, asked.top_words) if isinstance(kind, Words) else 0
    dim = kind.version.manifest.dim
    return Rates(setup=3 * words + compared * (compared * (0.02 + dim * 1e-4) + asked.k**2 * 2e-3))


def _whole_version(asked: Any, kind: Kind) -> Rates:
    """No request makes these larger than the version does, so they run long but are not refused."""
    return Rates(setup=50_000)


_RATES: dict[str, Callable[[Any, Any], Rates]] = {
    "analogy": _analogy,
    "classify": _classify,
    "compare": _compare,
    "documents": _documents,
    "duplicates": _whole_version,
    "embed": _embed,
    "export": _whole_version,
    "labels": lambda asked, kind: Rates(setup=2 * len(kind.labels)),
    "neighbors": _neighbors,
    "next_words": _next_words,
    "odd_one_out": _group,
    "phrases": lambda asked, kind: Rates(setup=2 * asked.limit),
    "project": _group,
    "rank": _rank,
    "search": _search,
    "similarity": _similarity,
    "tfidf": _tfidf,
    "tokenize": _tokenize,
    "vectors": _vectors,
    "vocabulary": lambda asked, kind: Rates(setup=3 * asked.limit + len(kind.vocabulary) / 100),
}
_MATRIX_RATES: dict[str, Callable[[Any, Any], Rates]] = {
    "classify": _probabilities,
    "tfidf": _dense_tfidf,
}
