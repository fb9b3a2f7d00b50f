"""The commands that ask a model about words."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from wordkiln.cli.inputs import Words, read_words
from wordkiln.cli.output import JsonFlag, print_numbers, print_reply, print_table
from wordkiln.cli.server import RefArgument, Url, connect
from wordkiln.errors import InvalidInput

if TYPE_CHECKING:
    from wordkiln.client import RemoteModel
    from wordkiln.words.results import Neighbor

K = Annotated[int, Option("-k", "--k", help="How many words to list.")]
TopWords = Annotated[int | None, Option(help="Answer only from this many frequent words.")]
Within = Annotated[list[str] | None, Option(help="Answer only with the words given so.")]
Offset = Annotated[int, Option(help="How many to pass over.")]
Limit = Annotated[int, Option(help="How many to list.")]
Normalize = Annotated[bool, Option("--normalize", help="Scale each vector to length 1.")]


def neighbors(
    ref: RefArgument,
    words: Words = None,
    k: K = 10,
    text: Annotated[bool, Option("--text", help="Take WORD as a text of any length.")] = False,
    top_words: TopWords = None,
    within: Within = None,
    exclude: Annotated[list[str] | None, Option(help="Never answer with this word.")] = None,
    as_json: JsonFlag = False,
    url: Url = None,
) -> None:
    """List the words nearest to each word.

    Example: wordkiln neighbors wiki king -k 5
    """
    given = read_words(words)
    with connect(url) as client:
        model = client.model(ref).pin()
        queries = [{"text": word} if text else word for word in given]
        found = model.neighbors_batch(
            queries, k, top_words=top_words, within=within, exclude=exclude or ()
        )
    if len(words or ()) == 1:
        _print_words(model, found[0] or [], as_json)
    elif as_json:
        print_reply(model.ref, results=found)
    else:
        answers = zip(given, found, strict=True)
        rows = ([word, *near] for word, nearest in answers for near in nearest or ())
        print_table(["Query", "Word", "Score"], rows)


def similarity(
    ref: RefArgument,
    a: Annotated[str, Argument(metavar="A", help="A word or a text.")],
    b: Annotated[str, Argument(metavar="B", help="Another.")],
    text: Annotated[
        bool, Option("--text", help="Take A and B as texts, as a tfidf model always does.")
    ] = False,
    metric: Annotated[
        Literal["cosine", "euclidean"], Option(help="A similarity, or a distance.")
    ] = "cosine",
    as_json: JsonFlag = False,
    url: Url = None,
) -> None:
    """Score how alike two words or two texts are.

    Example: wordkiln similarity wiki king queen
    """
    with connect(url) as client:
        model = client.model(ref).pin()
        if text or "vectors" not in model.info()["queries"]:
            score = model.similarity({"text": a}, {"text": b}, metric=metric)
        else:
            score = model.similarity(a, b, metric=metric)
    if as_json:
        print_reply(model.ref, score=score)
    else:
        print_table(["A", "B", metric.capitalize()], [[a, b, score]])


def analogy(
    ref: RefArgument,
    expression: Annotated[
        list[str], Argument(metavar="EXPRESSION", help="Words joined by + and -.")
    ],
    k: K = 10,
    method: Annotated[Literal["add", "mul"], Option(help="3CosAdd or 3CosMul.")] = "add",
    top_words: TopWords = None,
    within: Within = None,
    as_json: JsonFlag = False,
    url: Url = None,
) -> None:
    """List the words nearest to a sum of words.

    Example: wordkiln analogy wiki "king - man + woman"
    """
    with connect(url) as client:
        model = client.model(ref).pin()
        found = model.analogy(
            " ".join(expression), k=k, method=method, top_words=top_words, within=within
        )
    _print_words(model, found, as_json)


def vectors(
    ref: RefArgument,
    words: Words = None,
    normalize: Normalize = False,
    missing: Annotated[Literal["error", "zeros"], Option(help="For an unknown word.")] = "error",
    as_json: JsonFlag = False,
    url: Url = None,
) -> None:
    """Print each word and its vector, on a line.

    Example: wordkiln vectors wiki king queen
    """
    with connect(url) as client:
        model = client.model(ref).pin()
        found = model.lookup(read_words(words), normalize=normalize, missing=missing)
        if as_json:
            print_reply(model.ref, dim=model.dim, data=found)
            return
    for entry in found:
        print_numbers(() if entry.vector is None else entry.vector, entry.word)


def vocabulary(
    ref: RefArgument,
    prefix: Annotated[str, Option(help="Only the words that begin with this.")] = "",
    offset: Offset = 0,
    limit: Limit = 100,
    as_json: JsonFlag = False,
    url: Url = None,
) -> None:
    """List a model's words and their counts.

    Example: wordkiln vocabulary wiki --prefix ki
    """
    with connect(url) as client:
        model = client.model(ref).pin()
        page = model.vocabulary(prefix, offset, limit)
    if as_json:
        print_reply(model.ref, **page._asdict())
    else:
        print_table(["Word", "Index", "Count"], page.data)


def odd_one_out(
    ref: RefArgument, words: Words = None, as_json: JsonFlag = False, url: Url = None
) -> None:
    """List words by how well they go with the others, the odd one first.

    Example: wordkiln odd-one-out wiki king queen river
    """
    given = read_words(words)
    with connect(url) as client:
        model = client.model(ref).pin()
        odd = model.odd_one_out(given)
    if as_json:
        print_reply(model.ref, **odd._asdict())
    else:
        rows = sorted(zip(given, odd.scores, strict=True), key=lambda row: row[1] or 0)
        print_table(["Word", "Score"], rows)


def project(
    ref: RefArgument,
    words: Words = None,
    axis: Annotated[
        list[str] | None,
        Option(metavar="LOW:HIGH", help="An axis between words, such as man,he:woman,she."),
    ] = None,
    dimensions: Annotated[int, Option(help="Without --axis, how many components.")] = 2,
    as_json: JsonFlag = False,
    url: Url = None,
) -> None:
    """Print coordinates for plotting words: on axes that you name, or else by PCA.

    Example: wordkiln project wiki king queen --axis man:woman
    """
    axes = [_ends(each) for each in axis or ()]
    with connect(url) as client:
        model = client.model(ref).pin()
        points = model.project(read_words(words), axes, dimensions=dimensions)
    if as_json:
        print_reply(model.ref, data=points)
    else:
        headers = axis or [f"PC{number + 1}" for number in range(dimensions)]
        print_table(["Word", *headers], ([word, *(place or ())] for word, place in points))


def _ends(axis: str) -> tuple[list[str], list[str]]:
    if axis.count(":") != 1:
        raise InvalidInput(f"--axis takes LOW:HIGH, such as man:woman; it got {axis!r}.")
    low, high = axis.split(":")
    return low.split(","), high.split(",")


def _print_words(model: "RemoteModel", found: Sequence["Neighbor"], as_json: bool) -> None:
    if as_json:
        print_reply(model.ref, results=found)
    else:
        print_table(["Word", "Score"], found)
