"""Skipping the minute for which a killed process's lock on a file lasts."""

from sqlalchemy import update

from wordkiln.service.db.tables import file_locks


def expire_file_locks(database):
    with database.writing() as connection:
        connection.execute(update(file_locks).values(expires=0))
