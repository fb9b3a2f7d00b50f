"""Log the writes to each index, and let a version be a folder and some of those writes."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.add_column("versions", sa.Column("folder", sa.Text, nullable=False, server_default=""))
    op.execute("UPDATE versions SET folder = key")
    for name in ("folder_write", "last_write", "backlog"):
        op.add_column("versions", sa.Column(name, sa.Integer, nullable=False, server_default="0"))
    op.add_column("versions", sa.Column("superseded", sa.Double))
    for name in ("folder", "superseded"):
        op.create_index(f"ix_versions_{name}", "versions", [name])
    op.create_table(
        "writes",
        sa.Column("model", sa.Text, primary_key=True),
        sa.Column("number", sa.Integer, primary_key=True),
        sa.Column("base", sa.Integer, nullable=False),
        sa.Column("previous", sa.Integer, nullable=False),
        sa.Column("created", sa.Double, nullable=False),
        sa.Column("content", sa.LargeBinary, nullable=False),
    )
