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
from wordkiln.service.db.database import Database, Now
from wordkiln.service.db.tables import alias_moves, aliases, changes, evaluations, jobs, versions
from wordkiln.storage.manifest import FORMAT_VERSION, Manifest

WRITTEN = "writes/"
"""How the key of a version that a write made starts."""
EVERY = -1

_NEXT_GENERATION = (
    update(changes).values(generation=changes.c.generation + 1).returning(changes.c.generation)
)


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
    """A name that no other version ever has. A job stores its version's folder under it."""
    manifest: Manifest
    job_id: str
    folder: str
    folder_write: int = 0
    last_write: int = 0
    backlog: int = 0
    aliases: list[str] = field(default_factory=list)
    evaluations: list[Evaluation] = field(default_factory=list)
    held_back: str | None = None
    """Why a gate kept its job's alias from moving to it."""
    superseded_for: float | None = None
    """The seconds since a write replaced it, if it will be pruned for that."""

    @property
    def ref(self) -> Ref:
        return Ref(self.model, self.number)

    @property
    def is_written(self) -> bool:
        return self.key.startswith(WRITTEN)

    @property
    def is_one_folder(self) -> bool:
        """Whether it is stored just as its job left it."""
        return self.folder == self.key and self.folder_write == self.last_write

    @property
    def storage(self) -> str:
        """A name for how it is stored now, which a merge changes."""
        return self.key if self.is_one_folder else f"{self.folder}+{self.number}"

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
    """A snapshot of the registry, with models sorted by name and versions by number.

    Versions that writes have superseded may be very many, and are left out unless asked for.
    """

    generation: int = -1
    versions: Mapping[str, Mapping[int, VersionRecord]] = field(default_factory=dict)
    aliases: Mapping[str, Mapping[str, int]] = field(default_factory=dict)
    previous: Mapping[str, Mapping[str, list[int]]] = field(default_factory=dict)
    """The existing versions that each alias pointed at before, by model and alias, latest first."""

    def all_versions(self) -> list[VersionRecord]:
        return [version for model in self.versions.values() for version in model.values()]

    def after_write(self, record: VersionRecord, alias: str) -> "Listing":
        """Return the next generation, in which a write has moved an alias to a new version."""
        model, own = record.model, dict(self.versions[record.model])
        before = own.pop(self.aliases[model][alias])
        if (others := [name for name in before.aliases if name != alias]) or not before.is_written:
            own[before.number] = replace(before, aliases=others)
        versions = {**self.versions, model: dict(sorted(own.items())) | {record.number: record}}
        aliases = {**self.aliases, model: {**self.aliases[model], alias: record.number}}
        return Listing(self.generation + 1, versions, aliases, self.previous)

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

    def listing(self, earlier: Listing | None = None) -> Listing:
        """Return the registry. The manifests that an earlier listing has are not read again."""
        known = (
            {version.key: version.manifest for version in earlier.all_versions()} if earlier else {}
        )
        with self._database.reading() as connection:
            listing = read_listing(connection, manifests=known)
            return replace(listing, previous=previous_targets(connection))

    def with_superseded(self, model: str | None, number: int | None = None) -> Listing:
        """Return a model's versions with the superseded one of this number, or with all."""
        with self._database.reading() as connection:
            return read_listing(connection, model, EVERY if number is None else number)


def resolve(connection: Connection, ref: Ref) -> VersionRecord:
    number = ref.target if isinstance(ref.target, int) else None
    return read_listing(connection, ref.model, number).resolve(ref)


def read_listing(
    connection: Connection,
    model: str | None = None,
    superseded: int | None = None,
    manifests: Mapping[str, Manifest] | None = None,
) -> Listing:
    """Return the registry, or one model's part, with one superseded version or `EVERY` one."""
    columns = (column for column in versions.c if not (manifests and column is versions.c.manifest))
    version_rows = select(*columns, jobs.c.held_back, (Now() - versions.c.superseded).label("age"))
    version_rows = version_rows.outerjoin(jobs, jobs.c.id == versions.c.job_id)
    alias_rows = select(aliases).order_by(aliases.c.name)
    evaluation_rows = select(evaluations, versions.c.model, versions.c.number).join(versions)
    if model is not None:
        alias_rows = alias_rows.where(aliases.c.model == model)
        evaluation_rows = evaluation_rows.where(versions.c.model == model)
    if superseded == EVERY:
        rows = [
            *connection.execute(
                version_rows.where(versions.c.model == model) if model else version_rows
            )
        ]
    else:
        current = version_rows.where(versions.c.superseded.is_(None))
        # An expression has no index, so SQLite uses that of `superseded`, which has fewer rows.
        rows = [
            *connection.execute(current.where(versions.c.model + "" == model) if model else current)
        ]
        if superseded is not None and superseded < 2**31:
            own = (versions.c.model == model) & (versions.c.number == superseded)
            rows += connection.execute(version_rows.where(own, versions.c.superseded.is_not(None)))

    records: dict[str, dict[int, VersionRecord]] = {}
    for row in sorted(rows, key=lambda row: (row.model, row.number)):
        if not (manifest := manifests and manifests.get(row.key)):
            stored = select(versions.c.manifest).where(versions.c.key == row.key)
            manifest = _manifest(connection.scalar(stored) if manifests else row.manifest)
        stored_as = row.folder, row.folder_write, row.last_write, row.backlog
        records.setdefault(row.model, {})[row.number] = VersionRecord(
            *(row.model, row.number, row.key, manifest, row.job_id, *stored_as),
            held_back=row.held_back,
            superseded_for=row.age,
        )
    targets: dict[str, dict[str, int]] = {}
    for row in connection.execute(alias_rows):
        targets.setdefault(row.model, {})[row.name] = row.version
        records[row.model][row.version].aliases.append(row.name)
    for row in connection.execute(evaluation_rows.order_by(evaluations.c.created)):
        evaluation = Evaluation.model_validate(row, from_attributes=True)
        if record := records.get(row.model, {}).get(row.number):
            record.evaluations.append(evaluation)
    return Listing(_generation(connection), records, targets)


def announce_change(connection: Connection) -> int:
    """Tell the servers, as this transaction commits, that their listings are out of date."""
    return int(connection.execute(_NEXT_GENERATION).scalar_one())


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
