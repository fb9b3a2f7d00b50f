import os
import subprocess
import sys

import pytest

from tests.harness.programs import ROOT

TESTS = """
import pytest
@pytest.fixture
def data(): pytest.skip("needs the corpora")
def test_data(data): pass
def test_library(): pytest.importorskip("not_installed")
def test_platform(): pytest.skip("needs x86")
"""


@pytest.mark.parametrize(
    ("variables", "summary"),
    [({}, "3 skipped"), ({"CI": "true"}, "1 failed, 1 skipped, 1 error")],
)
def test_in_ci_only_a_limit_of_the_platform_skips_a_test(tmp_path, variables, summary):
    (tmp_path / "test_sample.py").write_text(TESTS)
    plain = {"CI": "", "WORDKILN_TEST_SERVICES": "", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    result = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "-p", "tests.harness.no_skips"],
        cwd=tmp_path,
        env=os.environ | plain | variables | {"PYTHONPATH": str(ROOT)},
        capture_output=True,
        text=True,
    )
    assert result.stdout.splitlines()[-1].startswith(summary)


def test_this_suite_runs_with_the_plugin(pytestconfig):
    assert pytestconfig.pluginmanager.has_plugin("tests.harness.no_skips")
