"""The image's install, start and health commands, outside a container."""

import os
import re
import shlex
import shutil
import site
import subprocess
import sys
import sysconfig
from contextlib import closing
from pathlib import Path

from tests.deployment import image
from tests.harness.admin import AdminClient
from tests.harness.processes import DEADLINE, Process, unused_port
from tests.harness.programs import KERNELS, ROOT
from tests.harness.texts import VECTORS
from wordkiln.cli.service.processes import _STOP_SECONDS


def copy_sources(folder):
    folder.mkdir()
    for source, target in image.copied_from_the_checkout():
        if (ROOT / source).is_dir():
            shutil.copytree(ROOT / source, folder / target)
        else:
            shutil.copy(ROOT / source, folder / target)


def install(sources, prefix):
    """The dependencies are borrowed from this environment, so pip checks them but fetches none."""
    script = image.instructions("RUN")[0].replace("/opt/wordkiln", str(prefix))
    create, fill = map(shlex.split, script.split("&&"))
    subprocess.run([sys.executable, *create[1:]], check=True, timeout=DEADLINE)
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": prefix}))
    (packages / "borrowed.pth").write_text("\n".join(site.getsitepackages()))
    offline = ["--no-index", "--no-build-isolation"]
    subprocess.run([*fill, *offline], cwd=sources, check=True, timeout=DEADLINE)
    return packages


def test_the_image_runs_as_no_root_and_is_sent_all_that_it_copies():
    assert image.instructions("USER") == ["10001"]
    sent = (ROOT / ".dockerignore").read_text().split()
    assert all(f"!{source}" in sent for source, _ in image.copied_from_the_checkout())


def test_docker_is_told_to_wait_for_longer_than_a_stop_can_take():
    for file, pattern in {
        "docs/scaling.md": r"docker run .*--stop-timeout (\d+)",
        "docker-compose.yml": r"stop_grace_period: (\d+)s",
    }.items():
        [seconds] = re.findall(pattern, (ROOT / file).read_text())
        assert int(seconds) > _STOP_SECONDS


def test_the_images_commands_install_start_and_stop_a_working_service(tmp_path):
    prefix, data, port = tmp_path / "opt", tmp_path / "data", unused_port()
    copy_sources(tmp_path / "src")
    packages = install(tmp_path / "src", prefix)
    assert (packages / "wordkiln/service/db/migrations/env.py").exists()
    shutil.rmtree(tmp_path / "src")
    data.mkdir()

    def here(text):
        for inside, outside in {"0.0.0.0": "127.0.0.1", "8000": port}.items():
            text = text.replace(inside, str(outside))
        return text

    assert image.variables()["PATH"] == "/opt/wordkiln/bin:$PATH"
    assert [image.variables()["WORDKILN_DATA_DIR"]] == image.instructions("VOLUME")
    environment = {
        "PATH": f"{prefix}/bin:{os.defpath}",
        "WORDKILN_DATA_DIR": str(data),
        "WORDKILN_CACHE_DIR": KERNELS,
    }
    start, health = (list(map(here, image.command(name))) for name in ("CMD", "HEALTHCHECK"))

    def healthy():
        return subprocess.run(health, env=environment, capture_output=True).returncode == 0

    assert not healthy()
    with closing(Process(start, tmp_path / "log", env=environment, cwd=data)) as service:
        service.start().wait_until(lambda: "Wordkiln is at" in service.log, "the service")
        assert healthy()
        key = (data / "admin.key").read_text().strip()
        with AdminClient(f"http://127.0.0.1:{port}", key) as client:
            client.headers["X-Forwarded-For"] = "172.17.0.1"  # The host is beyond loopback.
            client.train("pets", VECTORS, "import")
            assert client.get("/v1/models", headers={"Authorization": ""}).status_code == 401
            answer = client.get("/v1/models/pets/neighbors?word=cat").json()
        assert answer["results"][0]["word"] == "dog"
        assert service.stop() == 0
