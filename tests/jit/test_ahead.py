"""Compiling ahead of need, and for other CPUs."""

import json
import os
import platform
import subprocess
import sys

import psutil
import pytest

from tests.harness.programs import ROOT
from wordkiln.jit import signatures, target
from wordkiln.jit.simd import LANES
from wordkiln.runtime.resources import available_cores


def python(program, **variables):
    command = [sys.executable, "-c", program]
    return subprocess.check_output(command, env=os.environ | variables, text=True, timeout=300)


def test_the_list_of_signatures_is_current(tmp_path):
    subprocess.run(
        [sys.executable, "-m", "tests.jit.rehearsals", tmp_path / "now"], cwd=ROOT, check=True
    )

    def kernels(lines):
        """A row's span, and so a specialised kernel's constant, follows the CPU."""
        found = map(json.loads, lines.splitlines())
        return {json.dumps([name, LANES == 8 and own, types]) for _, name, own, types in found}

    now, listed = (kernels(path.read_text()) for path in (tmp_path / "now", signatures.LIST))
    assert now == listed, "Run `make signatures`."


def test_each_listed_signature_describes_itself():
    for each in signatures.listed():
        dispatcher, arguments = each.resolve()
        assert signatures.Signature.of(dispatcher.py_func, arguments).arguments == each.arguments


@pytest.mark.skipif(available_cores() < 2, reason="needs a second core")
def test_a_first_miss_starts_helpers_that_compile_what_comes_later_and_end_with_it(tmp_path):
    program = """if True:
        import time, psutil
        from wordkiln.jit import ahead, strings
        ahead.expect("classifier")
        first, arguments = ahead.listed()[0].resolve()
        first.compile(arguments)
        last, arguments = [own for own in ahead.listed() if "classifier" in own.jobs][-1].resolve()
        while not last._cache.has(arguments):
            time.sleep(0.05)
        last.compile(arguments)
        print(len(last.stats.cache_hits), psutil.Process().children()[0].pid)
    """
    hits, helper = map(int, python(program, WORDKILN_CACHE_DIR=str(tmp_path)).split())
    assert (hits, psutil.pid_exists(helper)) == (1, False)


@pytest.mark.skipif(not target.IS_X86, reason="compiles for x86")
def test_code_is_compiled_for_a_class_of_cpu_and_the_users_own_is_not(tmp_path):
    program = """if True:
        import numba
        from wordkiln.jit.decorators import kernel
        from wordkiln.jit.signatures import listed
        dispatcher, arguments = next(own for own in listed() if "add_rows" in own.kernel).resolve()
        type(dispatcher).compile(dispatcher, arguments)
        print(dispatcher.inspect_asm(arguments).count("zmm") > 0, numba.config.CPU_NAME)
    """
    for cpu, is_wide in ("x86-64-v3", False), ("x86-64-v4", True):
        assert (
            python(program, WORDKILN_CPU=cpu, WORDKILN_CACHE_DIR=str(tmp_path))
            == f"{is_wide} None\n"
        )


@pytest.mark.skipif(platform.machine() != "x86_64", reason="needs x86")
@pytest.mark.parametrize(
    ("cpu", "expected"),
    [("x86-64-v3", "8 False"), ("x86-64-v4", "16 False"), ("x86-64-v4+vnni", "16 True")],
)
def test_byte_products_follow_the_class_of_cpu_and_not_the_host(cpu, expected):
    program = "from wordkiln.vectors.kernels.byte_products import *; print(LANES, VNNI)"
    printed = subprocess.check_output(
        [sys.executable, "-c", program], env=os.environ | {"WORDKILN_CPU": cpu}, text=True
    )
    assert printed.strip() == expected
