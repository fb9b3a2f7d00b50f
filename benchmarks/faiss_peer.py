"""Faiss, set up to be as fast as it can be here."""

import os
from importlib import import_module
from typing import Any
from unittest.mock import patch

from llvmlite.binding import get_host_cpu_features

import_module("numpy")  # NumPy's own BLAS is recent, and is left to choose for itself.


def _load() -> Any:
    """Import Faiss, whose old OpenBLAS falls back to SSE unless it is told the CPU."""
    features, settings = get_host_cpu_features(), {}
    if features.get("avx2"):
        settings["OPENBLAS_CORETYPE"] = "SkylakeX" if features.get("avx512bw") else "Haswell"
    with patch.dict(os.environ, settings):
        module = import_module("faiss")
    # By default a few hundred queries are too few for BLAS, which is then several times faster.
    module.cvar.distance_compute_blas_threshold = 1000
    return module


faiss = _load()
