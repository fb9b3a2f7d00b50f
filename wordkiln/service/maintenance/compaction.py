"""Storing indexes again without what is left of their deleted documents."""

import time
from pathlib import Path

from wordkiln.core.context import JobContext
from wordkiln.service.db.database import Database
from wordkiln.service.db.registry import Registry, VersionRecord
from wordkiln.storage.folder import StoredVersion
from wordkiln.storage.store import Store

_WAIT_SECONDS = 0.5


def compact_indexes(database: Database, store: Store, model: str | None) -> bool:
    """Merge each index version that has been changed into one segment. Return whether any was."""
    keys = [version.key for version in _changed(database, model)]
    for key in keys:
        # A server's own merge may be running. The version's record is read again after that.
        while version := next((v for v in _changed(database, model) if v.key == key), None):
            if _compact(database, store, version):
                break
            time.sleep(_WAIT_SECONDS)
        else:  # A write has superseded it, and its successor has the same deleted documents.
            return compact_indexes(database, store, model) or True
    return bool(keys)


def _changed(database: Database, model: str | None) -> list[VersionRecord]:
    return [
        version
        for version in Registry(database).listing().all_versions()
        if model in (None, version.model) and version.manifest.kind == "index"
        if version.manifest.parent or "writes" in version.manifest.metrics
    ]


def _compact(database: Database, store: Store, record: VersionRecord) -> bool:
    from wordkiln.search.train.build import compact  # These need Numba.
    from wordkiln.service.live import open_record, store_merged

    def merge(scratch: Path) -> StoredVersion:
        return compact(open_record(database, store, record), JobContext({}, scratch))

    return store_merged(database, store, record, merge)
