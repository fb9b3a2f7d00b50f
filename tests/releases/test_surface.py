"""Each `surface.json` lists the names that a release offered. Every later one must keep them."""

import inspect
import json
from operator import attrgetter
from pathlib import Path

import pytest

import wordkiln
from app.main import create_app
from tests.harness.machine import settings_for
from wordkiln.cli.program import build_program
from wordkiln.settings import Settings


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
            assert default in (None, repr(now[name].default)), (path, name)
        for added in map(now.get, now.keys() - {name for name, *_ in parameters}):
            assert added.default is not added.empty or added.kind is added.VAR_KEYWORD, path


def test_errors_keep_their_kinds_and_results_their_fields(surface):
    for name, bases in surface["errors"].items():
        error = getattr(wordkiln.errors, name)
        assert all(issubclass(error, getattr(wordkiln.errors, base)) for base in bases)
    for name, fields in surface["results"].items():
        assert getattr(wordkiln, name)._fields == tuple(fields.split())


def test_commands_keep_their_flags_and_settings_their_names(surface):
    commands = build_program().commands
    for name, flags in surface["commands"].items():
        assert set(flags.split()) <= {flag for each in commands[name].params for flag in each.opts}
    assert set(surface["settings"]["names"].split()) <= Settings.model_fields.keys()


def test_routes_keep_their_parameters_and_fields(surface, tmp_path):
    """`?` marks a parameter, `>` a field of the request and `<` a field of the reply."""
    document = create_app(settings_for(tmp_path)).openapi()

    def fields(schema, prefix):
        if "$ref" in schema:
            schema = document["components"]["schemas"][schema["$ref"].rpartition("/")[2]]
        members = [
            each for key in ("anyOf", "oneOf", "prefixItems") for each in schema.get(key, [])
        ]
        for member in filter(None, [*members, schema.get("items")]):
            yield from fields(member, prefix)
        for name, field in schema.get("properties", {}).items():
            yield prefix + name
            yield from fields(field, f"{prefix}{name}.")

    def body(part):
        return part.get("content", {}).get("application/json", {}).get("schema", {})

    for route, names in surface["routes"].items():
        method, path = route.split()
        operation = document["paths"][path][method]
        now = {f"?{parameter['name']}" for parameter in operation.get("parameters", [])}
        now.update(fields(body(operation.get("requestBody", {})), ">"))
        for reply in operation["responses"].values():
            now.update(fields(body(reply), "<"))
        assert set(names.split()) - now == set(), route
