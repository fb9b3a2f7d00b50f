"""The commands that queue a job and follow it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

from wordkiln.cli import job_options as options
from wordkiln.cli.jobs.commands import report_job
from wordkiln.cli.output import JsonFlag, print_json, print_table
from wordkiln.cli.server import RefArgument, Url, connect
from wordkiln.errors import InvalidInput

if TYPE_CHECKING:
    from wordkiln.cli.jobs.progress import Bars
    from wordkiln.client import Job

Files = Annotated[
    list[str], Argument(metavar="FILE", help="Files, folders, or patterns like '**/*.txt'.")
]
Threads = Annotated[int | None, Option(help="Default: every core of the trainer.")]
Seed = Annotated[int | None, Option(help="Seeds every random choice.")]


def train(
    model: options.ModelName,
    files: Files,
    algorithm: Annotated[
        str | None,
        Option(
            "--algorithm",
            "-a",
            metavar="NAME",
            help="word2vec (default), or another that `wordkiln algorithms` lists.",
        ),
    ] = None,
    preset: Annotated[
        Literal["fast", "balanced", "best"] | None,
        Option(metavar="NAME", help="fast, balanced or best: chooses the settings left out."),
    ] = None,
    dim: Annotated[int | None, Option(help="Dimensions of each vector.")] = None,
    window: Annotated[
        str | None,
        Option(metavar="N", help="The farthest that a context word may be, or `document`."),
    ] = None,
    min_count: Annotated[int | None, Option(help="Leave out words seen fewer times.")] = None,
    epochs: Annotated[int | None, Option(help="Passes over the text.")] = None,
    threads: Threads = None,
    seed: Seed = None,
    phrases: Annotated[
        int | None, Option(metavar="PASSES", help="Join phrases such as new_york.")
    ] = None,
    field: options.Field = None,
    sheet: options.Sheet = None,
    label_field: Annotated[str | None, Option(help="The field that holds the labels.")] = None,
    pair_field: Annotated[str | None, Option(help="The field that each text pairs with.")] = None,
    id_field: Annotated[str | None, Option(help="The field that holds each id.")] = None,
    group_by: Annotated[str | None, Option(help="Join the rows that share this field.")] = None,
    order_by: Annotated[str | None, Option(help="Order a group's rows by this field.")] = None,
    vectors: Annotated[
        str | None, Option(metavar="REF", help="Draw on these word vectors.")
    ] = None,
    encoder: options.Encoder = None,
    encoding: options.Encoding = None,
    base: Annotated[str | None, Option(metavar="REF", help="Fine-tune this version.")] = None,
    align_to: options.AlignTo = None,
    new_space: options.NewSpace = False,
    analogies: options.Analogies = None,
    pairs: options.Pairs = None,
    sentence_pairs: options.SentencePairs = None,
    labelled: options.Labelled = None,
    gate: options.Gate = False,
    alias: options.Alias = None,
    no_alias: options.NoAlias = False,
    assignments: options.Assignments = None,
    spec: options.SpecFile = None,
    detach: options.Detach = False,
    as_json: JsonFlag = False,
    url: Url = None,
) -> None:
    """Upload text, train a new version of a model on it, and show the progress.

    Example: wordkiln train wiki articles/ --preset balanced --phrases 1
    """
    given = {
        "algorithm": algorithm,
        "preset": preset,
        "params.dim": dim,
        "params.window": int(window) if window and window.isdecimal() else window,
        "params.min_count": min_count,
        "params.epochs": epochs,
        "params.threads": threads,
        "params.seed": seed,
        "text.phrases.passes": phrases,
        "params.vectors": vectors,
        "params.encoder": encoder,
        "read.field": options.one_or_many(field),
        "read.sheet": sheet,
        "read.label_field": label_field,
        "read.pair_field": pair_field,
        "read.id_field": id_field,
        "read.group_by": group_by,
        "read.order_by": order_by,
        "read.encoding": encoding,
        "base": base,
        "evaluation.sentence_pairs": sentence_pairs,
        "evaluation.labelled": labelled,
        **options.publishing(align_to, new_space, analogies, pairs, gate, alias, no_alias),
    }
    run_job(model, files, options.describe_job(spec, given, assignments), detach, as_json, url)


def algorithms(as_json: JsonFlag = False) -> None:
    """List the algorithms, and the kind of model that each makes.

    Example: wordkiln algorithms
    """
    from wordkiln.registry import ALGORITHMS

    rows = [
        (name, job.kind, (job.__doc__ or "").splitlines()[0]) for name, job in ALGORITHMS.items()
    ]
    if as_json:
        fields = ("algorithm", "kind", "description")
        print_json({"data": [dict(zip(fields, row, strict=True)) for row in rows]})
    else:
        print_table(["Algorithm", "Kind", "Makes"], rows)


def import_(
    model: options.ModelName,
    file: Annotated[str, Argument(metavar="FILE", help="word2vec, GloVe or fastText vectors.")],
    format: Annotated[
        Literal["auto", "word2vec-text", "word2vec-binary", "glove", "fasttext"] | None,
        Option(
            metavar="NAME",
            help="auto (default), word2vec-text, word2vec-binary, glove or fasttext.",
        ),
    ] = None,
    limit: Annotated[int | None, Option(help="Keep only this many words, from the top.")] = None,
    dim: Annotated[int | None, Option(help="Refuse the file unless it has this width.")] = None,
    member: Annotated[str | None, Option(help="The file to read inside a zip.")] = None,
    encoding: options.Encoding = None,
    align_to: options.AlignTo = None,
    new_space: options.NewSpace = False,
    analogies: options.Analogies = None,
    pairs: options.Pairs = None,
    sentence_pairs: options.SentencePairs = None,
    labelled: options.Labelled = None,
    gate: options.Gate = False,
    alias: options.Alias = None,
    no_alias: options.NoAlias = False,
    assignments: options.Assignments = None,
    spec: options.SpecFile = None,
    detach: options.Detach = False,
    as_json: JsonFlag = False,
    url: Url = None,
) -> None:
    """Make a version from a file of vectors that were trained elsewhere.

    Example: wordkiln import glove glove.6B.100d.txt --limit 100000
    """
    given = {
        "algorithm": "import",
        "params.format": format,
        "params.limit": limit,
        "params.dim": dim,
        "read.member": member,
        "read.encoding": encoding,
        "evaluation.sentence_pairs": sentence_pairs,
        "evaluation.labelled": labelled,
        **options.publishing(align_to, new_space, analogies, pairs, gate, alias, no_alias),
    }
    run_job(model, [file], options.describe_job(spec, given, assignments), detach, as_json, url)


def evaluate(
    ref: RefArgument,
    analogies: options.Analogies = None,
    pairs: options.Pairs = None,
    sentence_pairs: options.SentencePairs = None,
    labelled: options.Labelled = None,
    queries: options.Queries = None,
    qrels: options.Qrels = None,
    top_words: Annotated[int | None, Option(help="Use only this many frequent words.")] = None,
    encoding: options.Encoding = None,
    detach: options.Detach = False,
    as_json: JsonFlag = False,
    url: Url = None,
) -> None:
    """Score a version on analogies or rated pairs, and keep the scores with it.

    Example: wordkiln evaluate wiki --analogies questions.txt --pairs pairs.txt
    """
    from wordkiln.cli.jobs.progress import follow

    if not (analogies or pairs or sentence_pairs or labelled or queries or qrels):
        raise InvalidInput(
            "There is nothing to score on; give --analogies FILE, --pairs FILE, "
            "--sentence-pairs FILE, --labelled FILE, or --queries FILE with --qrels FILE."
        )
    files = {"analogies": analogies, "pairs": pairs, "sentence_pairs": sentence_pairs}
    given = files | {"labelled": labelled, "top_words": top_words, "encoding": encoding}
    fields: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
    if queries or qrels:
        if not (queries and qrels):
            raise InvalidInput("--queries and --qrels go together; give both.")
        fields["retrieval"] = {"queries": queries, "qrels": qrels}
    with connect(url) as client:

        def queue(bars: "Bars") -> "Job":
            return client.evaluate(ref, wait=False, on_upload=bars.show_upload, **fields)

        report_job(follow(client, queue, detach=detach), as_json)


def run_job(
    model: str,
    files: Sequence[str],
    job: dict[str, Any],
    detach: bool,
    as_json: bool,
    url: str | None,
) -> None:
    from wordkiln.cli.jobs.progress import follow

    # The arguments say which model and files, whatever a --spec file does.
    fields: dict[str, Any] = job | {"model": model, "files": files, "wait": False}
    with connect(url) as client:

        def queue(bars: "Bars") -> "Job":
            return client.train(**fields, on_upload=bars.show_upload)

        report_job(follow(client, queue, detach=detach), as_json)
