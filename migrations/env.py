"""Alembic's entry point. `db.schema.migrate` supplies the connection and the lock."""

from alembic import context

from wordkiln.service.db.schema import VERSION_TABLE

context.configure(
    connection=context.config.attributes["connection"],
    transactional_ddl=True,
    version_table=VERSION_TABLE,
)
with context.begin_transaction():
    context.run_migrations()
