"""Uploaded files. The store keeps the content under its hash; a name is only a label on it."""

import time
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from pydantic import BaseModel
from sqlalchemy import Connection, delete, insert, select

from wordkiln.errors import InvalidInput, NotFound, Outage
from wordkiln.service.db.database import Database, Now
from wordkiln.service.db.file_locks import LOCK_SECONDS, try_lock, unlock
from wordkiln.service.db.objects import register
from wordkiln.service.db.tables import files
from wordkiln.storage.manifest import FileDigest
from wordkiln.storage.store import Store, file_key

_NAMES_PER_QUERY = 5000


class FileRecord(BaseModel):
    name: str
    sha256: str
    bytes: int
    created: datetime


class Files:
    def __init__(self, database: Database, store: Store) -> None:
        self._database = database
        self._store = store

    def add(self, name: str, path: Path, digest: FileDigest) -> FileRecord:
        """Store a file from a scratch folder, and move the name to it."""
        key = file_key(digest.sha256)
        stored = False
        while True:
            lock = self._lock(key)
            try:
                # After a lock has expired, the bytes may have been collected as garbage.
                if not (stored and self._store.has_file(key)):
                    self._store.put_file(key, path)
                stored = True
            except Exception:
                with self._database.writing() as connection:
                    unlock(connection, lock)
                raise
            with self._database.writing() as connection:
                if unlock(connection, lock):
                    return _set_name(connection, name, key, digest)

    def all(self) -> list[FileRecord]:
        with self._database.reading() as connection:
            rows = connection.execute(select(files)).all()
        records = [FileRecord.model_validate(row, from_attributes=True) for row in rows]
        return sorted(records, key=lambda record: record.name)

    def fetch(self, name: str, scratch: Path) -> Path:
        with self._database.reading() as connection:
            sha256 = hashes_of(connection, [name], "files")[name]
        return self._store.fetch_file(file_key(sha256), scratch)

    def delete(self, name: str) -> None:
        """Remove the name. Jobs that were queued with it keep its content."""
        with self._database.writing() as connection:
            if not connection.execute(delete(files).where(files.c.name == name)).rowcount:
                raise NotFound(f"There is no file named {name!r}. GET /v1/admin/files lists them.")

    def _lock(self, key: str) -> str:
        """Register the key and keep it from being collected, once any deletion of it has ended."""
        deadline = time.monotonic() + LOCK_SECONDS + 1
        while time.monotonic() < deadline:
            with self._database.writing() as connection:
                if lock := try_lock(connection, key, deleting=False):
                    register(connection, key)
                    return lock
            time.sleep(0.1)
        raise Outage("The store is still deleting an earlier copy of this file. Try again shortly.")


def _set_name(connection: Connection, name: str, key: str, digest: FileDigest) -> FileRecord:
    connection.execute(delete(files).where(files.c.name == name))
    row = insert(files).values(name=name, key=key, created=Now(), **digest.model_dump())
    added = connection.execute(row.returning(files)).one()
    return FileRecord.model_validate(added, from_attributes=True)


def hashes_of(connection: Connection, names: Sequence[str], param: str) -> dict[str, str]:
    """Return the SHA-256 that each file name currently refers to."""
    found: dict[str, str] = {}
    for start in range(0, len(names), _NAMES_PER_QUERY):
        among = files.c.name.in_(names[start : start + _NAMES_PER_QUERY])
        rows = connection.execute(select(files.c.name, files.c.sha256).where(among))
        found.update((row.name, row.sha256) for row in rows)
    for name in names:
        if name not in found:
            raise InvalidInput(
                f"No file named {name!r} has been uploaded. Send it first, with "
                "PUT /v1/admin/files/{name}.",
                param=param,
                code="file_not_found",
            )
    return found
