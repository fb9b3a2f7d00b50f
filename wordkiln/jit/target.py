"""The classes of CPU that kernels are compiled for, so that compiled code can travel."""

import os
import platform
from functools import cache
from typing import Any

from llvmlite.binding import get_host_cpu_features
from numba import config
from numba.core.codegen import JITCPUCodegen

_V2 = "popcnt sse4.2 ssse3"
_V3 = f"{_V2} avx2 bmi bmi2 f16c fma lzcnt movbe"
_V4 = f"{_V3} avx512bw avx512cd avx512dq avx512f avx512vl"
X86_CLASSES = {
    "x86-64-v4+vnni": f"{_V4} avx512vnni",
    "x86-64-v4": _V4,
    "x86-64-v3": _V3,
    "x86-64-v2": _V2,
    "x86-64": "",
}
"""LLVM's levels, and the last with VNNI too, best first, with the features that each needs."""

IS_X86 = platform.machine().lower() in ("x86_64", "amd64")


def _chosen() -> tuple[str, str]:
    """Return the class of CPU, and the features that kernels may use."""
    if config.CPU_NAME:
        return config.CPU_NAME, config.CPU_FEATURES or ""
    if not IS_X86:
        return "generic", ""
    own = {name for name, present in get_host_cpu_features().items() if present}
    best = next(name for name, needed in X86_CLASSES.items() if own.issuperset(needed.split()))
    name = os.environ.get("WORDKILN_CPU") or best  # `compile --ship` also builds for other classes.
    needed = X86_CLASSES[name].split()
    # The few CPUs with AVX2 that have no prefetch for writing ignore that instruction.
    features = [*needed, *["prfchw"] * ("avx2" in needed)]
    return name, ",".join(f"+{feature}" for feature in features)


CPU, FEATURES = _chosen()


class _Codegen(JITCPUCodegen):  # type: ignore[misc]
    def _get_host_cpu_name(self) -> str:
        return CPU.partition("+")[0]

    def _get_host_cpu_features(self) -> str:
        return FEATURES


@cache
def codegen() -> Any:
    """Return our own code generator. Numba's, which the user's code may use, is left as it is."""
    return _Codegen("wordkiln")
