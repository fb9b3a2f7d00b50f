"""The cost estimate of a search."""

from wordkiln.core.queries.cost import BYTES_PER_VALUE, MAX_LIGHT_SEARCHES, MULTIPLY, Cost
from wordkiln.encoders.costs import encoding_cost
from wordkiln.search.engine import Engine
from wordkiln.search.phrases import quoted_in
from wordkiln.search.queries import FacetsRequest, SearchRequest
from wordkiln.text.costs import has_pattern, size_of, tokenize_time

# A hit's id, score and words take about as much memory as this many numbers.
_VALUES_PER_HIT = 40
# Ranking one document's passages takes about this many microseconds.
_PASSAGES_TIME = 60
# A correction scans each word, and a phrase of common words reads a good part of the tokens.
_SPELLING_TIME, _PHRASE_TIME = 1e-3, 1e-3
# Blending takes this many cosines for a query, each with every part of a document.
_BLENDED_DOCUMENTS, _BLEND_MULTIPLY = 500, 20 * MULTIPLY


def search_cost(engine: Engine, request: SearchRequest) -> Cost:
    vectors, conditions = engine.vectors, request.filter or {}
    segments, stores = engine.segments, engine.segments.stores
    documents = segments.size
    size = sum(store.size for store in stores) // max(segments.passages, 1)
    hits, scan = min(request.k, documents), documents * 2e-3
    encoding = Cost(light=True)
    if vectors and engine.models.table and request.mode != "bm25":
        encoding = engine.models.table.encoder.cost
        scan += vectors.size * vectors.dim * MULTIPLY
    texts = [query for query in request.queries if isinstance(query, str)]
    # Which words are unknown is not known yet, so a query is taken to have one.
    scan += (
        sum(len(store.words) for store in stores)
        * _SPELLING_TIME
        * (request.typos + 3 * request.prefix)
    )
    if phrases := sum(len(quoted_in(text, False)) for text in texts):
        scan += phrases / len(texts) * segments.tokens * _PHRASE_TIME
    if request.passages > 1:
        scan += hits * _PASSAGES_TIME
    is_light = encoding.light
    if (encoded := engine.encoded) and engine.models.pretrained and request.mode != "bm25":
        transformer = encoding_cost(engine.models.pretrained.encoder, texts, len(request.queries))
        numbers, share = encoded.size * encoded.dim, min(_BLENDED_DOCUMENTS / documents, 3)
        scan += transformer.scan + numbers * (MULTIPLY + share * _BLEND_MULTIPLY)
        is_light = is_light and transformer.light
    is_plain = is_light and not (conditions or phrases or has_pattern(engine.models.pipeline))
    return Cost(
        item=encoding.item + 30 + hits * (2 + size * 1e-3),
        # The last part is for the postings of each term of a long query.
        char=encoding.char
        + tokenize_time(engine.models.pipeline)
        + 0.05
        + min(documents * 1e-4, 2),
        scan=scan,
        setup=40 * size_of(conditions)[0] + len(conditions) * documents * 5e-3 if conditions else 0,
        values=hits * (_VALUES_PER_HIT + size // BYTES_PER_VALUE),
        light=is_plain and len(request.queries) <= MAX_LIGHT_SEARCHES,
    )


def facets_cost(engine: Engine, request: FacetsRequest) -> Cost:
    passes = len(request.fields) + len(request.filter or {}) + len(request.query or "") / 20
    values = len(request.fields) * min(request.limit, engine.segments.size)
    setup = passes * engine.segments.size * 0.02 + 20 * values + size_of([request.query])[1]
    return Cost(setup=setup, other_values=values * _VALUES_PER_HIT, param="fields", light=False)
