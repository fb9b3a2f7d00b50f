"""The README's Python examples in a new process, with an empty compile cache.

An install from a git URL has the sources alone, and is compared with release 0.2.0. The wheel of
`make wheel` carries compiled kernels, and is compared with the sources once their cache is full.
Every side has its bytecode, as it would after `pip install`.
"""

import os
import re
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import mkdtemp
from zipfile import ZipFile

from benchmarks.harness import Bench, Figure, alternating, timed
from benchmarks.releases import CHECKOUT, importing, unpack


def run(bench: Bench) -> Iterator[Figure]:
    blocks = re.findall(r"```python\n(.*?)```", (CHECKOUT / "README.md").read_text(), re.S)
    subprocess.run(["make", "wheel"], cwd=CHECKOUT, check=True)
    with ZipFile(max(CHECKOUT.glob("dist/*.whl"), key=os.path.getmtime)) as archive:
        archive.extractall(wheel := bench.scratch / "wheel")
    old, full = unpack("0.2.0", bench.scratch), mkdtemp(dir=bench.scratch)
    for sources in (old, wheel, CHECKOUT):
        subprocess.run([sys.executable, "-m", "compileall", "-q", sources / "wordkiln"], check=True)

    def seconds(sources: Path, cache: str | None = None) -> float:
        folder = mkdtemp(dir=bench.scratch)
        variables = (
            os.environ | importing(sources) | {"WORDKILN_CACHE_DIR": cache or f"{folder}/cache"}
        )
        command = [sys.executable, "-c", "\n".join(blocks)]
        return timed(lambda: subprocess.check_output(command, cwd=folder, env=variables))[0]

    seconds(CHECKOUT, full)
    sides = [partial(seconds, sources) for sources in (CHECKOUT, old, wheel)]
    cold, before, shipped, warm = alternating(*sides, partial(seconds, CHECKOUT, full))
    yield Figure.of("The README's examples, from git", "Release 0.2.0", cold, before)
    yield Figure.of("The same, from the wheel", "Ourselves, warm", shipped, warm)
