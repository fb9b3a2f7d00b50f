"""Fixtures with real processes: the service, PostgreSQL and an S3 server."""

from contextlib import closing

import pytest

from tests.harness.machine import Machine, settings_for
from tests.harness.postgres import running_postgres
from tests.harness.s3 import S3
from wordkiln.service.maintenance.site import open_site


@pytest.fixture(scope="session")
def service(tmp_path_factory):
    """`wordkiln up`, shared by many tests: give your models names of their own.

    It has `url`, `client` (with the admin key) and `settings`.
    """
    with Machine(tmp_path_factory.mktemp("service")) as machine:
        server = machine.up()
        server.settings = machine.settings
        yield server


@pytest.fixture
def machine(tmp_path):
    """An empty data folder, on which to start processes."""
    with Machine(tmp_path / "machine") as machine:
        yield machine


@pytest.fixture(scope="session")
def postgres():
    with running_postgres() as server:
        yield server


@pytest.fixture(scope="session")
def s3(tmp_path_factory):
    with closing(S3(tmp_path_factory.mktemp("s3"))) as server:
        yield server.start()


@pytest.fixture(params=["sqlite", "postgresql"])
def any_settings(request, tmp_path):
    """Settings for an empty service. The test runs once on each kind of database."""
    if request.param == "sqlite":
        return settings_for(tmp_path / "data")
    url = request.getfixturevalue("postgres").new_database()
    return settings_for(tmp_path / "data", database_url=url)


@pytest.fixture
def any_site(any_settings):
    """The migrated database and the store of `any_settings`."""
    with open_site(any_settings) as site:
        yield site
