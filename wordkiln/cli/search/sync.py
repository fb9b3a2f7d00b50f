"""The command that keeps an index equal to a folder."""

import time
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from wordkiln.cli import job_options as options
from wordkiln.cli.output import JsonFlag, note, print_json, say
from wordkiln.cli.server import Url, connect
from wordkiln.errors import WordkilnError

if TYPE_CHECKING:
    from wordkiln.client import Client
    from wordkiln.client.sync import Folder

_POLL_SECONDS = 0.5


def sync(
    model: options.ModelName,
    folder: Annotated[Path, Argument(metavar="FOLDER", help="A folder of documents.")],
    watch: Annotated[bool, Option("--watch", help="Keep doing so until Ctrl-C.")] = False,
    alias: Annotated[str, Option(help="The alias whose version is changed.")] = "live",
    as_json: JsonFlag = False,
    url: Url = None,
) -> None:
    """Make an index match a folder: add, replace and remove the documents that differ.

    Example: wordkiln sync help articles/
    """
    with connect(url) as client:
        files = client._folder(folder)
        files.scan()
        _report(client, model, files, alias, as_json)
        problem = None
        while watch:
            started = time.monotonic()
            try:
                if files.scan() or problem:
                    _report(client, model, files, alias, as_json)
                problem = None
            except (
                WordkilnError,
                OSError,
            ) as error:  # A file may be half saved, or the server away.
                if problem != (problem := str(error)):
                    note(f"Not synced: {problem}")
            # A large folder is scanned for at most a fifth of the time.
            time.sleep(max(_POLL_SECONDS, min(4 * (time.monotonic() - started), 30)))


def _report(client: "Client", model: str, folder: "Folder", alias: str, as_json: bool) -> None:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        done: dict[str, Any] = client._sync(model, folder, alias)
    for warning in caught:
        note(f"Warning: {warning.message}")
    if as_json:
        print_json(done)
    else:
        counts = ", ".join(f"{done[name]:,} {name}" for name in ("added", "replaced", "removed"))
        say(f"{model}@{done['version']}: {counts}.")
