"""Moving aliases, and the record of their moves."""

from datetime import datetime

from pydantic import BaseModel, ConfigDict
from sqlalchemy import Connection, delete, insert, select, update

from wordkiln.core.refs import Ref
from wordkiln.service.db.database import Database, Now
from wordkiln.service.db.registry import VersionRecord, announce_change, read_listing, resolve
from wordkiln.service.db.tables import alias_moves, aliases, versions


class AliasMove(BaseModel):
    model_config = ConfigDict(from_attributes=True, use_attribute_docstrings=True)

    model: str
    alias: str
    previous: int | None
    """Null if the alias was new."""
    version: int | None
    """Null if the alias was removed."""
    job_id: str | None
    """The job that moved it; null if a request did."""
    created: datetime


class Aliases:
    def __init__(self, database: Database) -> None:
        self._database = database

    def set(self, model: str, alias: str, version: int) -> int | None:
        """Point an alias at a version, and return where it pointed before."""
        with self._database.writing() as connection:
            key = resolve(connection, Ref(model, version)).key
            connection.execute(
                update(versions).where(versions.c.key == key).values(superseded=None)
            )
            return move_alias(connection, model, alias, version)

    def delete(self, model: str, alias: str) -> None:
        with self._database.writing() as connection:
            resolve(connection, Ref(model, alias))
            move_alias(connection, model, alias, None)

    def moves(self, model: str, limit: int | None = None, offset: int = 0) -> list[AliasMove]:
        """Return a model's alias moves, newest first. The history outlives the model."""
        query = select(alias_moves).where(alias_moves.c.model == model)
        query = query.order_by(alias_moves.c.position.desc()).limit(limit).offset(offset)
        with self._database.reading() as connection:
            moves = [AliasMove.model_validate(row) for row in connection.execute(query)]
            if not moves and not offset:
                read_listing(connection, model).versions_of(model)  # A misspelt name is an error.
        return moves


def aliased_version(connection: Connection, model: str, alias: str | None) -> VersionRecord | None:
    """The version that an alias points at, if it exists."""
    known = read_listing(connection, model).all_versions()
    return next((version for version in known if alias in version.aliases), None)


def move_alias(
    connection: Connection, model: str, alias: str, version: int | None, job_id: str | None = None
) -> int | None:
    """Move or remove an alias in an exclusive transaction, and return its previous version."""
    removal = delete(aliases).where(aliases.c.model == model, aliases.c.name == alias)
    previous: int | None = connection.scalar(removal.returning(aliases.c.version))
    if version is not None:
        connection.execute(insert(aliases).values(model=model, name=alias, version=version))
    if version != previous:
        move = {"model": model, "alias": alias, "previous": previous, "version": version}
        connection.execute(insert(alias_moves).values(**move, job_id=job_id, created=Now()))
        announce_change(connection)
    return previous
