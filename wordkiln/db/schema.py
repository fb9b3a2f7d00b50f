"""Bringing a database to the schema that this release needs."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import Connection, inspect, text

from wordkiln.db.database import Database, naming_outages
from wordkiln.errors import Unavailable

REVISION = "0002"
"""The newest migration. Knowing it spares a current database the cost of importing Alembic."""


def migrate(database: Database) -> bool:
    """Apply the migrations that are missing, and say if there were any.

    Any number of processes may call this at once: all of it is one exclusive transaction.
    """
    with database.reading() as connection:
        if _is_current(connection):
            return False

    from alembic import command
    from alembic.config import Config

    with _write_ahead_log(database), database.writing() as connection:
        if _is_current(connection):
            return False
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", str(migrations_folder()).replace("%", "%%"))
        command.upgrade(config, "head")
    return True


def migrations_folder() -> Path:
    """A wheel has the migrations beside this file; a checkout has them at its top."""
    packaged = Path(__file__).with_name("migrations")
    return packaged if packaged.is_dir() else Path(__file__).parents[2] / "migrations"


def _is_current(connection: Connection) -> bool:
    if not inspect(connection).has_table("alembic_version"):
        return False
    found = connection.scalar(text("SELECT version_num FROM alembic_version")) or ""
    if found > REVISION:
        raise Unavailable(
            f"The database has schema {found}, and this Wordkiln knows up to schema {REVISION}. "
            "Upgrade Wordkiln.",
            code="newer_format",
        )
    return found == REVISION


@contextmanager
def _write_ahead_log(database: Database) -> Iterator[None]:
    """Put SQLite in WAL mode for good, so that readers never wait for the writer."""
    if not database.is_sqlite:
        yield
        return
    # SQLite does not wait for its own locks while it changes mode, so processes take turns.
    with Path(f"{database.engine.url.database}.lock").open("w") as turn:
        fcntl.flock(turn, fcntl.LOCK_EX)
        with naming_outages(), database.engine.connect() as connection:
            connection.exec_driver_sql("PRAGMA journal_mode=WAL")
        yield
