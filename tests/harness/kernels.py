"""Sparing an installed copy the compile: Numba files its cache by the source's path."""

import os
import shutil
from pathlib import Path

import platformdirs
from numba.core.caching import UserProvidedCacheLocator

from tests.harness.programs import ROOT


def lend_kernels(packages, folder):
    """Fill a cache folder with the checkout's kernels. They serve only identical sources."""
    cache = Path(os.environ.get("WORDKILN_CACHE_DIR") or platformdirs.user_cache_dir("wordkiln"))
    name_of = UserProvidedCacheLocator.get_suitable_cache_subpath
    for module in ("wordkiln/native/__init__.py", "trainer/kernels/__init__.py"):
        for compiled in cache.glob(f"*/{name_of(ROOT / module)}"):
            copy = folder / compiled.parent.name / name_of(packages / module)
            shutil.copytree(compiled, copy, ignore=shutil.ignore_patterns("*.tmp.*"))
    return str(folder)
