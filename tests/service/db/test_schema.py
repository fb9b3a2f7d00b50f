import subprocess
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.command import upgrade
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import insert, text

from tests.harness.machine import settings_for
from wordkiln.errors import InvalidInput, Unavailable
from wordkiln.service.db.database import open_database
from wordkiln.service.db.leases import Leases
from wordkiln.service.db.registry import Registry
from wordkiln.service.db.schema import REVISION, VERSION_TABLE, migrate, migrations_folder
from wordkiln.service.db.tables import jobs, metadata
from wordkiln.service.processes import command


def test_the_migrations_make_exactly_the_tables_in_the_code(any_site):
    with any_site.database.reading() as connection:
        context = MigrationContext.configure(connection, opts={"version_table": VERSION_TABLE})
        assert compare_metadata(context, metadata) == []


def test_the_revision_in_the_code_is_the_newest_migration():
    assert ScriptDirectory(str(migrations_folder())).get_current_head() == REVISION


def test_several_processes_can_migrate_at_once(any_settings):
    arguments = command("wordkiln", "migrate")
    options = {"env": any_settings.environment(), "stdout": subprocess.DEVNULL}
    processes = [subprocess.Popen(arguments, **options) for _ in range(3)]
    assert [process.wait() for process in processes] == [0, 0, 0]
    with closing(open_database(any_settings)) as database:
        assert not migrate(database)
        assert Registry(database).generation() == 0


def test_a_schema_from_a_newer_release_is_refused(any_site):
    with any_site.database.writing() as connection:
        connection.execute(text("UPDATE wordkiln_version SET version_num = '9999'"))
    with pytest.raises(Unavailable, match=r"schema 9999.*Upgrade Wordkiln"):
        migrate(any_site.database)


def test_sqlite_flushes_every_commit_and_lets_readers_pass_the_writer(machine):
    with machine.site().database.writing() as connection:
        assert connection.scalar(text("PRAGMA synchronous")) == 2
        assert connection.scalar(text("PRAGMA journal_mode")) == "wal"


@pytest.mark.parametrize(
    "url", ["mysql://me:hunter2@db/x", "hunter2", "postgresql://me:hunter2@db:x"]
)
def test_a_bad_database_url_is_refused_without_showing_its_password(tmp_path, url):
    with pytest.raises(InvalidInput, match="WORDKILN_DATABASE_URL") as refusal:
        open_database(settings_for(tmp_path, database_url=url))
    assert "hunter2" not in refusal.value.message


def test_jobs_that_an_earlier_release_left_waiting_keep_their_order(any_settings):
    with closing(open_database(any_settings)) as database:
        with database.writing() as connection:
            config = Config(attributes={"connection": connection})
            config.set_main_option("script_location", str(migrations_folder()))
            upgrade(config, "0003")
            for id_, spec in {"a": {}, "b": {"alias": "live"}, "c": {"alias": None}}.items():
                job = {"id": id_, "kind": "train", "model": "wiki", "state": "queued", "spec": spec}
                connection.execute(insert(jobs).values(**job, pins={}, progress={}, created=0))
        assert migrate(database)
        leases = Leases(database, any_settings)
        assert [lease.job_id for lease in iter(leases.claim, None)] == ["a", "c"]
