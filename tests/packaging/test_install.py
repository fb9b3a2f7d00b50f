"""Installed outside the checkout, Wordkiln runs its main job.

Each environment borrows this one's dependencies, so nothing is downloaded. It does not borrow the
editable install, which a `.pth` file makes: Python reads none in a folder that another names.
"""

import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from tests.harness.processes import DEADLINE
from tests.harness.programs import KERNELS, ROOT
from tests.harness.texts import corpus

SOURCES = ["app", "migrations", "trainer", "wordkiln", "README.md", "pyproject.toml", ".gitignore"]
OFFLINE = ["--no-deps", "--no-index", "--no-build-isolation", "--no-cache-dir"]


def run(*command, cwd, **variables):
    foreign = ("WORDKILN_", "PYTHON", "GIT_")
    variables |= {name: value for name, value in os.environ.items() if not name.startswith(foreign)}
    done = subprocess.run(
        command, cwd=cwd, env=variables, capture_output=True, text=True, timeout=2 * DEADLINE
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree's sources, committed to a repository of their own."""
    folder = tmp_path_factory.mktemp("repository")
    for name in SOURCES:
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, folder / name)
    author = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    for arguments in (["init"], ["add", "."], [*author, "commit", "--no-gpg-sign", "-m", "Test"]):
        run("git", *arguments, cwd=folder)
    return folder


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    return tmp_path_factory.mktemp("environment")


@pytest.fixture(scope="module")
def packages(environment):
    return Path(sysconfig.get_path("purelib", "venv", {"base": environment}))


def from_a_wheel(repository, folder):
    """Built from the source distribution, as a release is."""
    run(sys.executable, "-m", "build", "--no-isolation", "-o", folder / "dist", cwd=repository)
    return next((folder / "dist").glob("*.whl"))


def from_git(repository, _):
    return f"git+{repository.as_uri()}"


@pytest.mark.parametrize("source", [from_a_wheel, from_git])
def test_the_readme_and_the_demo_run_from_a_folder_with_an_app_of_its_own(
    source, repository, environment, packages, tmp_path
):
    venv.create(environment, symlinks=True, clear=True)
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    python, wanted = environment / "bin/python", source(repository, tmp_path)
    run(python, "-m", "pip", "install", *OFFLINE, "--ignore-installed", wanted, cwd=tmp_path)

    assert str(ROOT) not in run(python, "-c", "import sys; print(*sys.path)", cwd=tmp_path).split()
    assert files_in(packages / "app/console/static") == files_in(ROOT / "app/console/static")

    example = (ROOT / "README.md").read_text().partition("```python\n")[2].partition("```")[0]
    assert len([line for line in example.splitlines() if line]) == 5
    assert "Neighbor(word=" in run(python, "-c", example, cwd=tmp_path, WORDKILN_CACHE_DIR=KERNELS)

    work = tmp_path / "work"
    for name in ("app", "trainer", "migrations"):
        (work / name).mkdir(parents=True)
        (work / name / "__init__.py").write_text(f"raise SystemExit('the wrong {name}')")
    (work / "corpus.txt").write_bytes(corpus())
    demo = [environment / "bin/wordkiln", "demo", "corpus.txt", "--port", "0", "--exit"]
    shown = run(*demo, cwd=work, WORDKILN_CACHE_DIR=KERNELS, WORDKILN_TRAINER_NICE="0")
    assert "demo@1 has 50 words" in shown
    assert (work / "wordkiln-data/wordkiln.db").is_file()


def files_in(folder):
    return {path.relative_to(folder) for path in folder.rglob("*")}
