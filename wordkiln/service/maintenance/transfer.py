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
from wordkiln.service.db.links import add_links
from wordkiln.service.db.objects import register
from wordkiln.service.db.registry import announce_change
from wordkiln.service.maintenance.site import Site
from wordkiln.storage.store import Links, Store, file_key, shared_key, shared_sha256

Rows = dict[str, list[dict[str, Any]]]

_COPIED = [
    table
    for table in tables.metadata.sorted_tables
    if table not in (tables.changes, tables.objects, tables.object_links, tables.file_locks)
]


def copy_site(source: Site, target: Site) -> dict[str, int]:
    """Copy a snapshot of the source, which may be running. Return the counts of what was copied."""
    with target.database.reading() as connection:
        _require_empty(connection)
    rows = _read_rows(source.database)
    while True:
        try:
            copied = _copy_objects(source.store, target.store, rows)
            break
        except Unavailable:
            # Something may have been deleted since that moment. If so, take a later one.
            later = _read_rows(source.database)
            if _needed(rows) <= _needed(later):
                raise
            rows = later
    with target.database.writing() as connection:
        _require_empty(connection)
        _write_rows(connection, rows, copied)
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
    return {*map(file_key, _uploads(rows)), *(version["folder"] for version in rows["versions"])}


def _copy_objects(source: Store, target: Store, rows: Rows) -> dict[str, Links]:
    """Copy every object that the rows need, and return their keys with each one's links."""
    for sha256, name in _uploads(rows).items():
        if not target.has_file(file_key(sha256)):
            with source.scratch.folder() as download, target.scratch.folder() as scratch:
                verified = source.fetch_verified(sha256, name, download)
                target.put_file(file_key(sha256), shutil.copyfile(verified, scratch / "file"))
    checkpoints = {job["checkpoint"] for job in rows["jobs"] if job["checkpoint"]}
    copied: dict[str, Links] = {key: {} for key in _needed(rows) | checkpoints}
    shared: dict[str, str] = {}
    names = {row["folder"]: f"{row['model']}@{row['number']}" for row in rows["versions"]}
    for key, name in names.items():
        copied[key] = _copy_folder(source, target, key, name, shared)
        shared |= {shared_sha256(link): link for link in copied[key].values()}
    for key in checkpoints:
        with suppress(DamagedVersion):  # Replaced since. The job will start again in the copy.
            copied[key] = _copy_folder(source, target, key, key, shared)
    return copied


def _copy_folder(
    source: Store, target: Store, key: str, name: str, shared: dict[str, str]
) -> Links:
    """Copy a folder, and return its links. `shared` has the target's objects by SHA-256."""
    with suppress(DamagedVersion):
        target.open_verified(key, name, cached=False)
        return target.links(key)
    version = source.open_verified(key, name)
    assert version.folder
    links = {
        file: shared.get(sha256) or shared_key(sha256, key)
        for file, sha256 in target.files_to_link(version.manifest).items()
    }
    with target.scratch.folder() as scratch:
        copy = shutil.copytree(version.folder, scratch / "version", copy_function=shutil.copyfile)
        target.delete(key)
        target.put_version(key, copy, links)
    return links


def _write_rows(connection: Connection, rows: Rows, copied: dict[str, Links]) -> None:
    for job in rows["jobs"]:  # No trainer holds a lease in the copy.
        job.update(lease_expires=None, state=job["state"].replace("running", "queued"))
    for table in _COPIED:
        if rows[table.name]:
            connection.execute(insert(table), rows[table.name])
    ended = select(tables.jobs.c.id).where(tables.jobs.c.finished.is_not(None))
    connection.execute(delete(tables.holds).where(tables.holds.c.job_id.in_(ended)))
    for key, links in copied.items():
        register(connection, key)
        add_links(connection, key, links)
    announce_change(connection)
