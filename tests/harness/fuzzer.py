"""Running Schemathesis against a test's own server."""

import os
import subprocess
import sys

from tests.harness.admin import ADMIN_KEY
from tests.harness.programs import ROOT

CHECKS = (
    "not_a_server_error,status_code_conformance,content_type_conformance,"
    "response_headers_conformance,response_schema_conformance"
)


def fuzz(server, folder, hooks=None, **chosen):
    """Fail on any finding, and return the report. `folder` may hold a schemathesis.toml."""
    options = {
        "checks": CHECKS,
        "header": f"Authorization: Bearer {ADMIN_KEY}",
        "mode": "all",
        "seed": 1,
        "request_timeout": 60,
        "max_redirects": 0,
        "suppress_health_check": "all",
    }
    command = [sys.executable, "-c", "from schemathesis.cli import schemathesis as m; m()"]
    command += ["run", f"{server.url}/openapi.json"]
    command += [f"--{name.replace('_', '-')}={value}" for name, value in (options | chosen).items()]
    variables = os.environ | {"PYTHONPATH": os.pathsep.join([os.environ["PYTHONPATH"], str(ROOT)])}
    variables |= {"SCHEMATHESIS_HOOKS": hooks} if hooks else {}
    run = subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr
    assert '"level": "error"' not in server.log
    return run.stdout
