"""Which of the store's objects are needed, and removing the rest.

A key is registered before anything is written under it, so whatever a crash leaves is found. Only
registered keys are ever removed, so pointing a new database at an old store destroys nothing.
"""

from collections.abc import Collection

from sqlalchemy import Connection, Insert, Table, delete, exists, select
from sqlalchemy.dialects import postgresql, sqlite

from wordkiln.artifacts.store import Store
from wordkiln.db.database import Database
from wordkiln.db.tables import files, holds, objects, versions

_GARBAGE = select(objects.c.key).where(
    *(~exists().where(table.c.key == objects.c.key) for table in (files, versions, holds))
)


def register(connection: Connection, key: str) -> None:
    connection.execute(_insert_if_absent(connection, objects), {"key": key})


def hold(connection: Connection, job_id: str, keys: Collection[str]) -> None:
    """Keep these objects until the job ends, whatever becomes of their names."""
    rows = [{"job_id": job_id, "key": key} for key in keys]
    connection.execute(_insert_if_absent(connection, holds), rows)


def release(connection: Connection, job_id: str, key: str | None = None) -> None:
    """Drop one of a job's holds, or all of them."""
    statement = delete(holds).where(holds.c.job_id == job_id)
    connection.execute(statement if key is None else statement.where(holds.c.key == key))


def holder(connection: Connection, key: str) -> str | None:
    """The id of a job that needs this object."""
    job_id: str | None = connection.scalar(select(holds.c.job_id).where(holds.c.key == key))
    return job_id


def collect_garbage(database: Database, store: Store) -> None:
    with database.reading() as connection:
        keys = connection.scalars(_GARBAGE).all()
    for key in keys:
        # A folder's key is never used again, so it can be removed without holding up writers.
        # A file's key returns when the same bytes are uploaded, so it goes under the lock.
        is_file = key.startswith("files/")
        if not is_file:
            store.delete(key)
        with database.writing() as connection:
            if connection.scalar(_GARBAGE.where(objects.c.key == key)):
                if is_file:
                    store.delete(key)
                connection.execute(delete(objects).where(objects.c.key == key))


def _insert_if_absent(connection: Connection, table: Table) -> Insert:
    if connection.dialect.name == "sqlite":
        return sqlite.insert(table).on_conflict_do_nothing()
    return postgresql.insert(table).on_conflict_do_nothing()
