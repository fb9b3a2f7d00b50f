"""Classifying database errors as permanent or transient."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import exc

from wordkiln.errors import DiskFull, Misconfigured, Outage

_GRANT = (
    "Give the role USAGE and CREATE on its schema and the use of Wordkiln's tables, or run "
    "`wordkiln migrate` as a role that may create them."
)
_FILE = "Check WORDKILN_DATA_DIR or WORDKILN_DATABASE_URL, and that this user may write there."
_REMEDY_BY_CODE = {
    "42501": _GRANT,  # insufficient_privilege
    "3F000": _GRANT,  # invalid_schema_name: no schema to create tables in
    "SQLITE_CANTOPEN": _FILE,
    "SQLITE_READONLY": _FILE,
    "SQLITE_READONLY_DIRECTORY": _FILE,
    "SQLITE_NOTADB": "Correct WORDKILN_DATABASE_URL, or restore a backup.",
    "SQLITE_CORRUPT": "Restore a backup.",
}
# A refused connection has no code, only the words of libpq, PostgreSQL or PgBouncer.
_REFUSED_CONNECTION = re.compile(
    r'authentication failed|no password supplied|(database|role) ".*" does not exist'
    r"|no pg_hba\.conf entry|no such (database|user)|unsupported startup parameter"
    r"|invalid connection option|invalid \w+ value|bad value for|does not support SSL"
    r"|permission denied for database"
)


@contextmanager
def translating_errors() -> Iterator[None]:
    try:
        yield
    except (exc.DBAPIError, exc.TimeoutError) as error:
        original = getattr(error, "orig", error)
        code = getattr(original, "sqlstate", None) or getattr(original, "sqlite_errorname", "")
        cause = str(original).partition("\n")[0]
        if code in ("SQLITE_FULL", "SQLITE_IOERR_SHMSIZE"):
            raise DiskFull from error
        if code == "53100":
            raise DiskFull("PostgreSQL") from error
        remedy = _REMEDY_BY_CODE.get(code)
        if not code and _REFUSED_CONNECTION.search(cause):
            remedy = "Correct WORDKILN_DATABASE_URL."
        if remedy:
            raise Misconfigured(f"The database refused us ({cause}). {remedy}") from error
        if isinstance(error, exc.IntegrityError | exc.DataError | exc.ProgrammingError):
            raise
        raise Outage(f"The database cannot be used ({cause}). Try again shortly.") from error
