import json
import logging
import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.harness.machine import settings_for
from tests.harness.programs import ROOT
from wordkiln.service.logs import configure_logging, log_context
from wordkiln.service.settings import Settings


def test_the_admin_key_is_made_once_and_only_its_owner_can_read_it(tmp_path):
    settings = settings_for(tmp_path / "data", admin_key=None)
    assert settings.find_admin_key() is None
    assert not settings.data_dir.exists()
    with ThreadPoolExecutor(8) as pool:
        keys = set(pool.map(lambda _: settings.ensure_admin_key(), range(8)))
    assert keys == {settings.find_admin_key()}
    assert settings.admin_key_file.stat().st_mode & 0o777 == 0o600


def test_a_child_gets_the_same_settings(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "environ", {"WORDKILN_READ_KEY": "stale"})
    settings = settings_for(tmp_path, cors_origins=["http://a", "http://b"], s3_endpoint="http://c")
    monkeypatch.setattr(os, "environ", settings.environment())
    assert Settings().model_dump() == settings.model_dump()


def test_the_usual_aws_variables_are_read(monkeypatch):
    monkeypatch.setattr(os, "environ", {"AWS_ENDPOINT_URL": "http://a", "AWS_ACCESS_KEY_ID": "id"})
    assert (Settings().s3_endpoint, Settings().s3_access_key_id) == ("http://a", "id")


def test_printing_the_settings_shows_no_secret(tmp_path):
    secrets = ["admin_key", "read_key", "database_url", "s3_secret_access_key"]
    assert "hunter2" not in repr(settings_for(tmp_path, **dict.fromkeys(secrets, "hunter2")))


def test_a_bad_variable_is_named_in_one_line(machine):
    result = machine.run("migrate", max_tries=0)
    assert result.returncode == 1
    assert "WORDKILN_MAX_TRIES" in result.stderr
    assert result.stderr.count("\n") == 1


@pytest.mark.parametrize("style", ["json", "text"])
def test_a_log_line_carries_its_context_and_stays_one_line(tmp_path, capsys, monkeypatch, style):
    monkeypatch.setattr(logging.root, "handlers", [])
    configure_logging(settings_for(tmp_path, log_format=style))
    with log_context(job_id="j1"):
        logging.getLogger("trainer.test").info("job failed", extra={"error": "a\nb", "_own": 1})
    (line,) = capsys.readouterr().err.splitlines()
    if style == "json":
        assert json.loads(line).items() >= {"job_id": "j1", "error": "a\nb"}.items()
    else:
        assert line.endswith("job failed job_id='j1' error='a\\nb'")


def test_every_setting_is_documented():
    pages = "".join((ROOT / f"docs/{page}.md").read_text() for page in ("operations", "scaling"))
    assert [name for name in Settings.model_fields if f"WORDKILN_{name.upper()}" not in pages] == []
