"""The commands that build an index and search it."""

import re
from collections.abc import Sequence
from typing import Annotated, Any, Literal

from typer import Argument, Option

from wordkiln.cli import job_options as options
from wordkiln.cli.jobs.training import run_job
from wordkiln.cli.output import JsonFlag, print_reply, print_table, say
from wordkiln.cli.search.output import excerpt, print_citation, print_excerpt, print_heading
from wordkiln.cli.server import RefArgument, Url, connect
from wordkiln.cli.word_queries import Limit, Offset
from wordkiln.errors import InvalidInput

_CONDITION = re.compile(r"([^<>=]+?)(>=|<=|=|>|<|\^=)(.*)", re.S)
_BOUNDS = {">=": "gte", ">": "gt", "<=": "lte", "<": "lt", "^=": "prefix"}

Where = Annotated[
    list[str] | None,
    Option(
        "--filter",
        metavar="FIELD=VALUE",
        help="Such as topic=cards, 'year>=2020' or path^=en/. A field's values are alternatives.",
    ),
]


def index(
    model: options.ModelName,
    files: Annotated[
        list[str] | None,
        Argument(metavar="FILE", help="Files, folders, or patterns like '**/*.md'."),
    ] = None,
    document: Annotated[
        Literal["file", "line"] | None,
        Option(
            metavar="UNIT",
            help="file or line. Default: each file of a folder, and each row of a table.",
        ),
    ] = None,
    field: options.Field = None,
    sheet: options.Sheet = None,
    id_field: Annotated[str | None, Option(help="The field that identifies a record.")] = None,
    keep: Annotated[
        list[str] | None, Option(metavar="FIELD", help="A field to show and to filter by.")
    ] = None,
    vectors: Annotated[
        str | None,
        Option(metavar="REF", help="learn (default), a words model, or none."),
    ] = None,
    encoder: options.Encoder = None,
    base: Annotated[
        str | None, Option(metavar="REF", help="Add to this version, replacing documents by id.")
    ] = None,
    remove: Annotated[
        list[str] | None, Option(metavar="ID", help="Take this document out of --base.")
    ] = None,
    rebuild: Annotated[
        bool, Option("--rebuild", help="Analyse the stored text again. --base defaults to NAME.")
    ] = False,
    encoding: options.Encoding = None,
    queries: options.Queries = None,
    qrels: options.Qrels = None,
    gate: options.Gate = False,
    alias: options.Alias = None,
    no_alias: options.NoAlias = False,
    assignments: options.Assignments = None,
    spec: options.SpecFile = None,
    detach: options.Detach = False,
    as_json: JsonFlag = False,
    url: Url = None,
) -> None:
    """Upload documents, and build a search index of them.

    Example: wordkiln index help articles/
    """
    base = base or (model if rebuild else None)
    if not (files or base):
        raise InvalidInput("There is nothing to index; name a file or a folder.")
    given = {
        "algorithm": "index",
        "read.document": document,
        "read.field": options.one_or_many(field),
        "read.sheet": sheet,
        "read.id_field": id_field,
        "read.keep_fields": keep,
        "read.encoding": encoding,
        "params.vectors": vectors,
        "params.encoder": encoder,
        "params.remove": remove,
        "params.rebuild": rebuild or None,
        "base": base,
        "evaluation.retrieval.queries": queries,
        "evaluation.retrieval.qrels": qrels,
        **options.publishing(None, False, None, None, gate, alias, no_alias),
    }
    job = options.describe_job(spec, given, assignments)
    if vectors in ("none", "null"):
        job["params"]["vectors"] = None
    if encoder in ("none", "null"):
        job["params"]["encoder"] = None
    if isinstance(read := job.get("read"), dict) and read.get("document") == "file":
        read.setdefault("id_field", "file")
    run_job(model, files or [], job, detach, as_json, url)


def search(
    ref: RefArgument,
    query: Annotated[list[str], Argument(metavar="QUERY", help="Words, or an id with --like.")],
    k: Annotated[int, Option("-k", "--k", help="How many documents to list.")] = 10,
    mode: Annotated[
        Literal["hybrid", "bm25", "dense"] | None,
        Option(metavar="NAME", help="hybrid (default), bm25 or dense."),
    ] = None,
    where: Where = None,
    passages: Annotated[int, Option(help="The most hits from one document.")] = 1,
    prefix: Annotated[bool, Option("--prefix", help="The last word may be unfinished.")] = False,
    exact: Annotated[bool, Option("--no-typos", help="Do not correct unknown words.")] = False,
    min_relevance: Annotated[float, Option(help="Leave out hits below this, from 0 to 1.")] = 0,
    like: Annotated[bool, Option("--like", help="Find more like the document QUERY.")] = False,
    as_json: JsonFlag = False,
    url: Url = None,
) -> None:
    """List the documents that best answer a query.

    Example: wordkiln search help "reset my card"
    """
    text, conditions = " ".join(query), _parse_filter(where or [])
    with connect(url) as client:
        model = client.model(ref).pin()
        asked = {"id": text} if like else text
        matching: Any = {"typos": not exact, "prefix": prefix, "min_relevance": min_relevance}
        hits = model.search(asked, k, mode=mode, filter=conditions, passages=passages, **matching)
    if as_json:
        print_reply(model.ref, results=hits)
        return
    if not hits:
        say(f"No document matches. Try other words{', or fewer filters' * bool(conditions)}.")
    for rank, hit in enumerate(hits, 1):
        remark = "" if hit.matched else ", by its vector alone"
        print_heading(f"{rank}. {hit.id}  (relevance {hit.relevance:.2f}{remark})", hit.fields)
        print_citation(hit)
        print_excerpt(hit.text or " ".join(hit.matched), hit.matched)


def documents(
    ref: RefArgument,
    ids: Annotated[
        list[str] | None, Argument(metavar="ID", help="Print these whole. Default: list them all.")
    ] = None,
    where: Where = None,
    offset: Offset = 0,
    limit: Limit = 20,
    as_json: JsonFlag = False,
    url: Url = None,
) -> None:
    """List an index's documents, or print some.

    Example: wordkiln documents help --limit 5
    """
    with connect(url) as client:
        model = client.model(ref).pin()
        total, found = model.documents(
            ids or None, offset=offset, limit=limit, filter=_parse_filter(where or [])
        )
    if as_json:
        print_reply(model.ref, total=total, data=found)
    elif ids:
        for id_, text, fields, title in found:
            print_heading(id_, {"title": title} | fields)
            for line in (text or "").splitlines():
                say(line)
    else:
        texts = (excerpt(": ".join(filter(None, [d.title, d.text])), [], 80) for d in found)
        print_table(["Id", "Text"], ([d.id, text] for d, text in zip(found, texts, strict=True)))
        say(f"{len(found):,} of {total:,} documents.")


def facets(
    ref: RefArgument,
    fields: Annotated[list[str], Argument(metavar="FIELD", help="Kept fields.")],
    query: Annotated[str | None, Option(help="Count only the documents that match this.")] = None,
    where: Where = None,
    limit: Limit = 20,
    as_json: JsonFlag = False,
    url: Url = None,
) -> None:
    """Count an index's documents by the values of some fields.

    Example: wordkiln facets faq topic --query card
    """
    with connect(url) as client:
        model = client.model(ref).pin()
        found = model.facets(query, fields, filter=_parse_filter(where or []), limit=limit)
    if as_json:
        print_reply(model.ref, facets={n: [v._asdict() for v in own] for n, own in found.items()})
    else:
        rows = ([name, str(value), count] for name, own in found.items() for value, count in own)
        print_table(["Field", "Value", "Documents"], rows)


def duplicates(
    ref: RefArgument,
    threshold: Annotated[float, Option(help="The least share of words in common.")] = 0.8,
    limit: Annotated[int, Option(help="How many groups to list.")] = 100,
    as_json: JsonFlag = False,
    url: Url = None,
) -> None:
    """List an index's groups of near-duplicates.

    Example: wordkiln duplicates help --threshold 0.9
    """
    with connect(url) as client:
        model = client.model(ref).pin()
        total, groups = model.duplicates(threshold, limit=limit)
    if as_json:
        print_reply(model.ref, total=total, data=groups)
        return
    if groups:
        print_table(["Score", "Documents"], ([score, ", ".join(ids)] for ids, score in groups))
    say(f"Groups at a threshold of {threshold:g}: {total:,}.")


def _parse_filter(conditions: Sequence[str]) -> dict[str, Any] | None:
    parsed: dict[str, Any] = {}
    for condition in conditions:
        if not (found := _CONDITION.fullmatch(condition)):
            raise InvalidInput(f"--filter takes FIELD=VALUE or FIELD>=VALUE; it got {condition!r}.")
        name, sign, value = (part.strip() for part in found.groups())
        constraint = parsed.setdefault(name, [] if sign == "=" else {})
        if isinstance(constraint, list) != (sign == "="):
            raise InvalidInput(f"--filter gives {name} both values and a range; keep one.")
        if sign == "=":
            constraint.append(value)
        else:
            constraint[_BOUNDS[sign]] = value
    return parsed or None
