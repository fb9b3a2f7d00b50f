"""Our changes to Numba's compiler rely on its internals. These tests fail if those change."""

from wordkiln.jit.decorators import inline, kernel


@inline
def advance(position):
    return position + 2


def walk(steps):
    position = 0
    for _ in range(steps):
        position = advance(position)
    return position


def test_a_helper_given_a_variable_that_starts_as_a_constant_compiles_once(tmp_path, monkeypatch):
    monkeypatch.setenv("WORDKILN_CACHE_DIR", str(tmp_path))
    assert kernel(walk)(21) == 42
    assert len(advance.signatures) == 1
