"""The sources of earlier releases, from the git history."""

import subprocess
from pathlib import Path

COMMITS = {"0.1.0": "37cf1b6", "0.2.0": "142e596"}
CHECKOUT = Path(__file__).parents[1]


def unpack(release: str, scratch: Path) -> Path:
    (folder := scratch / release).mkdir()
    archive = subprocess.check_output(["git", "archive", COMMITS[release]], cwd=CHECKOUT)
    subprocess.run(["tar", "-x"], input=archive, cwd=folder, check=True)
    return folder


def importing(sources: Path) -> dict[str, str]:
    return {"PYTHONPATH": str(sources), "PYTHONSAFEPATH": "1"}
