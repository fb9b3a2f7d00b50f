"""Reading WORDKILN_DATABASE_URL, in libpq's form or SQLAlchemy's."""

import re
import sqlite3
from contextlib import suppress

from sqlalchemy import URL, exc, make_url

from wordkiln.errors import InvalidInput, Misconfigured
from wordkiln.service.settings import Settings

_OLDEST_SQLITE = (3, 35)  # for RETURNING
_POSTGRESQL_DEFAULTS = {
    "connect_timeout": "3",
    "tcp_user_timeout": "10000",
    "keepalives_idle": "10",
    "keepalives_interval": "5",
}
_SEVERAL_HOSTS = re.compile(r"([\w+]+://(?:[^:/]*(?::[^@]*)?@)?)([^/?@]*,[^/?@]*)((?:[/?].*)?)")
_HOST_AND_PORT = re.compile(r"(?:\[([^]]+)\]|([^:]+))(?::(\d+))?")


def database_url(settings: Settings) -> URL:
    if settings.database_url is None:
        return _sqlite(URL.create("sqlite", database=str(settings.sqlite_file)))
    with suppress(exc.ArgumentError, ValueError):  # Their messages would show the password.
        url = _parse(settings.database_url.strip())
        if url.get_backend_name() in ("postgres", "postgresql"):
            query = {**_POSTGRESQL_DEFAULTS, **url.query}
            return url.set(drivername="postgresql+psycopg", query=query)
        if url.get_backend_name() == "sqlite":
            return _sqlite(url.set(drivername="sqlite"))
    raise malformed_url()


def malformed_url() -> InvalidInput:
    return InvalidInput(
        "WORDKILN_DATABASE_URL must look like postgresql://user:password@host/name "
        "or sqlite:///path."
    )


def _parse(text: str) -> URL:
    """Parse a URL. Several hosts are moved to its query options, where SQLAlchemy expects them."""
    if not (several := _SEVERAL_HOSTS.fullmatch(text)):
        return make_url(text)
    start, addresses, rest = several.groups()
    hosts, ports = [], []
    for address in addresses.split(","):
        if not (found := _HOST_AND_PORT.fullmatch(address)):
            raise malformed_url()
        hosts.append(found[1] or found[2])
        ports.append(found[3] or "5432")
    url = make_url(start + rest)
    options = {"host": ",".join(hosts), "port": ",".join(ports)}
    return url.set(query={"target_session_attrs": "read-write", **url.query, **options})


def _sqlite(url: URL) -> URL:
    if not url.database or ":memory:" in url.database or url.query.get("mode") == "memory":
        raise InvalidInput(
            "WORDKILN_DATABASE_URL names a database in memory, which the API and the trainer "
            "cannot share. Give a file, as in sqlite:///path, or unset it."
        )
    if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
        raise Misconfigured(
            f"This Python has SQLite {sqlite3.sqlite_version}, and Wordkiln needs 3.35 or newer. "
            "Use a Python with a newer one, or set WORDKILN_DATABASE_URL to PostgreSQL."
        )
    return url
