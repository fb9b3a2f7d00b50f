import json
from typing import NamedTuple

import pytest

from tests.client.samples import samples, stock  # noqa: F401
from tests.harness.admin import ADMIN_KEY
from wordkiln.cli import main


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)

    @property
    def rows(self):
        assert self.status == 0, self.err
        return [line.split() for line in self.out.splitlines()]


@pytest.fixture
def run(capsys, monkeypatch, tmp_path):
    """Run a command in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return Outcome(stop.value.code, *capsys.readouterr())

    return run


@pytest.fixture
def cli(run, service, monkeypatch):
    """`run`, with the environment pointing at the shared service."""
    monkeypatch.setenv("WORDKILN_URL", service.url)
    monkeypatch.setenv("WORDKILN_ADMIN_KEY", ADMIN_KEY)
    monkeypatch.setenv("WORDKILN_DATA_DIR", str(service.settings.data_dir))
    return run
