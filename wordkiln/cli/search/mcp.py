"""The command that serves search to agents."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument

from wordkiln.cli.server import Url, connect
from wordkiln.errors import InvalidInput


def mcp(
    models: Annotated[
        list[str] | None,
        Argument(metavar="MODEL", help="Refs or saved folders. Default: the server's indexes."),
    ] = None,
    url: Url = None,
) -> None:
    """Serve search to an agent over the Model Context Protocol, on standard input and output.

    Example: wordkiln mcp help
    """
    from wordkiln.core.refs import is_ref
    from wordkiln.mcp import search_server
    from wordkiln.model import load
    from wordkiln.storage.folder import MANIFEST

    with connect(url) as client:
        names = models or [each["id"] for each in client.models() if each["kind"] == "index"]
        indexes: dict[str, Any] = {}
        for given in names:
            is_saved = bool(models) and (not is_ref(given) or Path(given, MANIFEST).is_file())
            name = Path(given).resolve().name if is_saved else given
            if name in indexes:
                raise InvalidInput(f"Two of the indexes are named {name}; leave one out.")
            indexes[name] = load(given) if is_saved else client.model(given)
        search_server(indexes).run()
