import re
import shlex
import subprocess
import sys

import pytest

from tests.harness.programs import ROOT
from wordkiln.cli.program import build_program

COMMANDS = build_program().commands


@pytest.mark.parametrize("name", COMMANDS)
def test_help_shows_an_example_that_parses(run, name):
    shown = run(name, "--help")
    assert "<bool>" not in shown.out
    program, command, *arguments = shlex.split(re.search(r"Example: (.+)", shown.out)[1])
    assert (shown.status, program, command) == (0, "wordkiln", name)
    COMMANDS[name].make_context(name, arguments)


def test_the_manual_names_every_command():
    manual = (ROOT / "docs/cli.md").read_text()
    assert [name for name in COMMANDS if not re.search(rf"`{name}\b", manual)] == []


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "wordkiln", "train", "--help"]
    shown = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in shown.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"numba", "fastapi", "numpy", "sqlalchemy", "httpx"}
