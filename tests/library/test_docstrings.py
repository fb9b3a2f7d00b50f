"""Every public function and method has a docstring, with an example that runs."""

import doctest
import inspect
from pathlib import Path

import pytest

import wordkiln
import wordkiln.sklearn
from tests.harness.admin import ADMIN_KEY
from tests.harness.machine import Machine

CLASSES = [wordkiln.Model, wordkiln.RemoteModel, wordkiln.Client]
CLASSES += [getattr(wordkiln.sklearn, name) for name in wordkiln.sklearn.__all__]
OWNERS = [*CLASSES, wordkiln.model.AnyModel]
SCIKIT_LEARNS = {"get_params", "set_params"}
PUBLIC = {
    function.__qualname__: function
    for function in [
        wordkiln.train,
        wordkiln.load,
        *(method for each in OWNERS for _, method in inspect.getmembers(each, inspect.isfunction)),
    ]
    if function.__module__.startswith("wordkiln.")
    and not function.__name__.startswith("_")
    and function.__name__ not in SCIKIT_LEARNS
} | {each.__name__: each for each in CLASSES}


@pytest.fixture(scope="module")
def names(model, terms, tmp_path_factory):
    """The examples use short model names, so they have a server of their own."""
    with (
        Machine(tmp_path_factory.mktemp("docstrings")) as machine,
        wordkiln.Client(machine.up().url, ADMIN_KEY) as client,
    ):
        client.push("wiki", model)
        estimators = {name: getattr(wordkiln.sklearn, name) for name in wordkiln.sklearn.__all__}
        models = {"model": model, "terms": terms, "client": client}
        yield {"wordkiln": wordkiln, "Path": Path, **models, **estimators}


@pytest.mark.filterwarnings("ignore::wordkiln.errors.TrainingWarning")
@pytest.mark.parametrize("name", PUBLIC)
def test_the_example_runs(name, names, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = inspect.getdoc(PUBLIC[name]) or ""
    test = doctest.DocTestParser().get_doctest(text, dict(names), name, None, None)
    assert test.examples
    assert not doctest.DocTestRunner().run(test).failed
