"""Copying a whole service into an empty one. A backup, a restore and a move are all this.

The bytes go first and the rows last, in one transaction. So a copy that breaks off leaves the
target empty, and running it again skips the bytes that had arrived.
"""

import shutil
from contextlib import suppress
from typing import Any

from sqlalchemy import Connection, delete, insert, select

from wordkiln.errors import Conflict, DamagedVersion, Unavailable
from wordkiln.service.db import tables
from wordkiln.service.db.database import Database
from wordkiln.service.db.objects import register
from wordkiln.service.db.registry import announce_change
from wordkiln.service.maintenance.site import Site
from wordkiln.storage.store import Store, file_key

Rows = dict[str, list[dict[str, Any]]]

_COPIED = [
    table
    for table in tables.metadata.sorted_tables
    if table not in (tables.changes, tables.objects, tables.file_locks)
]


def copy_site(source: Site, target: Site) -> dict[str, int]:
    """Copy a snapshot of the source, which may be running. Return the counts of what was copied."""
    with target.database.reading() as connection:
        _require_empty(connection)
    rows = _read_rows(source.database)
    while True:
        try:
            keys = _copy_objects(source.store, target.store, rows)
            break
        except Unavailable:
            # Something may have been deleted since that moment. If so, take a later one.
            later = _read_rows(source.database)
            if _needed(rows) <= _needed(later):
                raise
            rows = later
    with target.database.writing() as connection:
        _require_empty(connection)
        _write_rows(connection, rows, keys)
    return {name: len(rows[name]) for name in ("versions", "files", "jobs")}


def _require_empty(connection: Connection) -> None:
    if any(connection.execute(select(table).limit(1)).first() for table in _COPIED):
        raise Conflict("The target already has files, jobs or models. Copy into an empty one.")


def _read_rows(database: Database) -> Rows:
    with database.reading() as connection:
        return {
            table.name: [
                # Left to the target, so that its sequence goes on from the last row.
                {column: value for column, value in row.items() if column != "position"}
                for row in connection.execute(select(table).order_by(*table.primary_key)).mappings()
            ]
            for table in _COPIED
        }


def _uploads(rows: Rows) -> dict[str, str]:
    """Return a name for each upload's hash, including uploads that only an unfinished job pins."""
    pinned = [job["pins"]["files"] for job in rows["jobs"] if job["finished"] is None]
    names = {sha256: name for pins in pinned for name, sha256 in pins.items()}
    return names | {file["sha256"]: file["name"] for file in rows["files"]}


def _needed(rows: Rows) -> set[str]:
    return {*map(file_key, _uploads(rows)), *(version["key"] for version in rows["versions"])}


def _copy_objects(source: Store, target: Store, rows: Rows) -> set[str]:
    for sha256, name in _uploads(rows).items():
        if not target.has_file(file_key(sha256)):
            with source.scratch.folder() as download, target.scratch.folder() as scratch:
                verified = source.fetch_verified(sha256, name, download)
                target.put_file(file_key(sha256), shutil.copyfile(verified, scratch / "file"))
    for version in rows["versions"]:
        _copy_folder(source, target, version["key"], f"{version['model']}@{version['number']}")
    checkpoints = {job["checkpoint"] for job in rows["jobs"] if job["checkpoint"]}
    for key in checkpoints:
        with suppress(DamagedVersion):  # Replaced since. The job will start again in the copy.
            _copy_folder(source, target, key, key)
    return _needed(rows) | checkpoints


def _copy_folder(source: Store, target: Store, key: str, name: str) -> None:
    with suppress(DamagedVersion):
        target.open_verified(key, name, cached=False)
        return
    verified = source.open_verified(key, name).folder
    assert verified
    with target.scratch.folder() as scratch:
        copy = shutil.copytree(verified, scratch / "version", copy_function=shutil.copyfile)
        target.delete(key)
        target.put_version(key, copy)


def _write_rows(connection: Connection, rows: Rows, keys: set[str]) -> None:
    for job in rows["jobs"]:  # No trainer holds a lease in the copy.
        job.update(lease_expires=None, state=job["state"].replace("running", "queued"))
    for table in _COPIED:
        if rows[table.name]:
            connection.execute(insert(table), rows[table.name])
    ended = select(tables.jobs.c.id).where(tables.jobs.c.finished.is_not(None))
    connection.execute(delete(tables.holds).where(tables.holds.c.job_id.in_(ended)))
    for key in keys:
        register(connection, key)
    announce_change(connection)
