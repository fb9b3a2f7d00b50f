import os
import pty
import re
import signal
import subprocess
from pathlib import Path

from tests.client.samples import SLOW, WORDS
from tests.harness.processes import DEADLINE
from tests.harness.texts import corpus
from wordkiln.service.processes import command


def test_train_takes_files_folders_and_patterns(cli, service):
    for name in ("one.txt", "folder/two.txt", "more/three.txt", "more/left.csv"):
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_bytes(corpus())
    options = ["--dim", 8, "--threads", 1, "--set", "architecture=cbow", "--no-alias", "--json"]
    trained = cli("train", "cli-trained", "one.txt", "folder", "more/*.txt", *options)
    assert (trained.json["state"], trained.json["version"]) == ("succeeded", 1)
    assert re.search(r"^uploading +100%", trained.err, re.MULTILINE)
    info = service.client.get("/v1/models/cli-trained@1").json()
    assert (info["dim"], info["spec"]["params"]["architecture"], info["aliases"]) == (8, "cbow", [])
    assert info["metrics"]["documents"] == 600
    assert cli("jobs", "--model", "cli-trained").rows[1][-2:] == ["succeeded", "cli-trained@1"]


def test_an_import_is_scored(cli):
    Path("vectors.txt").write_text(WORDS)
    Path("questions.txt").write_text(": royal\nman king woman queen\n")
    assert cli("import", "cli-imported", "vectors.txt").out.endswith("published cli-imported@1.\n")
    scored = cli("evaluate", "cli-imported", "--analogies", "questions.txt")
    assert scored.rows[-1] == ["questions.txt", "1.0000", "1.0000"]


def test_a_terminal_gets_bars_and_ctrl_c_leaves_the_job_running(cli, service):
    Path("long.txt").write_bytes(corpus(5000))
    settings = [f"--set={name}={value}" for name, value in SLOW.items()]
    screen, terminal = pty.openpty()
    with subprocess.Popen(
        command("wordkiln", "train", "cli-long", "long.txt", *settings),
        stderr=terminal,
        env=os.environ | {"TERM": "xterm", "COLUMNS": "100", "TTY_INTERACTIVE": "1"},
    ) as process:
        os.close(terminal)
        try:
            drawn = read_until(screen, r"training.*━.*words/s, loss")
            process.send_signal(signal.SIGINT)
            said = read_until(screen, r"wordkiln cancel \w+`")
            assert process.wait(DEADLINE) == 130
        finally:
            process.kill()
            os.close(screen)
            [job] = cli("jobs", "--model", "cli-long", "--json").json["data"]
            cancelled = cli("cancel", job["id"])
    assert re.search("uploading.*━.*100%", drawn)
    assert f"Job {job['id']} goes on running" in said
    assert (job["state"], cancelled.status) == ("running", 0)
    followed = cli("jobs", job["id"], "--follow")
    assert followed.status == 1
    assert followed.err.endswith("was cancelled; nothing was published.\n")


def read_until(screen, pattern):
    """Reading fails once the process has ended."""
    shown = b""
    while not re.search(pattern, text := shown.decode(errors="replace")):
        shown += os.read(screen, 65536)
    return text
