"""The schema. Alembic creates it; a test proves that the migrations equal these tables.

Times are seconds since 1970 by the database's clock, so machines need not agree on the time.
"""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    ForeignKeyConstraint,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
)

metadata = MetaData()

changes = Table(
    "changes",
    metadata,
    # One row. It counts changes to versions and aliases, so that servers can poll cheaply.
    Column("generation", BigInteger, primary_key=True, autoincrement=False),
)

objects = Table(
    "objects",
    metadata,
    # Every key that may exist in the store. One that no other table names is garbage.
    Column("key", Text, primary_key=True),
)

object_links = Table(
    "object_links",
    metadata,
    # The shared objects that hold the large files of a folder in a bucket.
    Column("folder", Text, ForeignKey("objects.key", ondelete="CASCADE"), primary_key=True),
    Column("key", Text, primary_key=True, index=True),
    Column("sha256", Text, nullable=False, index=True),
)

files = Table(
    "files",
    metadata,
    Column("name", Text, primary_key=True),
    Column("key", Text, nullable=False, index=True),
    Column("sha256", Text, nullable=False),
    Column("bytes", BigInteger, nullable=False),
    Column("created", Double, nullable=False),
)

file_locks = Table(
    "file_locks",
    metadata,
    # The uploads and deletions that are calling the store now.
    Column("id", Text, primary_key=True),
    Column("key", Text, nullable=False),
    Column("deleting", Boolean, nullable=False),
    Column("expires", Double, nullable=False),
)

jobs = Table(
    "jobs",
    metadata,
    Column("position", Integer, primary_key=True),
    Column("id", Text, nullable=False, unique=True),
    Column("kind", Text, nullable=False),
    Column("model", Text, nullable=False),
    Column("algorithm", Text),
    Column("spec", JSON, nullable=False),
    Column("pins", JSON, nullable=False),
    Column("idempotency_key", Text, unique=True),
    Column("state", Text, nullable=False, index=True),
    Column("tries", Integer, nullable=False, default=0),
    # The attempts that crashed since the last checkpoint.
    Column("crashes", Integer, nullable=False, default=0),
    Column("lease_expires", Double),
    Column("checkpoint", Text),
    Column("progress", JSON, nullable=False),
    Column("version", Integer),
    Column("metrics", JSON, nullable=False, default={}),
    Column("warnings", JSON, nullable=False, default=[]),
    Column("held_back", Text),
    Column("error", Text),
    Column("created", Double, nullable=False),
    Column("started", Double),
    Column("finished", Double),
    # The alias that it moves. Jobs that move the same one run in the order of `position`.
    Column("alias", Text),
)

holds = Table(
    "holds",
    metadata,
    # The objects that an unfinished job reads or is writing.
    Column("job_id", Text, ForeignKey("jobs.id"), primary_key=True),
    Column("key", Text, primary_key=True, index=True),
)

notifications = Table(
    "notifications",
    metadata,
    # A notification to send once its job ends. The row is deleted on delivery or on giving up.
    Column("job_id", Text, ForeignKey("jobs.id"), primary_key=True),
    Column("webhook", Text, nullable=False),
    Column("tries", Integer, nullable=False, default=0),
    Column("due", Double, nullable=False, default=0),
)

models = Table(
    "models",
    metadata,
    # The row outlives its model, so that a version's number is never used twice.
    Column("name", Text, primary_key=True),
    Column("last_version", Integer, nullable=False),
)

versions = Table(
    "versions",
    metadata,
    Column("model", Text, ForeignKey("models.name"), primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("key", Text, nullable=False, unique=True),
    Column("manifest", JSON, nullable=False),
    Column("job_id", Text, nullable=False, unique=True),
    Column("created", Double, nullable=False),
    # It is stored as this folder, and the writes after the folder's last one up to its own last.
    Column("folder", Text, nullable=False, server_default="", index=True),
    Column("folder_write", Integer, nullable=False, server_default="0"),
    Column("last_write", Integer, nullable=False, server_default="0"),
    # The size of those writes, as `writes.backlog_of` counts it.
    Column("backlog", Integer, nullable=False, server_default="0"),
    # When a write took the last alias from it, if a write made it too.
    Column("superseded", Double, index=True),
)

writes = Table(
    "writes",
    metadata,
    # The changes that made an index's version `number` from version `base`.
    Column("model", Text, primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("base", Integer, nullable=False),
    Column("previous", Integer, nullable=False),
    Column("created", Double, nullable=False),
    Column("content", LargeBinary, nullable=False),
)

evaluations = Table(
    "evaluations",
    metadata,
    Column("job_id", Text, primary_key=True),
    Column("version_key", Text, ForeignKey("versions.key", ondelete="CASCADE"), primary_key=True),
    Column("metrics", JSON, nullable=False),
    Column("created", Double, nullable=False),
)

aliases = Table(
    "aliases",
    metadata,
    Column("model", Text, primary_key=True),
    Column("name", Text, primary_key=True),
    Column("version", Integer, nullable=False),
    ForeignKeyConstraint(["model", "version"], ["versions.model", "versions.number"]),
)

alias_moves = Table(
    "alias_moves",
    metadata,
    Column("position", Integer, primary_key=True),
    Column("model", Text, nullable=False, index=True),
    Column("alias", Text, nullable=False),
    Column("previous", Integer),
    Column("version", Integer),
    Column("job_id", Text),
    Column("created", Double, nullable=False),
)
