"""The cost estimates of the queries on word vectors."""

from typing import Any, Protocol

from wordkiln.core.queries.cost import MAX_LIGHT_SEARCHES, MULTIPLY, WRITE, Cost
from wordkiln.text.costs import has_pattern, size_of, time_for, tokenize_time
from wordkiln.vectors.embeddings import Embeddings
from wordkiln.vectors.queries.similarity import SimilarityRequest
from wordkiln.words.queries.groups import NextWordsRequest, OddOneOutRequest, ProjectRequest
from wordkiln.words.queries.nearest import AnalogyRequest, NeighborsRequest
from wordkiln.words.queries.vectors import VectorOptions

# A neighbour takes about as much memory as this many numbers.
_VALUES_PER_NEIGHBOR = 10


class Words(Protocol):
    embeddings: Embeddings


def vectors(kind: Words, request: VectorOptions) -> Cost:
    dim = kind.embeddings.dim
    return _lookups(kind.embeddings)._replace(item=dim * WRITE, values=dim)


def similarity(kind: Words, request: SimilarityRequest) -> Cost:
    pairs = request.pairs
    return _sides(kind.embeddings, pairs[0] if len(pairs) == 1 else None)._replace(item=10)


def neighbors(kind: Words, request: NeighborsRequest) -> Cost:
    return _nearest(
        kind.embeddings, request, _sides(kind.embeddings, request.queries), request.exclude
    )


def analogy(kind: Words, request: AnalogyRequest) -> Cost:
    queries, terms = request.queries, None
    if len(queries) <= 100:
        terms = [term for q in queries for term in (*q.get("positive", ()), *q.get("negative", ()))]
    sides = _sides(kind.embeddings, terms)
    # An expression is one string, with a word in every few characters.
    sides = sides._replace(item=sides.item + 40, char=sides.char + 0.5)
    cost = _nearest(kind.embeddings, request, sides, [])
    if request.method == "mul":  # 3CosMul shares no pass, and scans once for each word.
        return cost._replace(scan=4 * cost.scan, scan_by_part=True, light=False)
    return cost


def odd_one_out(kind: Words, request: OddOneOutRequest) -> Cost:
    setup, dim = time_for(_lookups(kind.embeddings), request.words), kind.embeddings.dim
    return Cost(setup=setup, other_values=len(request.words) * dim, param="words")


def project(kind: Words, request: ProjectRequest) -> Cost:
    axes, dim = request.axes or (), kind.embeddings.dim
    count, shown = len(request.words) + size_of(axes)[0], len(axes) or request.dimensions
    setup = time_for(_lookups(kind.embeddings), request.words, axes)
    setup += count * (dim * min(count, dim) * 1e-3 + 0.1 * shown)
    # A coordinate is held as an object.
    return Cost(setup=setup, other_values=count * max(dim, 4 * shown), param="words")


def next_words(kind: Words, request: NextWordsRequest) -> Cost:
    embeddings = kind.embeddings
    reading = time_for(Cost(0, 1, 1 + tokenize_time(embeddings.pipeline)), request.text)
    scoring = 2 * request.k + len(embeddings.vocabulary) * embeddings.dim * 1e-3
    return Cost(setup=reading + scoring, lone=request.text)


def _lookups(embeddings: Embeddings) -> Cost:
    """Estimate looking up words, which are tokenised only to see whether they are phrases."""
    pipeline, ngrams = embeddings.pipeline, embeddings.cost.held
    light = not (pipeline.phrases.passes and has_pattern(pipeline))
    char = 0.01 + ngrams * (0.05 + embeddings.dim * 1e-3)
    return Cost(0, 30 if ngrams else 8, char, held=ngrams, light=light)


def _sides(embeddings: Embeddings, sides: Any) -> Cost:
    """Estimate finding the vectors of words, baskets, texts and raw vectors."""
    words = _lookups(embeddings)
    is_short = isinstance(sides, list | tuple) and len(sides) <= 100
    if is_short and all(type(s) is str or (type(s) is dict and "vector" in s) for s in sides):
        return words
    return Cost(50, words.part, words.char + 0.1 + embeddings.cost.char, held=words.held)


def _nearest(
    embeddings: Embeddings,
    request: NeighborsRequest | AnalogyRequest,
    sides: Cost,
    exclude: list[str],
) -> Cost:
    """Estimate an exact search, on which any search of an IVF index may fall back."""
    within = request.within
    dim, size = embeddings.dim, len(embeddings.vocabulary)
    rows = min(size, request.top_words or size)
    results = min(request.k, size if within is None else len(within))
    # On a version with subwords, each unknown word of `within` gets a vector.
    spelled = len(within) * dim if within and embeddings.subwords else 0
    setup = 0.3 * len(within or ()) if spelled else 0
    if exclude:
        setup += (
            time_for(sides, exclude) if spelled else 0.2 * len(exclude) + size_of(exclude)[1] / 100
        )
    return Cost(
        item=sides.item + 20 + 1.5 * results + 0.4 * len(exclude),
        part=sides.part,
        char=sides.char,
        scan=(rows * dim + spelled) * MULTIPLY,
        setup=setup,
        once=time_for(sides, within) if spelled else size_of(within)[1] / 50 if within else 0,
        values=max(results * _VALUES_PER_NEIGHBOR, dim),
        other_values=spelled,
        held=sides.held,
        param="within" if spelled > len(request.queries) * dim else None,
        light=sides.light and within is None and len(request.queries) <= MAX_LIGHT_SEARCHES,
    )
