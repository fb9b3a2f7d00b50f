"""The command that finds topics in texts that have no labels."""

from typing import Annotated

from typer import Argument, Option

from wordkiln.cli import job_options as options
from wordkiln.cli.jobs.training import run_job
from wordkiln.cli.output import JsonFlag
from wordkiln.cli.server import Url
from wordkiln.errors import InvalidInput


def topics(
    model: options.ModelName,
    files: Annotated[
        list[str] | None, Argument(metavar="FILE", help="Files or folders of texts.")
    ] = None,
    count: Annotated[
        int | None, Option("--topics", help="How many. Default: as the texts tell.")
    ] = None,
    field: options.Field = None,
    sheet: options.Sheet = None,
    encoder: options.Encoder = None,
    base: Annotated[str | None, Option(metavar="REF", help="Add to this version's texts.")] = None,
    rename: Annotated[
        list[str] | None,
        Option(metavar="OLD=NEW", help="Two that get one name merge. --base defaults to NAME."),
    ] = None,
    encoding: options.Encoding = None,
    alias: options.Alias = None,
    no_alias: options.NoAlias = False,
    assignments: options.Assignments = None,
    spec: options.SpecFile = None,
    detach: options.Detach = False,
    as_json: JsonFlag = False,
    url: Url = None,
) -> None:
    """Find the topics of texts that have no labels, and train a classifier on them.

    Example: wordkiln topics tickets tickets.csv
    """
    if wrong := [pair for pair in rename or () if "=" not in pair]:
        raise InvalidInput(f"--rename takes OLD=NEW; it got {wrong[0]!r}.")
    base = base or (model if rename else None)
    if not (files or base):
        raise InvalidInput("There are no texts; name a file or a folder.")
    given = {
        "algorithm": "topics",
        "params.topics": count,
        "params.encoder": encoder,
        "params.rename": dict(pair.split("=", 1) for pair in rename) if rename else None,
        "read.field": options.one_or_many(field),
        "read.sheet": sheet,
        "read.encoding": encoding,
        "base": base,
        **options.publishing(None, False, None, None, False, alias, no_alias),
    }
    run_job(
        model, files or [], options.describe_job(spec, given, assignments), detach, as_json, url
    )
