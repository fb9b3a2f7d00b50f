"""Every `sh` and `python` block of these pages runs, unless `<!-- not run -->` comes before it."""

import lzma
import os
import re
import shutil
import subprocess
import sys
from itertools import islice
from pathlib import Path

import pytest

from tests.harness.machine import Machine
from tests.harness.processes import DEADLINE
from tests.harness.programs import ROOT
from tests.harness.publishing import publish

PAGES = [
    "README.md",
    "docs/tutorial.md",
    "docs/cli.md",
    "docs/python.md",
    "docs/migrating.md",
    "docs/text-vectors.md",
    "docs/encoders.md",
    "docs/updating.md",
]
BLOCK = re.compile(r"^(<!-- not run -->\n+)?```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
STRICT_SHELL = """set -euo pipefail; curl() { command curl --fail-with-body "$@"; }\n"""


def as_script(page):
    """The page's blocks in order, as one Python program."""
    steps = []
    for skipped, language, code in BLOCK.findall(page):
        if not skipped and language == "python":
            steps.append(code)
        elif not skipped and language == "sh":
            shell = ["bash", "-c", STRICT_SHELL + code]
            steps.append(f"__import__('subprocess').run({shell!r}, check=True)")
    return "\n".join(steps)


def first_lines(path, count):
    with lzma.open(path, "rt", encoding="utf-8") as file:
        return "".join(islice(file, count))


@pytest.fixture(scope="module")
def reader(tmp_path_factory, shared_data, build_model):
    """Runs a script where the pages' reader would: by `articles/`, `zh/` and a running server."""
    english = first_lines(shared_data / "enwiki-17m.txt.xz", 17_000)
    chinese = first_lines(shared_data / "zhwiki-8m.txt.xz", 8000)
    version = build_model(english, params={"epochs": 1, "threads": 1})
    with Machine(tmp_path_factory.mktemp("reader")) as machine:
        for folder, text in {"articles": english, "zh": chinese}.items():
            (machine.folder / folder).mkdir()
            (machine.folder / folder / "wikipedia.txt").write_text(text, encoding="utf-8")
        own = shutil.ignore_patterns("tutorial.md")  # It has the examples' queries.
        shutil.copytree(ROOT / "docs", machine.folder / "docs", ignore=own)
        tickets = lzma.decompress((shared_data / "tasks/banking77/train.csv.xz").read_bytes())
        (machine.folder / "tickets.csv").write_bytes(
            b"text,category\n" + tickets.partition(b"\n")[2]
        )
        for model in ("demo", "wiki"):
            publish(machine.settings, version.folder, model)
        url = machine.up().url
        path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
        variables = machine.environment(url=url) | {"PATH": path, "no_proxy": "127.0.0.1"}

        def run(script):
            script = re.sub(r"(http://)?(127\.0\.0\.1|localhost):8000", url, script)
            return subprocess.run(
                [sys.executable, "-c", script],
                cwd=machine.folder,
                env=variables,
                capture_output=True,
                text=True,
                timeout=3 * DEADLINE,
            )

        yield run


@pytest.mark.parametrize("page", PAGES)
def test_the_examples_run(reader, page):
    script = as_script((ROOT / page).read_text(encoding="utf-8"))
    assert script or page == "README.md"
    done = reader(script)
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-4000:]


@pytest.mark.parametrize(
    ("name", "source", "printed"),
    [
        ("embedding_service", "articles/", "The river floods"),
        ("search_docs", "docs/", "\nhours\n"),
        ("triage_tickets", "tickets.csv", "card_arrival.*, \\[\\]"),
    ],
)
def test_each_script_is_the_tutorials_and_gives_the_right_answer(reader, name, source, printed):
    script = (ROOT / f"examples/{name}.py").read_text()
    body = script.partition("import sys\n\n")[2].replace("sys.argv[1]", f'"{source}"')
    assert body in (ROOT / "docs/tutorial.md").read_text()
    done = reader(f"import sys; sys.argv[1:] = [{source!r}]\n{script}")
    assert re.search(printed, done.stdout), done.stdout + done.stderr[-4000:]


def test_an_example_that_is_refused_fails(reader):
    refused = "```sh\ncurl http://127.0.0.1:8000/v1/models/absent | cat\necho on\n```"
    assert "no model named absent" in (done := reader(as_script(refused))).stdout
    assert done.returncode != 0
    assert as_script(f"<!-- not run -->\n{refused}") == ""
