"""Create the first schema."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    _create_store_tables()
    _create_queue_tables()
    _create_registry_tables()


def _create_store_tables() -> None:
    op.create_table("objects", sa.Column("key", sa.Text, primary_key=True))
    op.create_table(
        "files",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("key", sa.Text, nullable=False, index=True),
        sa.Column("sha256", sa.Text, nullable=False),
        sa.Column("bytes", sa.BigInteger, nullable=False),
        sa.Column("created", sa.Double, nullable=False),
    )


def _create_queue_tables() -> None:
    op.create_table(
        "jobs",
        sa.Column("position", sa.Integer, primary_key=True),
        sa.Column("id", sa.Text, nullable=False, unique=True),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("model", sa.Text, nullable=False),
        sa.Column("algorithm", sa.Text),
        sa.Column("spec", sa.JSON, nullable=False),
        sa.Column("pins", sa.JSON, nullable=False),
        sa.Column("idempotency_key", sa.Text, unique=True),
        sa.Column("state", sa.Text, nullable=False, index=True),
        sa.Column("tries", sa.Integer, nullable=False),
        sa.Column("crashes", sa.Integer, nullable=False),
        sa.Column("lease_expires", sa.Double),
        sa.Column("checkpoint", sa.Text),
        sa.Column("progress", sa.JSON, nullable=False),
        sa.Column("version", sa.Integer),
        sa.Column("metrics", sa.JSON, nullable=False),
        sa.Column("warnings", sa.JSON, nullable=False),
        sa.Column("held_back", sa.Text),
        sa.Column("error", sa.Text),
        sa.Column("created", sa.Double, nullable=False),
        sa.Column("started", sa.Double),
        sa.Column("finished", sa.Double),
    )
    op.create_table(
        "holds",
        sa.Column("job_id", sa.Text, sa.ForeignKey("jobs.id"), primary_key=True),
        sa.Column("key", sa.Text, primary_key=True, index=True),
    )


def _create_registry_tables() -> None:
    changes = op.create_table(
        "changes", sa.Column("generation", sa.BigInteger, primary_key=True, autoincrement=False)
    )
    op.bulk_insert(changes, [{"generation": 0}])
    op.create_table(
        "models",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("last_version", sa.Integer, nullable=False),
    )
    op.create_table(
        "versions",
        sa.Column("model", sa.Text, sa.ForeignKey("models.name"), primary_key=True),
        sa.Column("number", sa.Integer, primary_key=True),
        sa.Column("key", sa.Text, nullable=False, unique=True),
        sa.Column("manifest", sa.JSON, nullable=False),
        sa.Column("job_id", sa.Text, nullable=False, unique=True),
        sa.Column("created", sa.Double, nullable=False),
    )
    version = sa.ForeignKey("versions.key", ondelete="CASCADE")
    op.create_table(
        "evaluations",
        sa.Column("job_id", sa.Text, primary_key=True),
        sa.Column("version_key", sa.Text, version, primary_key=True),
        sa.Column("metrics", sa.JSON, nullable=False),
        sa.Column("created", sa.Double, nullable=False),
    )
    op.create_table(
        "aliases",
        sa.Column("model", sa.Text, primary_key=True),
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("version", sa.Integer, nullable=False),
        sa.ForeignKeyConstraint(["model", "version"], ["versions.model", "versions.number"]),
    )
    op.create_table(
        "alias_moves",
        sa.Column("position", sa.Integer, primary_key=True),
        sa.Column("model", sa.Text, nullable=False, index=True),
        sa.Column("alias", sa.Text, nullable=False),
        sa.Column("previous", sa.Integer),
        sa.Column("version", sa.Integer),
        sa.Column("job_id", sa.Text),
        sa.Column("created", sa.Double, nullable=False),
    )
