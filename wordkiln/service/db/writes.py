"""The log of writes to indexes, and the versions that those writes make.

A write is a row of `writes`, under the number of the version that it made. That version is stored
as its parent's folder, and the writes after the folder's last. So a write is one small transaction,
and never calls the store. Each function that changes rows needs an exclusive transaction.
"""

from collections.abc import Iterator
from typing import NamedTuple

from sqlalchemy import (
    Connection,
    Integer,
    Text,
    bindparam,
    delete,
    exists,
    func,
    insert,
    select,
    update,
)

from wordkiln.service.db.database import Database, Now
from wordkiln.service.db.registry import WRITTEN, VersionRecord, announce_change
from wordkiln.service.db.tables import aliases, holds, jobs, versions, writes
from wordkiln.service.db.versions import next_number
from wordkiln.storage.manifest import Manifest

_LEAST_COST = 4096


class Write(NamedTuple):
    number: int
    base: int
    """The version that it changed."""
    previous: int
    """That version's last write, or 0."""
    created: float
    content: bytes


class Head(NamedTuple):
    """Where an alias's version is stored."""

    number: int
    folder: str
    folder_write: int
    last_write: int
    backlog: int


# These run for every write, and building a statement takes longer than running it.
_MODEL, _NUMBER = bindparam("of", type_=Text), bindparam("at", type_=Integer)
_ALIAS = (aliases.c.model == _MODEL) & (aliases.c.name == bindparam("alias"))
_HEAD = select(*versions.c[Head._fields]).join(aliases).where(_ALIAS)
_MOVE = update(aliases).where(_ALIAS).values(version=_NUMBER)
_SUPERSEDE = update(versions).values(superseded=Now()).where(
    versions.c.model == _MODEL,
    versions.c.number == _NUMBER,
    versions.c.key.startswith(WRITTEN),
    ~exists().where(aliases.c.model == _MODEL, aliases.c.version == _NUMBER),
)  # fmt: skip
_ADD_WRITE, _ADD_VERSION = (insert(table).values(created=Now()) for table in (writes, versions))


def read_head(connection: Connection, model: str, alias: str) -> Head | None:
    row = connection.execute(_HEAD, {"of": model, "alias": alias}).first()
    return Head(*row) if row else None


def backlog_of(content: bytes, requests: int = 1) -> int:
    """Return the work of merging a write, in bytes of the log."""
    return max(len(content), _LEAST_COST * requests)


def add_write(
    connection: Connection,
    ref: tuple[str, str],
    head: Head,
    content: bytes,
    backlog: int,
    manifest: Manifest,
) -> tuple[VersionRecord, int]:
    """Add the version after `head`, and move the alias. Return it, and the new generation."""
    model, alias = ref
    number = next_number(connection, model)
    key, own = f"{WRITTEN}{model}-{number}", {"model": model, "number": number}
    logged = {"base": head.number, "previous": head.last_write, "content": content}
    connection.execute(_ADD_WRITE, own | logged)
    stored = head._replace(number=number, last_write=number, backlog=head.backlog + backlog)
    described = {"key": key, "job_id": key, "manifest": manifest.model_dump(mode="json")}
    connection.execute(_ADD_VERSION, own | described | stored._asdict())
    connection.execute(_MOVE, {"of": model, "alias": alias, "at": number})
    connection.execute(_SUPERSEDE, {"of": model, "at": head.number})
    record = VersionRecord(model, number, key, manifest, key, *stored[1:], aliases=[alias])
    return record, announce_change(connection)


def writes_before(
    connection: Connection, model: str, last: int, after: int = 0, since: float = 0
) -> list[Write]:
    """Return the writes that led to `last`, in order, as far back as a number or a time."""
    own = (writes.c.model == model) & writes.c.number.between(after + 1, last)
    rows = connection.execute(
        select(*writes.c[Write._fields]).where(own, writes.c.created >= since)
    )
    found, chain = {row.number: Write(*row) for row in rows}, []
    while write := found.get(last):
        chain.append(write)
        last = write.previous
    return chain[::-1]


def writes_between(connection: Connection, model: str, first: int, last: int) -> list[Write] | None:
    """Return the writes that made version `last` from version `first`, if only writes did."""
    chain = writes_before(connection, model, last, first) if last != first else []
    numbers = [first, *(write.number for write in chain)]
    return chain if [*(write.base for write in chain), last] == numbers else None


def expire_writes(database: Database, seconds: float, model: str | None = None) -> int:
    """Delete the versions that writes made and then replaced so long ago. Return their count."""
    expired = (versions.c.superseded <= Now() - seconds) & ~exists().where(
        holds.c.key == versions.c.key
    )
    if model:
        expired &= versions.c.model == model
    with database.reading() as connection:  # An idle server takes no write lock.
        if not (connection.scalar(select(exists().where(expired))) or any(_unused(connection))):
            return 0
    with database.writing() as connection:
        count = connection.execute(delete(versions).where(expired)).rowcount
        for name, first, last in [*_unused(connection)]:
            own = (writes.c.model == name) & writes.c.number.between(first, last)
            connection.execute(delete(writes).where(own))
    return count


def _unused(connection: Connection) -> Iterator[tuple[str, int, int]]:
    """Yield the ranges of a model's writes that no version has, and no unfinished job will take."""
    for model in connection.scalars(select(writes.c.model).distinct()).all():
        own, number = writes.c.model == model, writes.c.number
        queued = select(func.min(jobs.c.created)).where(
            jobs.c.model == model, jobs.c.finished.is_(None)
        )
        if (since := connection.scalar(queued)) is not None:
            own &= writes.c.created < since
        used = select(versions.c.folder_write, func.max(versions.c.last_write))
        used = used.where(versions.c.model == model).group_by(versions.c.folder_write)
        first = 1
        for after, last in [*sorted(map(tuple, connection.execute(used))), (2**31 - 2, 0)]:
            unused = select(func.max(number)).where(own, number.between(first, after))
            if end := first <= after and connection.scalar(unused):
                yield model, first, end
            first = max(first, last + 1)
