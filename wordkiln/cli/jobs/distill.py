"""The command that distils a sentence encoder."""

from typing import Annotated, Literal

from typer import Option

from wordkiln.cli import job_options as options
from wordkiln.cli.jobs.training import Files, Seed, Threads, run_job
from wordkiln.cli.output import JsonFlag
from wordkiln.cli.server import Url


def distill(
    model: options.ModelName,
    files: Files,
    teacher: Annotated[str, Option(metavar="SOURCE", help=options.ENCODER_SOURCES)],
    preset: Annotated[
        Literal["fast", "balanced", "best"] | None,
        Option(metavar="NAME", help="fast, balanced or best: how much the teacher reads."),
    ] = None,
    dim: Annotated[int | None, Option(help="Dimensions of each vector. Default: 256.")] = None,
    threads: Threads = None,
    seed: Seed = None,
    field: options.Field = None,
    encoding: options.Encoding = None,
    base: Annotated[
        str | None, Option(metavar="REF", help="Fine-tune this version of the same teacher.")
    ] = None,
    align_to: options.AlignTo = None,
    new_space: options.NewSpace = False,
    sentence_pairs: options.SentencePairs = None,
    gate: options.Gate = False,
    alias: options.Alias = None,
    no_alias: options.NoAlias = False,
    assignments: options.Assignments = None,
    spec: options.SpecFile = None,
    detach: options.Detach = False,
    as_json: JsonFlag = False,
    url: Url = None,
) -> None:
    """Learn vectors for comparing texts from a sentence encoder, fitted to your own text.

    Example: wordkiln distill support faq.csv --teacher auto
    """
    given = {
        "algorithm": "distill",
        "preset": preset,
        "params.teacher": teacher,
        "params.dim": dim,
        "params.threads": threads,
        "params.seed": seed,
        "read.field": options.one_or_many(field),
        "read.encoding": encoding,
        "base": base,
        "evaluation.sentence_pairs": sentence_pairs,
        **options.publishing(align_to, new_space, None, None, gate, alias, no_alias),
    }
    run_job(model, files, options.describe_job(spec, given, assignments), detach, as_json, url)
