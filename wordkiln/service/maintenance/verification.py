"""Checking every stored byte against the checksum in the database."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from wordkiln.errors import (
    DamagedVersion,
    DiskFull,
    Misconfigured,
    Outage,
    OutOfResources,
    Unavailable,
)
from wordkiln.service.db.database import Database
from wordkiln.service.db.files import FileRecord, Files
from wordkiln.service.db.registry import Registry, VersionRecord
from wordkiln.storage.store import Store, file_key


class Finding(NamedTuple):
    kind: str
    name: str
    key: str
    problem: str | None


def verify_all(database: Database, store: Store, model: str | None = None) -> Iterator[Finding]:
    """Verify every version and upload, or only one model's versions, and yield the results."""
    listing = Registry(database).listing()
    versions = listing.versions_of(model).values() if model else listing.all_versions()
    for version in versions:
        problem = _problem(partial(_check_version, database, store, version))
        yield Finding("version", version.name, version.folder, problem)
    for file in [] if model else Files(database, store).all():
        problem = _problem(partial(_check_file, store, file))
        yield Finding("file", file.name, file_key(file.sha256), problem)


def _check_version(database: Database, store: Store, record: VersionRecord) -> None:
    version = store.open_verified(record.folder, record.name, cached=False)
    if not record.is_one_folder:
        from wordkiln.service.live import open_record  # It needs Numba.

        open_record(database, store, record)
    elif version.manifest != record.manifest:
        raise DamagedVersion(
            f"{record.name} is damaged: its manifest has changed since it was published. "
            "Restore it from a backup, or retrain."
        )


def _check_file(store: Store, file: FileRecord) -> None:
    with store.scratch.folder() as scratch:
        store.fetch_verified(file.sha256, file.name, scratch)


def _problem(check: Callable[[], None]) -> str | None:
    try:
        check()
    except (Outage, Misconfigured, DiskFull, OutOfResources):
        raise  # These say nothing about the object.
    except Unavailable as error:
        return error.message
    return None
