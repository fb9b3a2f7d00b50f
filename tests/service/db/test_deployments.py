"""Databases as people really set them up."""

import socket
import sqlite3
from contextlib import closing

import pytest
from alembic import command
from alembic.config import Config
from sqlalchemy import inspect, make_url, text

from tests.harness.machine import settings_for
from tests.harness.pgbouncer import behind_pgbouncer
from tests.harness.publishing import queue, upload
from wordkiln.errors import DiskFull, InvalidInput, Misconfigured, Outage
from wordkiln.service.db import database as database_module
from wordkiln.service.db.database import open_database
from wordkiln.service.db.files import Files
from wordkiln.service.db.leases import Leases
from wordkiln.service.db.registry import Registry
from wordkiln.service.db.schema import REVISION, migrate, migrations_folder, stored_revision
from wordkiln.service.maintenance.site import open_site, prepare_site


@pytest.fixture
def empty(any_settings):
    with closing(open_database(any_settings)) as database:
        yield database


@pytest.fixture
def on_postgres(postgres, tmp_path):
    return settings_for(tmp_path, database_url=postgres.new_database())


def execute(database, *statements):
    with database.writing() as connection:
        result = [connection.execute(text(statement)) for statement in statements][-1]
        return result.scalar() if result.returns_rows else None


def at(settings, url):
    return settings.model_copy(update={"database_url": str(url)})


def test_two_processes_work_through_pgbouncer_in_transaction_mode(on_postgres):
    with behind_pgbouncer(on_postgres.database_url) as url:
        pooled = at(on_postgres, url)
        with open_site(pooled) as first, open_site(pooled) as second:
            for site in [first, second] * 7:  # psycopg would prepare a query at its sixth use.
                upload(site, "a.txt", b"a b")
                job = queue(site, alias=None)
                assert Leases(site.database, pooled).claim().job_id == job.id


@pytest.mark.parametrize("theirs", ["f00dfeedbeef", "0001"])
def test_another_applications_alembic_table_is_left_alone(empty, theirs):
    execute(
        empty,
        "CREATE TABLE alembic_version (version_num VARCHAR(32) PRIMARY KEY)",
        f"INSERT INTO alembic_version VALUES ('{theirs}')",
    )
    assert [migrate(empty), migrate(empty)] == [True, False]
    assert Registry(empty).generation() == 0
    assert execute(empty, "SELECT version_num FROM alembic_version") == theirs


def test_another_applications_table_with_one_of_our_names_is_named(empty):
    execute(empty, "CREATE TABLE jobs (title TEXT)")
    with pytest.raises(Misconfigured, match=r"our names: jobs\..*search_path"):
        migrate(empty)


def test_a_separate_schema_avoids_a_clash_of_table_names(on_postgres):
    with closing(open_database(on_postgres)) as database:
        execute(database, "CREATE TABLE jobs (title TEXT)", "CREATE SCHEMA wordkiln")
    with open_site(on_postgres) as site:  # The default search_path starts with the role's name.
        upload(site, "a.txt", b"a b")
        assert queue(site).state == "queued"


def test_a_database_of_the_first_release_upgrades_in_place(empty, any_settings):
    with empty.writing() as connection:
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", str(migrations_folder()))
        command.upgrade(config, "0001")
    execute(
        empty,
        "CREATE TABLE alembic_version AS SELECT * FROM wordkiln_version",
        "DROP TABLE wordkiln_version",
        "INSERT INTO files VALUES ('a.txt', 'files/ab', 'ab', 1, 0)",
    )
    with open_site(any_settings) as site, site.database.reading() as connection:
        assert [file.name for file in Files(*site).all()] == ["a.txt"]
        assert stored_revision(connection) == REVISION
        assert not inspect(connection).has_table("alembic_version")


def test_a_role_that_may_not_create_tables_is_told_what_it_needs(on_postgres):
    url = make_url(on_postgres.database_url)
    with closing(open_database(on_postgres)) as database:
        role = f"guest_of_{url.database}"
        execute(database, f"CREATE ROLE {role} LOGIN", "REVOKE CREATE ON SCHEMA public FROM PUBLIC")
    with pytest.raises(Misconfigured, match=r"permission denied for schema.*CREATE"):
        prepare_site(at(on_postgres, url.set(username=role)))


@pytest.mark.parametrize(
    ("wrong", "cause"),
    [
        ({"database": "absent"}, '"absent" does not exist'),
        ({"username": "stranger"}, '"stranger" does not exist'),
        ({"query": {"pgbouncer": "true"}}, 'invalid connection option "pgbouncer"'),
        ({"query": {"connect_timeout": "soon"}}, "connect_timeout"),
    ],
)
def test_a_rejected_connection_is_a_misconfiguration(on_postgres, wrong, cause):
    with pytest.raises(Misconfigured, match=f"{cause}.*WORDKILN_DATABASE_URL"):
        prepare_site(at(on_postgres, make_url(on_postgres.database_url).set(**wrong)))


def test_the_urls_options_and_its_second_host_are_used(on_postgres):
    with socket.socket() as dead:
        dead.bind(("127.0.0.1", 0))
        url = on_postgres.database_url.replace("@", f"@127.0.0.1:{dead.getsockname()[1]},")
        settings = at(on_postgres, f"{url}?connect_timeout=30")
        with open_site(settings) as site, site.database.reading() as connection:
            used = connection.connection.driver_connection.info.get_parameters()
    assert used["connect_timeout"] == "30"


@pytest.mark.parametrize("kind", ["reading", "writing"])
def test_waiting_for_a_lock_has_a_time_limit(on_postgres, monkeypatch, kind):
    with open_site(on_postgres) as (database, _), database.writing() as holder:
        holder.execute(text("LOCK TABLE changes"))
        monkeypatch.setattr(database_module, "LOCK_WAIT_SECONDS", 0.05)
        with pytest.raises(Outage, match="lock timeout"), getattr(database, kind)() as connection:
            connection.execute(text("SELECT * FROM changes"))


def test_a_full_disk_under_postgresql_is_named(on_postgres):
    fill = "DO $$ BEGIN RAISE disk_full; END $$"
    with closing(open_database(on_postgres)) as database, pytest.raises(DiskFull, match="Postgre"):
        execute(database, fill)


@pytest.mark.parametrize(
    "url", ["sqlite://", "sqlite:///:memory:", "sqlite:///file:a?mode=memory&uri=true"]
)
def test_sqlite_in_memory_is_refused(tmp_path, url):
    with pytest.raises(InvalidInput, match=r"in memory.*Give a file"):
        prepare_site(settings_for(tmp_path, database_url=url))


@pytest.mark.parametrize("path", ["absent/a.db", "notes.txt"])
def test_a_file_that_sqlite_cannot_use_is_a_misconfiguration(tmp_path, path):
    (tmp_path / "notes.txt").write_text("This is not a database. " * 10)
    with pytest.raises(Misconfigured, match="WORDKILN_DATABASE_URL"):
        prepare_site(settings_for(tmp_path, database_url=f"sqlite:///{tmp_path / path}"))


def test_an_old_sqlite_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    with pytest.raises(Misconfigured, match=r"needs 3\.35"):
        prepare_site(settings_for(tmp_path))
