"""Opening a version that has writes, and storing it again with those writes merged in."""

import secrets
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from sqlalchemy import Connection, delete, insert, update

from wordkiln.errors import DamagedVersion, Unavailable
from wordkiln.search.changes import unpack_changes
from wordkiln.search.model import Index
from wordkiln.search.updating import apply_changes
from wordkiln.search.writing.segments import MergePolicy
from wordkiln.service.db.database import Database, Now
from wordkiln.service.db.links import choose_links
from wordkiln.service.db.objects import register
from wordkiln.service.db.registry import VersionRecord, announce_change, read_listing, resolve
from wordkiln.service.db.tables import file_locks, versions
from wordkiln.service.db.writes import Write, writes_before, writes_between
from wordkiln.storage.folder import StoredVersion, write_version
from wordkiln.storage.store import Store

WHILE_WRITING = MergePolicy(most=50_000)
"""A write merges no more than this, which takes some milliseconds. The rest waits for a thread."""

_LOCK_SECONDS = 10


def with_writes(index: Index, chain: Sequence[Write], name: str) -> Index:
    changes = [change for write in chain for change in unpack_changes(write.content, name)]
    return apply_changes(index, changes, WHILE_WRITING, name)[0] if chain else index


def open_index(
    database: Database,
    store: Store,
    record: VersionRecord,
    earlier: tuple[int, Index] | None = None,
) -> Index:
    """Open a version from its folder and its writes.

    `earlier` is an open index with the same folder, and its last write. It saves work if this
    version follows from it.
    """
    after, index = earlier or (record.folder_write, None)
    with database.reading() as connection:
        chain = writes_before(connection, record.model, record.last_write, after)
    if (chain[0].previous if chain else record.last_write) != after:
        if earlier:
            return open_index(database, store, record)
        raise DamagedVersion(
            f"{record.name} is damaged: the database lacks some of its writes. Restore it from a "
            "backup, or build the index again."
        )
    index = index or Index(store.open_verified(record.folder, record.name))
    return with_writes(index, chain, record.name).named(record.name, record.manifest)


def open_record(database: Database, store: Store, record: VersionRecord) -> StoredVersion:
    """Open a version of any kind. A merge may have moved it since its record was read."""
    while not record.is_one_folder:
        try:
            return open_index(database, store, record).version
        except DamagedVersion:
            with database.reading() as connection:
                latest = resolve(connection, record.ref)
            if latest.folder == record.folder:
                raise
            record = latest
    return store.open_verified(record.key, record.name)


def store_merged(
    database: Database,
    store: Store,
    record: VersionRecord,
    merge: Callable[[Path], StoredVersion],
    prepare: Callable[[str], object] = str,
) -> bool:
    """Give a version and its descendants a new folder, which `merge` makes in a scratch one.

    Their numbers and answers stay. `prepare` gets the folder's key before any version has it.
    Return False if another merge of the model is running, or was quicker.
    """
    key = f"versions/{record.model}-{secrets.token_hex(8)}-0"
    with _merge_lock(database, record.model, key) as is_held, store.scratch.folder() as scratch:
        if not is_held:
            return False
        for name in ("work", "version"):
            (scratch / name).mkdir()
        version = merge(scratch / "work")
        manifest = write_version(
            scratch / "version", version.manifest, version.arrays, 1, version.shares
        )
        with database.writing() as connection:
            register(connection, key)
            links = choose_links(connection, key, store.files_to_link(manifest))
        store.put_version(key, scratch / "version", links)
        prepare(key)
        with database.writing() as connection:
            if _renew(connection, key):
                return _move_versions(connection, record, key)
            for written in (key, *links.values()):  # They may have been collected and forgotten.
                register(connection, written)
    return False


def _move_versions(connection: Connection, merged: VersionRecord, folder: str) -> bool:
    moved = [
        version.key
        for version in read_listing(connection, merged.model).all_versions()
        if version.folder == merged.folder
        and writes_between(connection, merged.model, merged.number, version.number) is not None
    ]
    if moved:
        backlog = versions.c.backlog - merged.backlog
        stored = update(versions).values(
            folder=folder, folder_write=merged.last_write, backlog=backlog
        )
        connection.execute(stored.where(versions.c.key.in_(moved)))
        announce_change(connection)
    return bool(moved)


@contextmanager
def _merge_lock(database: Database, model: str, key: str) -> Iterator[bool]:
    """Keep other merges of a model away, and garbage collection from the folder being written."""
    lock, ended = f"merge/{model}", threading.Event()
    with database.writing() as connection:
        connection.execute(delete(file_locks).where(file_locks.c.expires <= Now()))
        if is_free := not connection.execute(
            file_locks.select().where(file_locks.c.id == lock)
        ).first():
            row = {"id": lock, "key": key, "deleting": False, "expires": Now() + _LOCK_SECONDS}
            connection.execute(insert(file_locks).values(**row))
    if not is_free:
        yield False
        return

    def keep() -> None:
        while not ended.wait(_LOCK_SECONDS / 4):
            with suppress(Unavailable), database.writing() as connection:
                _renew(connection, key)

    (keeper := threading.Thread(target=keep, name="merge-lock", daemon=True)).start()
    try:
        yield True
    finally:
        ended.set()
        keeper.join()
        with suppress(Unavailable), database.writing() as connection:
            connection.execute(delete(file_locks).where(file_locks.c.key == key))


def _renew(connection: Connection, key: str) -> bool:
    held = update(file_locks).where(file_locks.c.key == key, file_locks.c.expires > Now())
    return bool(connection.execute(held.values(expires=Now() + _LOCK_SECONDS)).rowcount)
