"""The command that publishes a pretrained encoder."""

from typing import Annotated, Literal

from typer import Argument, Option

from wordkiln.cli import job_options as options
from wordkiln.cli.jobs.training import run_job
from wordkiln.cli.output import JsonFlag
from wordkiln.cli.server import Url

Prompt = Annotated[str | None, Option(metavar="TEXT", help="Default: the encoder's own.")]


def encoder(
    model: options.ModelName,
    source: Annotated[str, Argument(metavar="SOURCE", help=options.ENCODER_SOURCES)],
    precision: Annotated[
        Literal["int8", "float32"] | None, Option(metavar="NAME", help="int8 (default) or float32.")
    ] = None,
    pooling: Annotated[
        str | None, Option(metavar="NAME", help="Such as mean or cls. Default: as its files say.")
    ] = None,
    query_prompt: Prompt = None,
    document_prompt: Prompt = None,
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
    """Publish a pretrained sentence encoder, to embed, compare and rank texts.

    Example: wordkiln encoder minilm sentence-transformers/all-MiniLM-L6-v2
    """
    given = {
        "algorithm": "encoder",
        "params.encoder": source,
        "params.precision": precision,
        "params.pooling": pooling,
        "params.query_prompt": query_prompt,
        "params.document_prompt": document_prompt,
        "evaluation.sentence_pairs": sentence_pairs,
        **options.publishing(None, new_space, None, None, gate, alias, no_alias),
    }
    run_job(model, [], options.describe_job(spec, given, assignments), detach, as_json, url)
