"""The options of the commands that queue jobs, and how they become a job description."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from wordkiln.errors import InvalidInput

ModelName = Annotated[str, Argument(metavar="MODEL", help="The model that gets the new version.")]
Alias = Annotated[str | None, Option(help="The alias that moves on success. Default: live.")]
NoAlias = Annotated[bool, Option("--no-alias", help="Publish the version, but move no alias.")]
AlignTo = Annotated[
    str | None, Option(metavar="REF", help="Rotate the new vectors onto this version's.")
]
NewSpace = Annotated[
    bool, Option("--new-space", help="Move the alias even though stored vectors will not work.")
]
Analogies = Annotated[
    list[str] | None, Option(metavar="FILE", help="Score on these `a b c d` questions.")
]
Pairs = Annotated[list[str] | None, Option(metavar="FILE", help="Score on these rated word pairs.")]
SentencePairs = Annotated[
    list[str] | None, Option(metavar="FILE", help="Score on these rated pairs of texts.")
]
Labelled = Annotated[
    list[str] | None, Option(metavar="FILE", help="Score a classifier on these labelled rows.")
]
Queries = Annotated[
    str | None, Option(metavar="FILE", help="Score an index on these queries, with --qrels.")
]
Qrels = Annotated[str | None, Option(metavar="FILE", help="The judgments for --queries.")]
Gate = Annotated[
    bool, Option("--gate", help="Move the alias only if the scores hold up against its version's.")
]
Field = Annotated[
    list[str] | None, Option(help="The field or column that holds the text. Several are joined.")
]
Encoding = Annotated[str | None, Option(help="The files' encoding, such as gbk. Default: utf-8.")]
ENCODER_SOURCES = "auto, a Hugging Face repository, a folder, an archive, or an encoder's ref."
Encoder = Annotated[
    str | None, Option(metavar="SOURCE", help=f"Use a pretrained encoder: {ENCODER_SOURCES}")
]
Assignments = Annotated[
    list[str] | None,
    Option(
        "--set",
        "-s",
        metavar="NAME=VALUE",
        help="Any field of the job, such as architecture=cbow or text.lowercase=false. "
        "A name without a dot is one of `params`, unless the job itself has that field.",
    ),
]
SpecFile = Annotated[
    Path | None,
    Option("--spec", metavar="FILE", help="A JSON job description; other options override it."),
]
Sheet = Annotated[str | None, Option(help="The sheet to read in a workbook.")]
Detach = Annotated[bool, Option("--detach", help="Queue the job and return, without waiting.")]

_NULL = object()
"""An option that sets its field to null, where None is an option that was not given."""


def publishing(
    align_to: str | None,
    new_space: bool,
    analogies: list[str] | None,
    pairs: list[str] | None,
    gate: bool,
    alias: str | None,
    no_alias: bool,
) -> dict[str, Any]:
    """Return the options that apply after training, by their fields' paths."""
    if alias and no_alias:
        raise InvalidInput("--alias and --no-alias contradict each other; give one.")
    if align_to and new_space:
        raise InvalidInput("--align-to and --new-space contradict each other; give one.")
    return {
        "align_to": _NULL if new_space else align_to,
        "evaluation.analogies": analogies,
        "evaluation.pairs": pairs,
        "gate": {} if gate else None,
        "alias": _NULL if no_alias else alias,
    }


def one_or_many(values: list[str] | None) -> str | list[str] | None:
    return values[0] if values and len(values) == 1 else values or None


def describe_job(
    spec: Path | None, options: Mapping[str, Any], assignments: Sequence[str] | None
) -> dict[str, Any]:
    """Return the file's job, overridden by the options that are set and then the assignments."""
    job = _read_spec(spec) if spec else {}
    for path, value in options.items():
        if value is not None:
            _assign(job, path, None if value is _NULL else value)
    for assignment in assignments or ():
        _assign(job, *_parse(assignment))
    return job


def _read_spec(path: Path) -> dict[str, Any]:
    try:
        job = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise InvalidInput(f"{path} is not JSON ({error}); mend it.") from error
    if not isinstance(job, dict):
        raise InvalidInput(f'{path} must hold one JSON object, such as {{"params": {{}}}}.')
    return job


def _parse(assignment: str) -> tuple[str, Any]:
    from wordkiln.core.specs.job import JOB_FIELDS

    path, equals, text = assignment.partition("=")
    if not (path and equals):
        raise InvalidInput(f"--set takes NAME=VALUE, such as dim=200; it got {assignment!r}.")
    if path.partition(".")[0] not in JOB_FIELDS:
        path = f"params.{path}"
    try:
        return path, json.loads(text)
    except (ValueError, RecursionError):
        return path, text


def _assign(job: dict[str, Any], path: str, value: Any) -> None:
    *parents, name = path.split(".")
    for parent in parents:
        if not isinstance(job.get(parent), dict):
            job[parent] = {}
        job = job[parent]
    # {} only switches a group on: --gate keeps a tolerance that the file sets.
    present = job.get(name)
    job[name] = present if value == {} and isinstance(present, dict) else value
