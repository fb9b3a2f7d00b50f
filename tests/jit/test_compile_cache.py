import subprocess
import sys
from importlib import import_module
from unittest.mock import patch

import platformdirs
import pytest
from numba.core.codegen import JITCodeLibrary

from wordkiln.jit import cache as compile_cache
from wordkiln.jit import decorators as jit


def double(x):
    return 2 * x


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("WORDKILN_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


def comes_from_cache():
    """Call the kernel as a new process would."""
    kernel = jit.kernel(double)
    assert kernel(21) == 42
    return bool(kernel.stats.cache_hits)


@pytest.mark.parametrize(
    ("statement", "name"),
    [
        ("from feature.middle import FACTOR", "FACTOR"),
        ("from feature import (\n    middle,\n)", "middle.FACTOR"),
        ("import feature.middle as middle", "middle.FACTOR"),
    ],
)
def test_a_change_to_an_indirect_import_changes_the_file(tmp_path, statement, name):
    def cache_path(factor):
        (tmp_path / "feature/leaf.py").write_text(f"FACTOR = {factor}\n")
        compile_cache._scan_module.cache_clear()
        compile_cache._source_digest.cache_clear()
        return jit.kernel(import_module("feature.kernels").scale)._cache.file_name([])

    (tmp_path / "feature").mkdir()
    (tmp_path / "feature/middle.py").write_text("from feature.leaf import FACTOR\n")
    source = f"{statement}\ndef scale(x): return {name} * x\n"
    (tmp_path / "feature/kernels.py").write_text(source)
    with patch.dict(sys.modules), patch.object(sys, "path", [str(tmp_path), *sys.path]):
        assert cache_path(2) == cache_path(2) != cache_path(3)


def zero_the_machine_code(content):
    start = content.index(b"\x7fELF") + 64
    return content[:start] + bytes(64) + content[start + 64 :]


@pytest.mark.parametrize(
    "damage",
    [lambda content: b"", lambda content: content[: len(content) // 2], zero_the_machine_code],
)
def test_a_damaged_file_is_compiled_again_once(cache, damage):
    assert not comes_from_cache()
    (path,) = cache.iterdir()
    path.write_bytes(damage(path.read_bytes()))
    assert [comes_from_cache(), comes_from_cache()] == [False, True]


def test_cached_kernels_run_without_numbas_compiler():
    """A kernel that calls an array's `max` or `sum` would import the compiler and SciPy."""
    script = """if True:
        import sys, wordkiln, wordkiln.words.warmup
        wordkiln.words.warmup.warm_kernels()
        assert wordkiln.train(["a b c"] * 9, params={"sample": 0}).neighbors("a")
        print("numba.np.linalg" in sys.modules)
    """
    _, cached = (subprocess.check_output([sys.executable, "-c", script]) for _ in range(2))
    assert cached == b"False\n"


def test_a_kernel_that_numba_cannot_cache_still_runs(cache, monkeypatch):
    """Numba cannot cache a kernel under NUMBA_OPT=0."""
    monkeypatch.setattr(JITCodeLibrary, "has_dynamic_globals", True)
    assert [comes_from_cache(), comes_from_cache()] == [False, False]


def test_a_folder_that_cannot_be_written_costs_one_warning(cache, caplog):
    cache.write_text("Even root cannot make a folder here.")
    compile_cache._warn_once.cache_clear()
    assert [comes_from_cache(), comes_from_cache()] == [False, False]
    assert caplog.text.count("Set WORDKILN_CACHE_DIR") == 1


def test_a_user_with_no_home_needs_no_cache(tmp_path, monkeypatch):
    def no_home(name):
        raise RuntimeError("could not determine the home directory")

    monkeypatch.delenv("WORDKILN_CACHE_DIR", raising=False)
    monkeypatch.setattr(platformdirs, "user_cache_dir", no_home)
    monkeypatch.chdir(tmp_path)
    assert not comes_from_cache()
    assert not list(tmp_path.iterdir())


def test_each_signature_has_its_own_code(cache):
    assert not comes_from_cache()
    assert [jit.kernel(double)(0.25), jit.kernel(double)(3)] == [0.5, 6]


def test_a_shipped_kernel_is_used_only_where_it_fits(cache, tmp_path, monkeypatch):
    assert not comes_from_cache()
    monkeypatch.setattr(compile_cache, "SHIPPED", cache.rename(tmp_path / "shipped"))
    assert comes_from_cache()
    assert not cache.exists()
    for name in ("_PLATFORM", "_COMPILER"):
        with patch.object(compile_cache, name, "another"):
            assert not comes_from_cache()
