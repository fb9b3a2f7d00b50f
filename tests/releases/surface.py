"""The names that this release offers: in Python, on the command line, as settings and over HTTP."""

import inspect
from operator import attrgetter

import wordkiln
from app.main import create_app
from wordkiln.cli.program import build_program
from wordkiln.service.settings import Settings

CLASSES = ["Client", "Model", "RemoteModel", "sklearn.TextVectorizer", "sklearn.TextClassifier"]


def surface(settings):
    errors = {
        name: error
        for name, error in vars(wordkiln.errors).items()
        if inspect.isclass(error) and issubclass(error, wordkiln.errors.WordkilnError)
    }
    results = {name: getattr(wordkiln, name) for name in wordkiln.__all__}
    return {
        "python": {f"wordkiln.{path}": _parameters(found) for path, found in _python_names()},
        "errors": {
            name: [base.__name__ for base in error.__mro__[1:] if base.__name__ in errors]
            for name, error in errors.items()
        },
        "results": {
            name: " ".join(kind._fields)
            for name, kind in results.items()
            if hasattr(kind, "_fields")
        },
        "commands": commands(),
        "settings": {"names": " ".join(Settings.model_fields)},
        "routes": routes(settings),
    }


def commands():
    return {
        name: " ".join(sorted(flag for each in command.params for flag in each.opts if "-" in flag))
        for name, command in build_program().commands.items()
    }


def routes(settings):
    """`?` marks a parameter, `>` a field of the request and `<` a field of the reply."""
    document = create_app(settings).openapi()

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

    def names(operation):
        yield from (f"?{parameter['name']}" for parameter in operation.get("parameters", []))
        yield from fields(body(operation.get("requestBody", {})), ">")
        for reply in operation["responses"].values():
            yield from fields(body(reply), "<")

    return {
        f"{method} {path}": " ".join(sorted(set(names(operation))))
        for path, methods in document["paths"].items()
        for method, operation in methods.items()
    }


def _python_names():
    yield from (("train", wordkiln.train), ("load", wordkiln.load))
    for path in CLASSES:
        found = attrgetter(path)(wordkiln)
        yield path, found
        if path == "Model":
            found = wordkiln.model.AnyModel  # It has the methods of every kind.
        for owner in found.__mro__:
            if owner.__module__.startswith("wordkiln."):
                public = (name for name in vars(owner) if not name.startswith("_"))
                yield from ((f"{path}.{name}", getattr(found, name)) for name in public)


def _parameters(found):
    """Return a callable's parameters, or None for a property or a class that only we construct."""
    if not callable(found) or found in (wordkiln.Model, wordkiln.RemoteModel):
        return None
    return [
        [name, each.kind.name, None if each.default is each.empty else repr(each.default)]
        for name, each in inspect.signature(found).parameters.items()
    ]
