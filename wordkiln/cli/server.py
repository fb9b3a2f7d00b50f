"""Which server a command talks to."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from wordkiln.cli.service.commands import read_settings
from wordkiln.errors import Unauthorized

if TYPE_CHECKING:
    from wordkiln.client import Client

Url = Annotated[
    str | None, Option(help="The server. Default: WORDKILN_URL, or http://127.0.0.1:8000.")
]
RefArgument = Annotated[
    str, Argument(metavar="MODEL", help="A version: wiki (its live one), wiki@3 or wiki@staging.")
]


@contextmanager
def connect(url: str | None) -> Iterator["Client"]:
    from wordkiln.client import Client

    settings = read_settings()
    try:
        with Client(url or settings.url) as client:
            yield client
    except Unauthorized as error:
        raise Unauthorized(
            f"The server at {client.url} wants a key that this command does not have. Run it in "
            "the folder where the server runs, or set WORDKILN_DATA_DIR or WORDKILN_ADMIN_KEY. "
            f"The server says: {error.message}"
        ) from error
