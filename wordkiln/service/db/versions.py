"""Adding versions to the registry, and removing them, which leaves their files as garbage.

The functions that take a connection need an exclusive transaction.
"""

from typing import Any

from sqlalchemy import Connection, bindparam, delete, insert, update

from wordkiln.core.refs import Ref
from wordkiln.errors import Conflict
from wordkiln.service.db.aliases import move_alias
from wordkiln.service.db.database import Database, Now
from wordkiln.service.db.objects import holder, register
from wordkiln.service.db.registry import (
    EVERY,
    VersionRecord,
    announce_change,
    read_listing,
    resolve,
)
from wordkiln.service.db.tables import evaluations, models, versions, writes
from wordkiln.storage.manifest import Manifest

_COUNTED = (
    update(models)
    .where(models.c.name == bindparam("of"))
    .values(last_version=models.c.last_version + 1)
    .returning(models.c.last_version)
)


class Versions:
    def __init__(self, database: Database) -> None:
        self._database = database

    def delete(self, model: str, number: int) -> None:
        with self._database.writing() as connection:
            version = resolve(connection, Ref(model, number))
            if version.aliases:
                raise Conflict(
                    f"{version.name} is in use as {model}@{version.aliases[0]}. Move or delete "
                    "that alias first.",
                    code="version_in_use",
                )
            remove_version(connection, version)

    def delete_model(self, model: str) -> None:
        with self._database.writing() as connection:
            for version in read_listing(connection, model, EVERY).versions_of(model).values():
                for alias in version.aliases:
                    move_alias(connection, model, alias, None)
                remove_version(connection, version)
            connection.execute(delete(writes).where(writes.c.model == model))


def next_number(connection: Connection, model: str) -> int:
    number: int | None = connection.scalar(_COUNTED, {"of": model})
    if number is None:
        connection.execute(insert(models).values(name=model, last_version=1))
    return number or 1


def add_version(
    connection: Connection, model: str, key: str, manifest: Manifest, job_id: str, **log: int
) -> int:
    """Give the model's next number to a version that is in the store. `log` names its writes."""
    number = next_number(connection, model)
    register(connection, key)
    connection.execute(
        insert(versions).values(
            model=model,
            number=number,
            key=key,
            folder=key,
            manifest=manifest.model_dump(mode="json"),
            job_id=job_id,
            created=Now(),
            **log,
        )
    )
    announce_change(connection)
    return number


def add_evaluation(connection: Connection, key: str, metrics: dict[str, Any], job_id: str) -> None:
    row = insert(evaluations).values(version_key=key, metrics=metrics, job_id=job_id, created=Now())
    connection.execute(row)
    announce_change(connection)


def remove_version(connection: Connection, version: VersionRecord) -> None:
    if job_id := holder(connection, version.key):
        raise Conflict(
            f"{version.name} is needed by job {job_id}. Wait for the job, or cancel it.",
            code="version_in_use",
        )
    connection.execute(delete(versions).where(versions.c.key == version.key))
    announce_change(connection)
