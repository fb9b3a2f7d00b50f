"""Each `surface.json` lists a release's names. Later releases keep those that the docs name."""

import inspect
import json
import re
from operator import attrgetter
from pathlib import Path

import pytest

import wordkiln
from tests.harness.machine import settings_for
from tests.releases.surface import commands, routes
from wordkiln.service.settings import Settings

# CHANGELOG.md has the upgrade step for each.
NEW_DEFAULTS = {("classify", "k"), ("classify", "threshold"), ("export", "format")}

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *ROOT.glob("docs/*.md")]
MAINTAINER_PAGES = {"architecture.md", "benchmarks.md", "format.md"}
CODE = " ".join(
    span
    for page in PAGES
    if page.name not in MAINTAINER_PAGES
    for span in re.findall(r"```.*?```|`[^`]+`", page.read_text(encoding="utf-8"), re.S)
)
DOCUMENTED = set(re.findall(r"\w+", CODE))
# The docs use these words for other things, never for a model's attributes.
UNDOCUMENTED = {f"wordkiln.Model.{name}" for name in ("embeddings", "version", "content")}


@pytest.fixture(
    params=sorted(Path(__file__).parent.glob("*/surface.json")), ids=lambda path: path.parent.name
)
def surface(request):
    return json.loads(request.param.read_bytes())


@pytest.fixture(scope="module")
def models():
    """One stored model of each kind."""
    versions = Path(__file__).parent / "0.2.0/data/versions"
    names = ("word2vec", "nnlm", "tfidf", "index", "classifier")
    return [wordkiln.load(next(versions.glob(f"{name}-*"))) for name in names]


def definitions(path, models):
    """Return what a recorded name means now. A model's member may belong to several kinds."""
    owner, _, name = path.rpartition(".")
    if owner != "wordkiln.Model":
        return [attrgetter(path.removeprefix("wordkiln."))(wordkiln)]
    return [getattr(type(model), name) for model in models if hasattr(type(model), name)]


def assert_binds_as_before(path, function, parameters):
    now = inspect.signature(function).parameters
    for place, (name, kind, default) in enumerate(parameters):
        assert now[name].kind.name == kind, (path, name)
        assert kind != "POSITIONAL_OR_KEYWORD" or list(now)[place] == name, (path, name)
        is_kept = default in (None, repr(now[name].default))
        assert is_kept or (path.rpartition(".")[2], name) in NEW_DEFAULTS, (path, name)
    for added in map(now.get, now.keys() - {name for name, *_ in parameters}):
        assert added.default is not added.empty or added.kind is added.VAR_KEYWORD, path


def test_documented_python_calls_still_bind_as_they_did(surface, models):
    for path, parameters in surface["python"].items():
        if path.rpartition(".")[2] in DOCUMENTED and path not in UNDOCUMENTED:
            found = definitions(path, models)
            assert found, path
            for function in found if parameters is not None else ():
                assert_binds_as_before(path, function, parameters)


def test_documented_errors_keep_their_bases_and_results_their_fields(surface):
    for name in surface["errors"].keys() & DOCUMENTED:
        error, bases = getattr(wordkiln.errors, name), surface["errors"][name]
        assert all(issubclass(error, getattr(wordkiln.errors, base)) for base in bases)
    for name in surface["results"].keys() & DOCUMENTED:
        assert getattr(wordkiln, name)._fields == tuple(surface["results"][name].split())


def lost(then, now):
    missing = {key: set(names.split()) - set(now[key].split()) for key, names in then.items()}
    return {key: names for key, names in missing.items() if names}


def test_commands_keep_their_flags_and_settings_their_names(surface):
    assert lost(surface["commands"], commands()) == {}
    assert set(surface["settings"]["names"].split()) <= Settings.model_fields.keys()


def test_routes_keep_their_parameters_and_fields(surface, tmp_path):
    assert lost(surface["routes"], routes(settings_for(tmp_path))) == {}
