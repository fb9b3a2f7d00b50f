"""Locks that keep an upload and a deletion of one key apart, with no transaction held open.

An upload's key is its hash, so a key that is being deleted can be wanted again. Any number of
uploads may lock a key together, and a deletion locks it alone. A lock expires, in case its process
was killed. Each function needs an exclusive transaction.
"""

import secrets

from sqlalchemy import Connection, delete, insert, select

from wordkiln.service.db.database import Now
from wordkiln.service.db.tables import file_locks

LOCK_SECONDS = 60
"""A lock's lifetime, which exceeds a deletion with its retries. A longer upload locks again."""


def try_lock(connection: Connection, key: str, *, deleting: bool) -> str | None:
    """Return a new lock's id, or None if a conflicting lock exists."""
    connection.execute(delete(file_locks).where(file_locks.c.expires <= Now()))
    others = connection.scalars(select(file_locks.c.deleting).where(file_locks.c.key == key)).all()
    if others and (deleting or any(others)):
        return None
    lock = secrets.token_hex(8)
    row = insert(file_locks).values(id=lock, key=key, deleting=deleting)
    connection.execute(row.values(expires=Now() + LOCK_SECONDS))
    return lock


def unlock(connection: Connection, lock: str) -> bool:
    """Release a lock, and return whether it was still held.

    An expired lock counts as held until `try_lock` removes it.
    """
    return bool(connection.execute(delete(file_locks).where(file_locks.c.id == lock)).rowcount)
