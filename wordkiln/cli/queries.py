"""The commands that ask a model about words."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

from wordkiln.cli.output import JsonFlag, print_json, print_table
from wordkiln.cli.server import RefArgument, Url, connect

if TYPE_CHECKING:
    from wordkiln.client import RemoteModel
    from wordkiln.vectors.results import Neighbor

K = Annotated[int, Option("-k", "--k", help="How many words to list.")]
TopWords = Annotated[int | None, Option(help="Answer only from this many frequent words.")]


def neighbors(
    ref: RefArgument,
    word: Annotated[str, Argument(metavar="WORD", help="A word, or a text with --text.")],
    k: K = 10,
    text: Annotated[bool, Option("--text", help="Take WORD as a text of any length.")] = False,
    top_words: TopWords = None,
    as_json: JsonFlag = False,
    url: Url = None,
) -> None:
    """List the words nearest to a word.

    Example: wordkiln neighbors wiki king -k 5
    """
    with connect(url) as client:
        model = client.model(ref).pin()
        found = model.neighbors({"text": word} if text else word, k, top_words=top_words)
    _print_words(model, found, as_json)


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
        _print_reply(model, score=score)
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
    as_json: JsonFlag = False,
    url: Url = None,
) -> None:
    """List the words nearest to a sum of words.

    Example: wordkiln analogy wiki "king - man + woman"
    """
    with connect(url) as client:
        model = client.model(ref).pin()
        found = model.analogy(" ".join(expression), k=k, method=method, top_words=top_words)
    _print_words(model, found, as_json)


def _print_words(model: "RemoteModel", found: Sequence["Neighbor"], as_json: bool) -> None:
    if as_json:
        _print_reply(model, results=[neighbor._asdict() for neighbor in found])
    else:
        print_table(["Word", "Score"], found)


def _print_reply(pinned: "RemoteModel", **answer: Any) -> None:
    """The JSON that the route itself gives."""
    model, _, version = pinned.ref.partition("@")
    print_json({"model": model, "version": int(version), **answer})
