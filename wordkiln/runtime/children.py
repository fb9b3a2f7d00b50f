"""Starting another Python, which finds modules where this one does."""

import os
import sys
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen


def start_python(program: str, stderr: int | None = DEVNULL, **variables: str) -> Popen[bytes]:
    """Run some code with pipes for its input and output. The working folder hides no module."""
    folders = [*filter(None, sys.path), str(Path(__file__).parents[2])]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(folders)} | variables
    command = [sys.executable, "-P", "-c", program]
    return Popen(command, stdin=PIPE, stdout=PIPE, stderr=stderr, env=environment)
