"""Reading the Dockerfile, so that tests run its very commands."""

import json
import shlex

from tests.harness.programs import ROOT

_LINES = (ROOT / "Dockerfile").read_text().replace("\\\n", " ").splitlines()


def instructions(name):
    """The arguments of each instruction of one kind, in order."""
    return [line.removeprefix(name).strip() for line in _LINES if line.startswith(f"{name} ")]


def command(name):
    """The list that ends a CMD or a HEALTHCHECK."""
    (text,) = instructions(name)
    return json.loads(text[text.index("[") :])


def variables():
    return dict(pair.split("=", 1) for text in instructions("ENV") for pair in shlex.split(text))


def copied_from_the_checkout():
    """Pairs of a source and the place that it is copied to."""
    copies = [text.split() for text in instructions("COPY") if not text.startswith("--from")]
    return [(source, copy[-1]) for copy in copies for source in copy[:-1]]
