"""Bringing a database to the schema that this release needs."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import Connection, inspect, text

from wordkiln.errors import Misconfigured, Unavailable
from wordkiln.runtime.locks import locked
from wordkiln.service.db.database import Database
from wordkiln.service.db.errors import translating_errors
from wordkiln.service.db.tables import alias_moves, metadata

REVISION = "0006"
"""The newest migration. Knowing it spares a current database the cost of importing Alembic."""

VERSION_TABLE = "wordkiln_version"
"""The revision table. Another application in the database may use Alembic's default name."""

_VERSION_TABLE_OF_0_1 = "alembic_version"


def migrate(database: Database) -> bool:
    """Apply the missing migrations, and return whether there were any.

    Any number of processes may call this at once: all of it is one exclusive transaction.
    """
    with database.reading() as connection:
        if stored_revision(connection) == REVISION:
            return False

    from alembic import command
    from alembic.config import Config

    with _write_ahead_log(database), database.writing() as connection:
        if (found := stored_revision(connection)) == REVISION:
            return False
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", str(migrations_folder()).replace("%", "%%"))
        if found and not inspect(connection).has_table(VERSION_TABLE):
            command.stamp(config, found)
            connection.execute(text(f"DROP TABLE {_VERSION_TABLE_OF_0_1}"))
        command.upgrade(config, "head")
    return True


def stored_revision(connection: Connection) -> str | None:
    """Return the schema's revision, or None if it has no tables. Raise if it cannot be migrated."""
    inspector = inspect(connection)
    if inspector.has_table(VERSION_TABLE):
        table = VERSION_TABLE
    elif inspector.has_table(_VERSION_TABLE_OF_0_1) and inspector.has_table(alias_moves.name):
        table = _VERSION_TABLE_OF_0_1
    else:
        _require_free_names(inspector.get_table_names(inspector.default_schema_name))
        return None
    found: str = connection.scalar(text(f"SELECT version_num FROM {table}")) or ""
    if found > REVISION:
        raise Unavailable(
            f"The database has schema {found}, and this Wordkiln knows up to schema {REVISION}. "
            "Upgrade Wordkiln.",
            code="newer_format",
        )
    return found


def migrations_folder() -> Path:
    """Return the migrations folder: beside this file in a wheel, or at the top of a checkout."""
    packaged = Path(__file__).with_name("migrations")
    return packaged if packaged.is_dir() else Path(__file__).parents[3] / "migrations"


def _require_free_names(existing: list[str]) -> None:
    if taken := sorted(set(existing) & set(metadata.tables)):
        raise Misconfigured(
            f"Another application in this database has tables with our names: {', '.join(taken)}. "
            "Give Wordkiln a database of its own, or a role whose search_path is another schema."
        )


@contextmanager
def _write_ahead_log(database: Database) -> Iterator[None]:
    """Put SQLite in WAL mode for good, so that readers never wait for the writer."""
    if not database.is_sqlite:
        yield
        return
    # SQLite does not wait for its own locks while it changes mode, so processes take turns.
    (lock := Path(f"{database.engine.url.database}.lock")).touch()
    with locked(lock):
        with translating_errors(), database.engine.connect() as connection:
            connection.exec_driver_sql("PRAGMA journal_mode=WAL")
        yield
