"""Deleting what a retention rule does not keep."""

from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy import Connection, delete, exists, select

from wordkiln.artifacts.store import Store
from wordkiln.db.database import Database, Now
from wordkiln.db.objects import collect_garbage, holder
from wordkiln.db.registry import VersionRecord, read_listing
from wordkiln.db.tables import files, holds, versions
from wordkiln.db.versions import remove_version

_DAY = 86_400


@dataclass(frozen=True)
class Retention:
    """Whatever an alias or an unfinished job needs is kept besides."""

    keep: int = 5
    """The newest versions of each model."""
    days: float = 0
    """Everything younger than this."""
    model: str | None = None
    """If given, other models are left alone."""
    uploads: bool = False
    """Whether uploaded files are pruned too."""


class Removal(NamedTuple):
    kind: str
    name: str
    bytes: int


def prune(database: Database, store: Store, rule: Retention, *, dry_run: bool) -> list[Removal]:
    """Choosing and deleting are one transaction, so nothing can become needed in between."""
    removals = []
    with database.reading() if dry_run else database.writing() as connection:
        for version in _expired_versions(connection, rule):
            size = sum(file.bytes for file in version.manifest.files.values())
            removals.append(Removal("version", version.name, size))
            if not dry_run:
                remove_version(connection, version)
        if rule.uploads:
            unheld = ~exists().where(holds.c.key == files.c.key)
            expired = unheld & (files.c.created <= Now() - rule.days * _DAY)
            for file in connection.execute(select(files).where(expired)).all():
                removals.append(Removal("file", file.name, file.bytes))
                if not dry_run:
                    connection.execute(delete(files).where(files.c.name == file.name))
    if not dry_run:
        collect_garbage(database, store)
    return removals


def _expired_versions(connection: Connection, rule: Retention) -> list[VersionRecord]:
    listing = read_listing(connection)
    aged = select(versions.c.key).where(versions.c.created <= Now() - rule.days * _DAY)
    old = set(connection.scalars(aged))
    return [
        version
        for model in ([rule.model] if rule.model else listing.versions)
        for version in list(listing.versions_of(model).values())[: -rule.keep or None]
        if version.key in old and not version.aliases and not holder(connection, version.key)
    ]
