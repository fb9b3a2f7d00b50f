"""Record the alias that each job moves, so that jobs for one alias can run in order."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column("jobs", sa.Column("alias", sa.Text))
    jobs = sa.table(
        "jobs", *map(sa.column, ("id", "kind", "state", "alias")), sa.column("spec", sa.JSON)
    )
    connection = op.get_bind()
    unfinished = sa.select(jobs.c.id, jobs.c.spec).where(
        jobs.c.kind == "train", jobs.c.state.in_(["queued", "running"])
    )
    for job_id, spec in connection.execute(unfinished).all():
        named = sa.update(jobs).values(alias=spec.get("alias", "live"))
        connection.execute(named.where(jobs.c.id == job_id))
