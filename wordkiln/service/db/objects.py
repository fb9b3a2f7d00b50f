"""Garbage collection of the store's objects.

A key is registered before anything is written under it, so whatever a crash leaves is found. Only
registered keys are ever removed, so pointing a new database at an old store destroys nothing.
"""

from collections.abc import Collection

from sqlalchemy import Connection, Insert, Table, delete, exists, select
from sqlalchemy.dialects import postgresql, sqlite

from wordkiln.errors import Outage
from wordkiln.service.db.database import Database, Now
from wordkiln.service.db.file_locks import try_lock, unlock
from wordkiln.service.db.tables import file_locks, files, holds, object_links, objects, versions
from wordkiln.storage.store import SHARED, Store

_GARBAGE = select(objects.c.key).where(
    *(
        ~exists().where(column == objects.c.key)
        for column in (files.c.key, versions.c.folder, holds.c.key, object_links.c.key)
    )
)


def register(connection: Connection, key: str) -> None:
    connection.execute(insert_if_absent(connection, objects), {"key": key})


def hold(connection: Connection, job_id: str, keys: Collection[str]) -> None:
    """Keep these objects until the job ends, whatever becomes of their names."""
    if rows := [{"job_id": job_id, "key": key} for key in keys]:
        connection.execute(insert_if_absent(connection, holds), rows)


def release(connection: Connection, job_id: str, key: str | None = None) -> None:
    """Release a job's hold on `key`, or all of its holds."""
    statement = delete(holds).where(holds.c.job_id == job_id)
    connection.execute(statement if key is None else statement.where(holds.c.key == key))


def holder(connection: Connection, key: str) -> str | None:
    """Return the id of a job that holds this object, or None."""
    job_id: str | None = connection.scalar(select(holds.c.job_id).where(holds.c.key == key))
    return job_id


def collect_garbage(database: Database, store: Store) -> None:
    # Forgetting a folder can leave its shared objects as garbage for the next round.
    while keys := _unlocked_garbage(database):
        for key in keys:
            if key.startswith("files/"):
                _delete_file(database, store, key)
            else:
                store.delete(key)  # Only an upload's key is ever used again, and needs a lock.
                with database.writing() as connection:
                    _forget(connection, key)
    drop_stale_copies(database, store)


def drop_stale_copies(database: Database, store: Store) -> None:
    """Remove this machine's copies of the folders that another machine has deleted."""

    def existing() -> Collection[str]:
        with database.reading() as connection:
            is_folder = ~(objects.c.key.startswith("files/") | objects.c.key.startswith(SHARED))
            return connection.scalars(select(objects.c.key).where(is_folder)).all()

    store.drop_stale_copies(existing)


def _unlocked_garbage(database: Database) -> Collection[str]:
    with database.reading() as connection:
        locked = exists().where(file_locks.c.key == objects.c.key, file_locks.c.expires > Now())
        return connection.scalars(_GARBAGE.where(~locked)).all()


def _delete_file(database: Database, store: Store, key: str) -> None:
    with database.writing() as connection:
        is_garbage = connection.scalar(_GARBAGE.where(objects.c.key == key))
        if not (lock := is_garbage and try_lock(connection, key, deleting=True)):
            return
    try:
        store.delete(key)
    except Outage:
        raise  # The request may still arrive, so the lock stays until it expires.
    except Exception:
        with database.writing() as connection:
            unlock(connection, lock)
        raise
    with database.writing() as connection:
        if unlock(connection, lock):
            _forget(connection, key)


def _forget(connection: Connection, key: str) -> None:
    if connection.scalar(_GARBAGE.where(objects.c.key == key)):
        connection.execute(delete(objects).where(objects.c.key == key))


def insert_if_absent(connection: Connection, table: Table) -> Insert:
    if connection.dialect.name == "sqlite":
        return sqlite.insert(table).on_conflict_do_nothing()
    return postgresql.insert(table).on_conflict_do_nothing()
