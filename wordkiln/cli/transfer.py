"""The commands that push a version to a server and pull one from it."""

from typing import Annotated

from typer import Argument

from wordkiln.cli import job_options as options
from wordkiln.cli.jobs.commands import report_job
from wordkiln.cli.output import JsonFlag, note, print_json
from wordkiln.cli.server import RefArgument, Url, connect


def push(
    model: options.ModelName,
    folder: Annotated[str, Argument(metavar="FOLDER", help="What `save` or `pull` wrote.")],
    new_space: options.NewSpace = False,
    analogies: options.Analogies = None,
    pairs: options.Pairs = None,
    gate: options.Gate = False,
    alias: options.Alias = None,
    no_alias: options.NoAlias = False,
    assignments: options.Assignments = None,
    detach: options.Detach = False,
    as_json: JsonFlag = False,
    url: Url = None,
) -> None:
    """Publish a saved model as a new version. The server checks it first.

    Example: wordkiln push wiki wiki-vectors
    """
    from wordkiln.cli.jobs.progress import follow

    given = options.publishing(None, new_space, analogies, pairs, gate, alias, no_alias)
    fields = options.describe_job(None, given, assignments)
    with connect(url) as client:
        job = follow(
            client,
            lambda bars: client.push(
                model, folder, wait=False, on_upload=bars.show_upload, **fields
            ),
            detach=detach,
        )
        report_job(job, as_json)


def pull(
    ref: RefArgument,
    folder: Annotated[str, Argument(metavar="FOLDER", help="A new folder, or a saved model's.")],
    as_json: JsonFlag = False,
    url: Url = None,
) -> None:
    """Save a version as a folder, for wordkiln.load().

    Example: wordkiln pull wiki@3 wiki-vectors
    """
    with connect(url) as client:
        model = client.model(ref).pin()
        path = model.save(folder)
    if as_json:
        print_json({"ref": model.ref, "path": str(path)})
    else:
        note(f"Saved {model.ref} in {path}.")
