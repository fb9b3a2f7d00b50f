"""Windows refuses to delete, truncate or replace a file that is open or mapped. Wine may not."""

import os
import subprocess
import sys

from tests.harness.programs import ROOT

STRICT = """
import os, sys, traceback
from pathlib import Path
import psutil
from wordkiln.runtime import locks
from wordkiln.storage import mapping

def held():
    process = psutil.Process()
    return {each.path for each in [*process.open_files(), *process.memory_maps()]}

def check(event, arguments):
    if event == "open" and arguments[2] & os.O_TRUNC or event in ("os.remove", "os.truncate"):
        paths = arguments[:1]
    else:
        paths = arguments[: {"os.rename": 2, "shutil.rmtree": 1}.get(event, 0)]
    # A temporary file that deletes itself is opened so that Windows allows it.
    if paths and not any(frame.name == "close" for frame in traceback.extract_stack(limit=4)):
        for path in (os.path.abspath(each) for each in paths if not isinstance(each, int)):
            for other in held() if path.startswith(sys.argv[1]) else ():
                if Path(other).is_relative_to(path):
                    print("Refused:", event, other, *traceback.format_stack(limit=6))

mapping.KEEPS_MAPS = sys.argv[2] == "linux"
sys.addaudithook(check)
from tests.platforms import everyday
everyday.main()
"""


def refusals(folder, system):
    command = [sys.executable, "-c", STRICT, folder, system]
    variables = os.environ | {"TMPDIR": str(folder)}
    return subprocess.check_output(command, cwd=ROOT, env=variables, text=True)


def test_as_on_windows_no_file_goes_while_it_is_open_or_mapped(tmp_path):
    assert refusals(tmp_path, "windows") == "All worked.\n"


def test_the_check_sees_the_mappings_that_linux_keeps(tmp_path):
    assert "Refused: os.rename" in refusals(tmp_path, "linux")
