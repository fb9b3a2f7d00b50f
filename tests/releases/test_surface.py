"""Each `surface.json` lists the names that a release offered. Every later one must keep them."""

import inspect
import json
from operator import attrgetter
from pathlib import Path

import pytest

import wordkiln
from tests.harness.machine import settings_for
from tests.releases.surface import commands, routes
from wordkiln.service.settings import Settings

# CHANGELOG.md has the upgrade step for each.
NEW_DEFAULTS = {("classify", "k"), ("classify", "threshold"), ("export", "format")}


@pytest.fixture(
    params=sorted(Path(__file__).parent.glob("*/surface.json")), ids=lambda path: path.parent.name
)
def surface(request):
    return json.loads(request.param.read_bytes())


def test_python_calls_still_bind_as_they_did(surface):
    for path, parameters in surface["python"].items():
        found = attrgetter(path.removeprefix("wordkiln."))(wordkiln)
        if parameters is None:
            continue
        now = inspect.signature(found).parameters
        for place, (name, kind, default) in enumerate(parameters):
            assert now[name].kind.name == kind, (path, name)
            assert kind != "POSITIONAL_OR_KEYWORD" or list(now)[place] == name, (path, name)
            is_kept = default in (None, repr(now[name].default))
            assert is_kept or (path.rpartition(".")[2], name) in NEW_DEFAULTS, (path, name)
        for added in map(now.get, now.keys() - {name for name, *_ in parameters}):
            assert added.default is not added.empty or added.kind is added.VAR_KEYWORD, path


def test_errors_keep_their_kinds_and_results_their_fields(surface):
    for name, bases in surface["errors"].items():
        error = getattr(wordkiln.errors, name)
        assert all(issubclass(error, getattr(wordkiln.errors, base)) for base in bases)
    for name, fields in surface["results"].items():
        assert getattr(wordkiln, name)._fields == tuple(fields.split())


def lost(then, now):
    missing = {key: set(names.split()) - set(now[key].split()) for key, names in then.items()}
    return {key: names for key, names in missing.items() if names}


def test_commands_keep_their_flags_and_settings_their_names(surface):
    assert lost(surface["commands"], commands()) == {}
    assert set(surface["settings"]["names"].split()) <= Settings.model_fields.keys()


def test_routes_keep_their_parameters_and_fields(surface, tmp_path):
    assert lost(surface["routes"], routes(settings_for(tmp_path))) == {}
