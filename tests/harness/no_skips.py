"""A pytest plugin: in CI, a test that would be skipped fails, so that none is lost unnoticed."""

import os

import pytest

PLATFORM_LIMITS = ("needs x86", "needs to mount a small disk in a namespace")
"""The skips that remain, since installing something would not help."""


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _failed_if_skipped((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _failed_if_skipped((yield))


def _failed_if_skipped(report):
    in_ci = os.environ.get("CI") or os.environ.get("WORDKILN_TEST_SERVICES")
    if in_ci and report.skipped and not hasattr(report, "wasxfail"):
        reason = report.longrepr[2].removeprefix("Skipped: ")
        if reason not in PLATFORM_LIMITS:
            report.outcome, report.longrepr = "failed", f"CI skips no test: {reason}"
    return report
