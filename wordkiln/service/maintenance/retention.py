"""Deleting what a retention rule does not keep."""

import logging
import math
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import NamedTuple

from sqlalchemy import Connection, delete, exists, func, select

from wordkiln.errors import DiskFull
from wordkiln.runtime.resources import is_full
from wordkiln.service.db.database import Database, JsonAsBytes, Now
from wordkiln.service.db.jobs import remove_job
from wordkiln.service.db.objects import collect_garbage, holder
from wordkiln.service.db.registry import Listing, VersionRecord, previous_targets, read_listing
from wordkiln.service.db.tables import files, holds, jobs, models, notifications, versions
from wordkiln.service.db.versions import remove_version
from wordkiln.service.db.writes import expire_writes
from wordkiln.service.maintenance.compaction import compact_indexes
from wordkiln.storage.footprint import Footprint
from wordkiln.storage.store import Store

log = logging.getLogger(__name__)

_DAY = 86_400


@dataclass(frozen=True)
class Retention:
    """A retention rule. Whatever an alias or an unfinished job needs is always kept."""

    keep: int = 5
    """How many of each model's newest versions to keep.

    Unless it is 0, each alias's previous version is kept too.
    """
    days: float = 0
    """The age in days below which everything is kept."""
    model: str | None = None
    """The only model to prune, or None for all."""
    uploads: bool = False
    """Whether uploaded files are pruned too."""


class Removal(NamedTuple):
    kind: str
    name: str
    bytes: int


class _Expired(NamedTuple):
    removal: Removal
    remove: Callable[[], object]


def prune(database: Database, store: Store, rule: Retention, *, dry_run: bool) -> list[Removal]:
    """Delete in rounds of growing size, so that on a full disk each makes room for the next.

    A round chooses and deletes in one transaction, so nothing can become needed in between.
    """
    with database.reading() as connection:
        if rule.model and not connection.scalar(select(models).where(models.c.name == rule.model)):
            read_listing(connection).versions_of(rule.model)  # A misspelt name is an error.
        if dry_run:
            return [expired.removal for expired in _expired(connection, rule)]
    store.scratch.clear_abandoned()
    if is_full(store.scratch.root):
        database.release_reserve()
    removals = _delete_all(database, store, rule)
    if not rule.keep and compact_indexes(database, store, rule.model):
        removals += _delete_all(database, store, rule)
    try:
        database.erase_deleted_rows()
    except DiskFull:
        log.warning("The disk has no room to rewrite the database. Free some, and prune again.")
    return removals


def _delete_all(database: Database, store: Store, rule: Retention) -> list[Removal]:
    removals: list[Removal] = []
    superseded = expire_writes(database, rule.days * _DAY, rule.model)
    while True:
        collect_garbage(database, store)
        with database.writing() as connection:
            batch = list(islice(_expired(connection, rule), len(removals) + 1))
            for expired in batch:
                expired.remove()
        if not batch:
            break
        removals += [expired.removal for expired in batch]
    expire_writes(database, rule.days * _DAY, rule.model)
    return removals + [Removal("writes", f"{superseded:,} versions", 0)] * bool(superseded)


def _expired(connection: Connection, rule: Retention) -> Iterator[_Expired]:
    """Yield what the rule does not keep. Jobs come last, since deleting one frees no space."""
    before = connection.execute(select(Now())).scalar_one() - rule.days * _DAY
    listing = read_listing(connection)
    expiring = _expired_versions(connection, listing, rule, before)
    footprint = Footprint(version.manifest for version in listing.all_versions())
    for version in expiring:
        removal = Removal("version", version.name, footprint.remove(version.manifest))
        yield _Expired(removal, partial(remove_version, connection, version))
    if rule.uploads:
        unheld = ~exists().where(holds.c.key == files.c.key)
        old = select(files).where(unheld, files.c.created <= before)
        for file in connection.execute(old).all():
            deletion = delete(files).where(files.c.name == file.name)
            removal = Removal("file", file.name, file.bytes)
            yield _Expired(removal, partial(connection.execute, deletion))
    for job_id, size in _expired_jobs(connection, rule, before, {each.key for each in expiring}):
        yield _Expired(Removal("job", job_id, size), partial(remove_job, connection, job_id))


def _expired_versions(
    connection: Connection, listing: Listing, rule: Retention, before: float
) -> list[VersionRecord]:
    old = set(connection.scalars(select(versions.c.key).where(versions.c.created <= before)))
    rollbacks = _rollbacks(connection, listing) if rule.keep else set()
    return [
        version
        for model, known in listing.versions.items()
        if rule.model in (None, model)
        for version in list(known.values())[: -rule.keep or None]
        if version.key in old and not version.aliases and not holder(connection, version.key)
        if (model, version.number) not in rollbacks
    ]


def _rollbacks(connection: Connection, listing: Listing) -> set[tuple[str, int]]:
    """Return each alias's previous version. That of `live` counts even if `live` was removed."""
    found = set()
    for model, targets in previous_targets(connection).items():
        current = listing.aliases.get(model, {})
        for alias, numbers in targets.items():
            others = [number for number in numbers if number != current.get(alias)]
            if others and (alias in current or alias == "live"):
                found.add((model, others[0]))
    return found


def _expired_jobs(
    connection: Connection, rule: Retention, before: float, expiring: Collection[str]
) -> Iterator[tuple[str, int]]:
    """Yield the ids and sizes of expired jobs, whose specs, metrics and messages may quote text.

    A job that succeeded is kept as long as its version. Any other is kept as long as a version of
    its model that is older than it.
    """
    kept = connection.execute(select(*versions.c["key", "model", "number", "created"]))
    numbers, oldest = set(), dict[str, float]()
    for key, model, number, created in kept:
        if key not in expiring:
            numbers.add((model, number))
            oldest[model] = min(created, oldest.get(model, created))
    size = func.length(JsonAsBytes(jobs.c.spec)) + func.length(JsonAsBytes(jobs.c.metrics))
    ended = select(*jobs.c["id", "model", "version", "state", "finished"], size.label("size"))
    ended = ended.where(
        jobs.c.finished <= before,
        jobs.c.lease_expires.is_(None),
        ~exists().where(notifications.c.job_id == jobs.c.id),
    )
    if rule.model:
        ended = ended.where(jobs.c.model == rule.model)
    for job in connection.execute(ended.order_by(jobs.c.position)).all():
        if job.state == "succeeded":
            is_kept = (job.model, job.version) in numbers
        else:
            is_kept = oldest.get(job.model, math.inf) < job.finished
        if not is_kept:
            yield job.id, job.size
