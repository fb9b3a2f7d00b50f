"""Finding the programs that `.ci/services` installs."""

import os
import shutil
from pathlib import Path

import platformdirs
import pytest

ROOT = Path(__file__).parents[2]
KERNELS = os.environ.get("WORDKILN_CACHE_DIR") or platformdirs.user_cache_dir("wordkiln")
"""The compile cache. An installed copy of the same sources can share it."""
BOUNDS_CHECKED = {"NUMBA_BOUNDSCHECK": "1", "NUMBA_OPT": "1"}
"""Variables for a build that checks each index."""
PGVECTOR = [ROOT / ".ci/tools/pgvector/bin", Path("/opt/wordkiln-pgvector/bin")]
"""Where the programs of a PostgreSQL that has pgvector are."""


def program(name, folders=None):
    """Its path. Without it a test is skipped, or in CI fails."""
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    folders = folders or [ROOT / ".ci/tools/bin", *debian, "/usr/sbin", os.environ["PATH"]]
    if found := shutil.which(name, path=os.pathsep.join(map(str, folders))):
        return found
    return pytest.skip(f"{name} is not installed; .ci/services installs it")
