import json
import shutil
from contextlib import closing
from types import SimpleNamespace

import pytest
from sqlalchemy import inspect

from tests.harness.fake_s3 import FakeS3
from tests.harness.machine import settings_for
from wordkiln.service.db.database import open_database
from wordkiln.service.db.registry import Registry
from wordkiln.service.maintenance import doctor


@pytest.fixture(autouse=True)
def healthy_machine(monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=2**40))
    monkeypatch.setattr(doctor, "get_host_cpu_features", lambda: {"avx2": True, "fma": True})
    monkeypatch.setattr(doctor, "_file_system", lambda _: "ext4")


def faults(settings):
    checks = doctor.run_checks(settings)
    return {check.name: f"{check.result}: {check.detail}" for check in checks if check[1] != "ok"}


def test_a_new_service_passes_and_nothing_is_left_behind(any_settings, tmp_path):
    assert faults(any_settings) == {}
    assert not list(tmp_path.iterdir())
    with closing(open_database(any_settings)) as database, database.reading() as connection:
        assert inspect(connection).get_table_names() == []


def test_a_migrated_service_passes_unchanged(any_site, any_settings):
    assert faults(any_settings) == {}
    assert Registry(any_site.database).generation() == 0


def test_a_key_that_may_not_delete_is_found(tmp_path):
    with closing(FakeS3()) as fake:
        settings = settings_for(tmp_path, **fake.settings())
        assert (faults(settings), fake.objects) == ({}, {})
        fake.fault = lambda request: request.command == "DELETE" and (403, "AccessDenied")
        assert faults(settings)["store"].startswith("failed: The store refused the request (Access")


def test_each_weakness_of_the_machine_comes_with_its_remedy(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("WORDKILN_CACHE_DIR", str(tmp_path / "file" / "cache"))
    monkeypatch.setattr(doctor, "get_host_cpu_features", lambda: {"avx2": False})
    monkeypatch.setattr(doctor.platform, "machine", lambda: "x86_64")
    monkeypatch.setattr(doctor, "_file_system", lambda _: "nfs4")
    found = faults(settings_for(tmp_path))
    remedies = {"cache": "WORDKILN_CACHE_DIR", "disk": "local disk", "cpu": "AVX2"}
    assert found.keys() == remedies.keys()
    for name, remedy in remedies.items():
        assert found[name].startswith("warning")
        assert remedy in found[name]
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=0))
    assert faults(settings_for(tmp_path))["disk"].startswith("failed")


def test_the_command_runs_every_check_and_exits_with_1_if_one_fails(machine):
    result = machine.run("doctor", "--json", database_url="sqlite:///:memory:")
    results = {check["name"]: check["result"] for check in json.loads(result.stdout)["data"]}
    assert list(results) == ["database", "store", "cache", "disk", "cpu"]
    assert (result.returncode, results["database"], results["store"]) == (1, "failed", "ok")
