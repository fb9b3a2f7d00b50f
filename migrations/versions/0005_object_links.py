"""Record the shared objects that each version's folder in a bucket links to."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.create_table(
        "object_links",
        sa.Column(
            "folder", sa.Text, sa.ForeignKey("objects.key", ondelete="CASCADE"), primary_key=True
        ),
        sa.Column("key", sa.Text, primary_key=True, index=True),
        sa.Column("sha256", sa.Text, nullable=False, index=True),
    )
