"""Cancelling a task does not stop its thread, so a transaction can outlast the server's end."""

from contextlib import nullcontext

import pytest
from sqlalchemy import event

from wordkiln.service.db.database import open_database


@pytest.fixture
def watched(any_settings):
    """A database, and the driver's connections that it has open."""
    database, connections = open_database(any_settings), set()
    event.listen(database.engine, "connect", lambda connection, _: connections.add(connection))
    event.listen(database.engine, "close", lambda connection, _: connections.remove(connection))
    return database, connections


def test_connections_are_kept_until_the_database_is_closed(watched):
    database, connections = watched
    with database.reading(), database.reading():
        pass
    assert len(connections) == 2
    database.close()
    assert not connections


@pytest.mark.parametrize("fails", [False, True])
def test_a_transaction_that_outlasts_closing_leaves_no_connection(watched, fails):
    database, connections = watched
    with pytest.raises(LookupError) if fails else nullcontext(), database.reading() as connection:
        database.close()
        assert connection.exec_driver_sql("SELECT 1").scalar() == 1
        if fails:
            raise LookupError
    assert not connections


def test_a_transaction_that_starts_after_closing_leaves_no_connection(watched):
    database, connections = watched
    database.close()
    with database.reading():
        assert connections
    assert not connections
