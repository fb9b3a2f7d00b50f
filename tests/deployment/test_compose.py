"""The compose file, as `docker-compose config` reads it. No container is started."""

import json
import os
import subprocess
from urllib.parse import urlsplit

import pytest

from tests.harness.programs import ROOT, program
from wordkiln.cli.program import build_program
from wordkiln.service.settings import Settings


def configured(*options, **variables):
    arguments = ["--env-file", os.devnull, "--file", ROOT / "docker-compose.yml", *options]
    result = subprocess.run(
        [program("docker-compose"), *arguments, "config", "--format", "json"],
        env=variables,
        capture_output=True,
        text=True,
    )
    assert (result.returncode, result.stderr) == (0, "")
    return json.loads(result.stdout)["services"]


@pytest.fixture(scope="module")
def services():
    return configured("--profile", "s3", WORDKILN_STORE_URL="s3://wordkiln")


def test_the_store_is_left_out_unless_its_profile_is_asked_for(services):
    assert configured().keys() == {"api", "trainer", "migrate", "postgres", "secrets"}
    assert services["api"]["environment"]["WORDKILN_STORE_URL"] == "s3://wordkiln"
    assert services["migrate"]["depends_on"]["s3"]["condition"] == "service_healthy"


@pytest.mark.parametrize("name", ["api", "trainer"])
def test_a_replica_waits_for_the_migration_and_can_be_scaled(services, name):
    service = services[name]
    assert service["depends_on"]["migrate"]["condition"] == "service_completed_successfully"
    assert service["healthcheck"]["test"]
    assert "container_name" not in service
    assert not any(port.get("published") for port in service.get("ports", []))


def test_the_api_is_private_unless_the_operator_says_otherwise(services):
    assert [port["host_ip"] for port in services["api"]["ports"]] == ["127.0.0.1"]
    assert not services["api"]["environment"]["WORDKILN_PUBLIC"]
    chosen = configured(WORDKILN_PORT="8000", WORDKILN_PUBLIC="true")["api"]
    assert [(port["host_ip"], port["published"]) for port in chosen["ports"]] == [
        ("127.0.0.1", "8000")
    ]
    assert chosen["environment"]["WORDKILN_PUBLIC"] == "true"


@pytest.mark.parametrize("name", ["api", "trainer", "migrate"])
def test_commands_and_variables_are_ones_that_wordkiln_knows(services, name):
    _, command, *arguments = services[name]["command"]
    build_program().commands[command].make_context(command, arguments)
    known = {f"WORDKILN_{field.upper()}" for field in [*Settings.model_fields, "secrets_dir"]}
    assert services[name]["environment"].keys() <= known


def test_passwords_are_random_made_once_and_reach_the_settings(services, tmp_path, monkeypatch):
    def make(folder):
        folder.mkdir(exist_ok=True)
        (script,) = services["secrets"]["command"]
        script = script.replace("$$", "$").replace("cd /secrets", f"cd {folder}")
        subprocess.run([*services["secrets"]["entrypoint"], script], check=True)
        return {path.name: path.read_text() for path in folder.iterdir()}

    made = make(tmp_path / "a")
    assert make(tmp_path / "a") == made
    assert not made.items() & make(tmp_path / "b").items()

    monkeypatch.setattr(os, "environ", services["api"]["environment"])
    settings = Settings(_secrets_dir=tmp_path / "a")
    assert urlsplit(settings.database_url).password == made["postgres_password"]
    (identity,) = json.loads(made["s3.json"])["identities"]
    keys = {"accessKey": settings.s3_access_key_id, "secretKey": settings.s3_secret_access_key}
    assert identity["credentials"] == [keys]
    assert settings.admin_key is None
