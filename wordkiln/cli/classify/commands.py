"""The commands that classify texts and list a classifier's labels."""

import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any, Literal

from typer import Option

from wordkiln.cli import job_options as options
from wordkiln.cli.classify.output import (
    Answer,
    print_answers,
    print_report,
    print_topics,
    write_csv,
    write_lines,
    write_rows,
)
from wordkiln.cli.inputs import Texts, read_texts
from wordkiln.cli.output import JsonFlag, note, print_reply, print_table
from wordkiln.cli.server import RefArgument, Url, connect
from wordkiln.errors import InvalidInput

_PAGE = 5000

# Batches of texts, each with the row number and id of every text.
Inputs = Iterator[tuple[list[str], list[dict[str, Any]]]]


def classify(
    ref: RefArgument,
    texts: Texts = None,
    file: Annotated[
        Path | None,
        Option("--file", "-f", metavar="FILE", help="Classify its lines, rows or records."),
    ] = None,
    field: options.Field = None,
    id_field: Annotated[str | None, Option(help="A field of FILE to copy into the output.")] = None,
    encoding: options.Encoding = None,
    k: Annotated[int | None, Option("-k", "--k", help="The most labels to give a text.")] = None,
    threshold: Annotated[float | None, Option(help="Leave out less probable labels.")] = None,
    explain: Annotated[bool, Option("--explain", help="Add the words that counted most.")] = False,
    format: Annotated[
        Literal["table", "csv", "jsonl"] | None,
        Option(metavar="NAME", help="table, csv or jsonl. Default: table for TEXT, or else csv."),
    ] = None,
    as_json: JsonFlag = False,
    url: Url = None,
) -> None:
    """Give each text its likeliest labels.

    Example: wordkiln classify intents "my card never came" -k 3
    """
    from wordkiln.classify.results import NothingKnown

    _check_choices(texts, file, bool(field or id_field or encoding), bool(format and as_json))
    with connect(url) as client:
        model = client.model(ref).pin()
        query_options: dict[str, Any] = {"k": k, "threshold": threshold, "explain": explain}
        model.classify([], **query_options)  # Any refusal comes before the first line of output.
        if file:
            read = {"field": options.one_or_many(field), "id_field": id_field}
            inputs = from_file(file, read | {"encoding": encoding or "utf-8"}, model.info())
        else:
            lines = read_texts(texts)
            inputs = iter([(lines, [{"row": row} for row in range(1, len(lines) + 1)])])
        answers = (
            Answer(origin, text, found, not isinstance(found, NothingKnown))
            for batch, origins in inputs
            for origin, text, found in zip(
                origins, batch, model.classify(batch, **query_options), strict=True
            )
        )
        if as_json:
            whole = list(answers)
            results, known = [a.predictions for a in whole], [a.known for a in whole]
            print_reply(model.ref, results=results, known=known)
        elif format == "jsonl":
            write_lines(answers, sys.stdout.buffer)
        elif format == "csv" or not (format or texts):
            write_csv(answers, ["row", *["id"] * bool(id_field)], explain, sys.stdout.buffer)
        else:
            print_answers(answers, explain)


def labels(
    ref: RefArgument,
    mislabelled: Annotated[
        bool, Option("--mislabelled", help="Write every row that may be mislabelled, as CSV.")
    ] = False,
    as_json: JsonFlag = False,
    url: Url = None,
) -> None:
    """Show a classifier's labels, and how it did on the rows that were held out.

    Example: wordkiln labels intents
    """
    from wordkiln.classify.results import Suspect

    with connect(url) as client:
        model = client.model(ref).pin()
        found, info = model.labels(), model.info()
        if mislabelled:
            starts = range(0, model.mislabelled(limit=1).total, _PAGE)
            rows = [row for at in starts for row in model.mislabelled(offset=at, limit=_PAGE).data]
            if as_json:
                print_reply(model.ref, data=rows)
            else:
                cells = ([*row[:3], "|".join(row.labels), *row[4:]] for row in rows)
                write_rows(Suspect._fields, cells, sys.stdout.buffer)
            return
    if as_json:
        print_reply(model.ref, data=found)
        return
    if info["algorithm"] == "topics":
        print_topics(found)
        return
    print_table(["Label", "Rows", "Precision", "Recall", "F1"], (label[:5] for label in found))
    if report := info["metrics"].get("validation"):
        print_report(report)
        if info["redacted"]:
            note("Note: the rows that may be mislabelled are shown only with WORDKILN_ADMIN_KEY.")


def _check_choices(
    texts: list[str] | None, file: Path | None, reads: bool, has_two_formats: bool
) -> None:
    if texts and file:
        raise InvalidInput("Give TEXT or --file, but not both.")
    if reads and not file:
        raise InvalidInput("--field, --id-field and --encoding say how to read --file; give one.")
    if has_two_formats:
        raise InvalidInput("--json and --format contradict each other; give one.")
    if texts and len(texts) == 1 and len(texts[0]) < 200 and Path(texts[0]).is_file():
        note(f"Note: {texts[0]} is taken as a text. To classify that file's rows, use --file.")


def from_file(path: Path, read: dict[str, Any], info: dict[str, Any]) -> Inputs:
    """Read a local file in batches, as a job would. By default, read the model's own field."""
    from wordkiln.core.context import JobContext, Source
    from wordkiln.readers.documents import DocumentReader
    from wordkiln.registry import parse_job

    if not path.is_file():
        raise InvalidInput(f"{path} is not a file. Name one, or pipe in a text on each line.")
    read["field"] = read["field"] or info["spec"].get("read", {}).get("field")
    job = parse_job({"algorithm": "tfidf", "model": "texts", "files": [path.name], "read": read})
    with TemporaryDirectory(prefix="wordkiln-") as scratch:
        context = JobContext({path.name: Source(path.name, path)}, Path(scratch))
        for batch in DocumentReader(job, context).batches():
            origins: list[dict[str, Any]] = [{"row": row} for row in batch.rows]
            for origin, name in zip(origins, batch.ids if read["id_field"] else (), strict=False):
                origin["id"] = name
            yield batch.texts, origins
    for warning in context.monitor.warnings:
        note(f"Warning: {warning}")
