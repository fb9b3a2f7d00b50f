"""Reading which versions exist and where their aliases point."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from pydantic import BaseModel
from sqlalchemy import Connection, func, select, update

from wordkiln.core.metrics import with_evaluations
from wordkiln.core.refs import Ref
from wordkiln.errors import NotFound
from wordkiln.service.db.database import Database
from wordkiln.service.db.tables import alias_moves, aliases, changes, evaluations, jobs, versions
from wordkiln.storage.manifest import FORMAT_VERSION, Manifest


class Evaluation(BaseModel):
    """Scores that a version got after it was published."""

    job_id: str
    metrics: dict[str, Any]
    created: datetime


@dataclass(frozen=True)
class VersionRecord:
    model: str
    number: int
    key: str
    """The version's key in the store, which no other version ever has."""
    manifest: Manifest
    job_id: str
    aliases: list[str] = field(default_factory=list)
    evaluations: list[Evaluation] = field(default_factory=list)
    held_back: str | None = None
    """Why a gate kept its job's alias from moving to it."""

    @property
    def name(self) -> str:
        return f"{self.model}@{self.number}"

    @property
    def metrics(self) -> dict[str, Any]:
        """The manifest's metrics, overridden by later evaluations."""
        later = [evaluation.metrics for evaluation in self.evaluations]
        return with_evaluations(self.manifest.metrics, later)


@dataclass(frozen=True)
class Listing:
    """A snapshot of the registry, with models sorted by name and versions by number."""

    generation: int = -1
    versions: Mapping[str, Mapping[int, VersionRecord]] = field(default_factory=dict)
    aliases: Mapping[str, Mapping[str, int]] = field(default_factory=dict)
    previous: Mapping[str, Mapping[str, list[int]]] = field(default_factory=dict)
    """The existing versions that each alias pointed at before, by model and alias, latest first."""

    def all_versions(self) -> list[VersionRecord]:
        return [version for model in self.versions.values() for version in model.values()]

    def versions_of(self, model: str) -> Mapping[int, VersionRecord]:
        if model not in self.versions:
            raise NotFound(
                f"There is no model named {model}. GET /v1/models lists the models.",
                param="model",
                code="model_not_found",
            )
        return self.versions[model]

    def resolve(self, ref: Ref) -> VersionRecord:
        known = self.versions_of(ref.model)
        named = self.aliases.get(ref.model, {})
        number = named.get(ref.target) if isinstance(ref.target, str) else ref.target
        if number is not None and number in known:
            return known[number]
        kind = "alias" if number is None else "version"
        choices = ", ".join(f"{ref.model}@{target}" for target in [*named, *list(known)[-5:]])
        raise NotFound(
            f"{ref.model} has no {kind} {ref.target}. Try {choices}.",
            param="model",
            code="model_not_found",
        )


class Registry:
    def __init__(self, database: Database) -> None:
        self._database = database

    def generation(self) -> int:
        """Return a counter that grows whenever the listing changes. It costs one small read."""
        with self._database.reading() as connection:
            return _generation(connection)

    def listing(self) -> Listing:
        with self._database.reading() as connection:
            return replace(read_listing(connection), previous=previous_targets(connection))


def read_listing(connection: Connection, model: str | None = None) -> Listing:
    """The whole registry, or one model's part of it."""
    version_rows = (
        select(versions, jobs.c.held_back)
        .outerjoin(jobs, jobs.c.id == versions.c.job_id)
        .order_by(versions.c.model, versions.c.number)
    )
    alias_rows = select(aliases).order_by(aliases.c.name)
    evaluation_rows = select(evaluations, versions.c.model, versions.c.number).join(versions)
    if model is not None:
        version_rows = version_rows.where(versions.c.model == model)
        alias_rows = alias_rows.where(aliases.c.model == model)
        evaluation_rows = evaluation_rows.where(versions.c.model == model)

    records: dict[str, dict[int, VersionRecord]] = {}
    for row in connection.execute(version_rows):
        manifest = _manifest(row.manifest)
        records.setdefault(row.model, {})[row.number] = VersionRecord(
            row.model, row.number, row.key, manifest, row.job_id, held_back=row.held_back
        )
    targets: dict[str, dict[str, int]] = {}
    for row in connection.execute(alias_rows):
        targets.setdefault(row.model, {})[row.name] = row.version
        records[row.model][row.version].aliases.append(row.name)
    for row in connection.execute(evaluation_rows.order_by(evaluations.c.created)):
        evaluation = Evaluation.model_validate(row, from_attributes=True)
        records[row.model][row.number].evaluations.append(evaluation)
    return Listing(_generation(connection), records, targets)


def announce_change(connection: Connection) -> None:
    """Tell the servers, as this transaction commits, that their listings are out of date."""
    connection.execute(update(changes).values(generation=changes.c.generation + 1))


def _generation(connection: Connection) -> int:
    return int(connection.execute(select(changes.c.generation)).scalar_one())


def previous_targets(connection: Connection) -> dict[str, dict[str, list[int]]]:
    moves = alias_moves.c
    left = (
        select(moves.model, moves.alias, moves.previous)
        .join(versions, (versions.c.model == moves.model) & (versions.c.number == moves.previous))
        .group_by(moves.model, moves.alias, moves.previous)
        .order_by(func.max(moves.position).desc())
    )
    targets: dict[str, dict[str, list[int]]] = {}
    for model, alias, number in connection.execute(left):
        targets.setdefault(model, {}).setdefault(alias, []).append(number)
    return targets


def _manifest(fields: dict[str, Any]) -> Manifest:
    """Parse a manifest. One from a newer release becomes a placeholder that can only be listed."""
    if fields["format_version"] > FORMAT_VERSION:
        unknown = {"algorithm": "unknown", "dim": 0, "vocab_size": 0, "spec": {}}
        fields = {"format_version": fields["format_version"], **unknown}
    return Manifest.model_validate(fields)
