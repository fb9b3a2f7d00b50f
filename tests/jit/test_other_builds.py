import os
import platform
import subprocess
import sys

from tests.harness.programs import BOUNDS_CHECKED, ROOT


def test_the_kernels_stay_in_bounds_and_need_no_more_than_avx2():
    variables = dict(BOUNDS_CHECKED)
    if platform.machine() == "x86_64":
        variables |= {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx2,+fma"}
    files = [
        ROOT / "tests/words/train/test_window_kernel.py",
        ROOT / "tests/words/train/test_glove_kernel.py",
        ROOT / "tests/training/contrastive/test_kernels.py",
        ROOT / "tests/classify/test_kernels.py",
    ]
    result = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", "-k", "not 100", *files],
        env=os.environ | variables,
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stdout
