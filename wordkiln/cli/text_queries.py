"""The commands that query a model with texts."""

from typing import Annotated, Any

from typer import Argument, Option

from wordkiln.cli.inputs import Texts, read_texts
from wordkiln.cli.output import JsonFlag, print_numbers, print_reply, print_table, say
from wordkiln.cli.server import RefArgument, Url, connect
from wordkiln.cli.word_queries import K, Limit, Normalize, Offset

# The request checks these choices, so that they are listed in one place.
Pooling = Annotated[str | None, Option(metavar="NAME", help="mean, idf, sif or tfidf.")]


def embed(
    ref: RefArgument,
    texts: Texts = None,
    pooling: Pooling = None,
    normalize: Normalize = False,
    dimensions: Annotated[int | None, Option(help="Shorten each vector to this.")] = None,
    input_type: Annotated[
        str | None, Option(metavar="NAME", help="query or document: chooses an encoder's prompt.")
    ] = None,
    as_json: JsonFlag = False,
    url: Url = None,
) -> None:
    """Print each text's vector, on a line.

    Example: wordkiln embed wiki "the king and the queen"
    """
    options: dict[str, Any] = {"pooling": pooling, "normalize": normalize, "dimensions": dimensions}
    options["input_type"] = input_type
    with connect(url) as client:
        model = client.model(ref).pin()
        if as_json:
            rows = model.text_vectors(read_texts(texts), **options)
            print_reply(model.ref, dim=dimensions or model.dim, data=rows)
            return
        matrix = model.embed(read_texts(texts), **options)
    for vector in matrix:
        print_numbers(vector)


def tfidf(
    ref: RefArgument,
    texts: Texts = None,
    weighting: Annotated[
        str, Option(metavar="NAME", help="tfidf, count, binary or bm25.")
    ] = "tfidf",
    as_json: JsonFlag = False,
    url: Url = None,
) -> None:
    """List each text's terms by falling weight.

    Example: wordkiln tfidf terms "the king and the queen"
    """
    options: dict[str, Any] = {"weighting": weighting}
    with connect(url) as client:
        model = client.model(ref).pin()
        rows = model.tfidf(read_texts(texts), **options)
        if as_json:
            print_reply(model.ref, dim=model.dim, data=rows)
            return
    weights = [
        (number, term, value)
        for number, row in enumerate(rows)
        for term, value in zip(row.terms, row.values.tolist(), strict=True)
    ]
    print_table(["Text", "Term", "Weight"], sorted(weights, key=lambda row: (row[0], -row[2])))


def rank(
    ref: RefArgument,
    query: Annotated[str, Argument(metavar="QUERY", help="What to look for.")],
    texts: Texts = None,
    k: Annotated[int | None, Option("-k", "--k", help="How many to list. Default: all.")] = None,
    weighting: Annotated[str | None, Option(metavar="NAME", help="bm25 or tfidf.")] = None,
    pooling: Pooling = None,
    as_json: JsonFlag = False,
    url: Url = None,
) -> None:
    """List texts by how well they match a query.

    Example: wordkiln rank wiki lake "the king" "the river"
    """
    inputs = read_texts(texts)
    options: dict[str, Any] = {"weighting": weighting, "pooling": pooling}
    with connect(url) as client:
        model = client.model(ref).pin()
        ranked = model.rank(query, inputs, k, **options)
    if as_json:
        print_reply(model.ref, results=ranked)
    else:
        print_table(["Index", "Score", "Text"], ([*text, inputs[text.index]] for text in ranked))


def tokenize(
    ref: RefArgument, texts: Texts = None, as_json: JsonFlag = False, url: Url = None
) -> None:
    """Print each text's tokens, on a line.

    Example: wordkiln tokenize wiki "The King of New York"
    """
    with connect(url) as client:
        model = client.model(ref).pin()
        rows = model.tokenize(read_texts(texts))
    if as_json:
        print_reply(model.ref, data=rows)
        return
    for tokens in rows:
        say(" ".join(tokens))


def next_words(
    ref: RefArgument, texts: Texts = None, k: K = 10, as_json: JsonFlag = False, url: Url = None
) -> None:
    """List the words most likely to follow a text, or the items to join a basket.

    Example: wordkiln next-words wiki "the king of"
    """
    inputs = read_texts(texts)
    with connect(url) as client:
        model = client.model(ref).pin()
        found = model.next_words(inputs[0] if len(inputs) == 1 else inputs, k)
    if as_json:
        print_reply(model.ref, results=found)
    else:
        print_table(["Word", "Probability"], found)


def phrases(
    ref: RefArgument,
    offset: Offset = 0,
    limit: Limit = 100,
    as_json: JsonFlag = False,
    url: Url = None,
) -> None:
    """List the phrases that a model learned, best first.

    Example: wordkiln phrases wiki --limit 20
    """
    with connect(url) as client:
        model = client.model(ref).pin()
        found = model.phrases(offset, limit)
    if as_json:
        print_reply(model.ref, data=found)
    else:
        print_table(["Phrase", "Score", "Count"], found)
