import socket

from tests.harness.admin import AdminClient
from tests.harness.machine import Machine
from tests.harness.processes import wait_for
from tests.harness.texts import VECTORS
from tests.harness.watching import wait_until_gone


def part(server, module):
    return next((child for child in server.children() if module in child.cmdline()), None)


def test_up_replaces_a_dead_trainer_and_leaves_no_orphan_when_it_is_killed(machine):
    for name in ("app", "trainer"):
        (machine.folder / name).mkdir()
        (machine.folder / name / "__init__.py").write_text("raise SystemExit('not ours')")
    server = machine.up("--workers", 2, variables={"PYTHONPATH": str(machine.folder)})
    wait_for(lambda: "Wordkiln is at" in server.log)
    part(server, "trainer").kill()
    assert server.client.train("pets", VECTORS, "import")["version"] == 1
    wait_for(lambda: part(server, "trainer.job.child"))
    children = server.children()
    server.kill()
    wait_until_gone(children)


def test_a_port_in_use_is_a_one_line_error(machine):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = machine.run("up", "--port", taken.getsockname()[1])
    assert result.returncode == 1
    assert "--port" in result.stderr
    assert result.stderr.count("\n") == 1


def test_a_backup_of_a_running_service_restores_to_the_same_answers_and_key(tmp_path):
    question = "/v1/models/pets/neighbors?word=cat"
    with Machine(tmp_path / "old", admin_key=None) as old:
        server = old.up()
        key = old.settings.find_admin_key()
        with AdminClient(server.url, key) as client:
            job = client.train("pets", VECTORS, "import")
            answer = client.get(question).json()
        assert old.run("backup", tmp_path / "backup").returncode == 0
        children = server.children()
        assert server.stop() == 0
        wait_until_gone(children)
        assert key not in server.log

    with Machine(tmp_path / "new", admin_key=None) as new:
        assert new.run("restore", tmp_path / "backup").returncode == 0
        with AdminClient(new.serve().url, key) as client:
            assert (client.get(question).json(), client.job(job["id"])) == (answer, job)
        assert "already has" in new.run("restore", tmp_path / "backup").stderr
