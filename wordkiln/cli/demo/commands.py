"""`wordkiln demo`: the whole product in one command, with no network and no set-up."""

import shlex
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

from typer import Argument, Option

from wordkiln.cli.output import note, print_table, say
from wordkiln.cli.service.commands import Host, Port, read_settings
from wordkiln.errors import UnknownWord

if TYPE_CHECKING:
    from wordkiln.client import Client, RemoteModel

MODEL = "demo"

# A small text needs more passes than the defaults make. The sample has under half a million words.
_SMALL_BYTES = 5_000_000
_SAMPLE_PARAMS = {"epochs": 20, "min_count": 10}
_K = 5


class Questions(NamedTuple):
    words: tuple[str, ...]
    analogy: str


_ON_PYTHON = Questions(("error", "socket", "thread"), "encoding - encode + decode")
_IN_ENGLISH = Questions(("king", "river", "piano"), "king - man + woman")
_IN_CHINESE = Questions(("国王", "音乐", "大学"), "北京 - 中国 + 日本")


def demo(
    corpus: Annotated[
        str | None,
        Argument(metavar="CORPUS", help="A file or folder. Default: Python's documentation."),
    ] = None,
    host: Host = "127.0.0.1",
    port: Port = 8000,
    exit_after: Annotated[
        bool, Option("--exit", help="Stop after the sample queries, instead of serving on.")
    ] = False,
) -> None:
    """Start the service, train a model named demo, show some answers, and keep serving.

    Without a CORPUS it also compares, searches and classifies texts.

    Example: wordkiln demo articles/
    """
    from wordkiln.cli.service.processes import running
    from wordkiln.client import Client
    from wordkiln.runtime.paths import find_files

    settings = read_settings()
    if "log_level" not in settings.model_fields_set:
        settings = settings.model_copy(update={"log_level": "warning"})
    files = [] if corpus is None else find_files(corpus, skip=settings.data_dir)
    note("Starting the service. The first run also compiles its kernels, and so takes longer.")
    with running(settings, host, port) as service:
        with Client(service.url, settings.ensure_admin_key()) as client:
            word = _on_files(client, files) if files else _on_python(client)
        if not exit_after:
            _print_addresses(
                service.url, word, settings.admin_key_file if not settings.admin_key else None
            )
            service.wait()


def _on_files(client: "Client", files: list[Path]) -> str:
    is_small = sum(file.stat().st_size for file in files) < _SMALL_BYTES
    model = _train(client, MODEL, files=files, preset="balanced" if is_small else None)
    return _show_answers(model, None)


def _on_python(client: "Client") -> str:
    from wordkiln.cli.demo import text_models
    from wordkiln.cli.demo.sample_text import sample_paragraphs

    paragraphs = sample_paragraphs()
    note("The text is the documentation that Python ships.")
    texts = [paragraph.text for paragraph in paragraphs]
    word = _show_answers(_train(client, MODEL, texts=texts, params=_SAMPLE_PARAMS), _ON_PYTHON)
    for show in (
        text_models.show_comparing,
        text_models.show_searching,
        text_models.show_classifying,
    ):
        print()
        show(paragraphs, partial(_train, client))
    return word


def _train(
    client: "Client", name: str, algorithm: str = "word2vec", **fields: Any
) -> "RemoteModel":
    from wordkiln.cli.jobs.progress import Bars

    note(f"Training {name} with {algorithm}.")
    with Bars() as bars:
        job = client.train(
            name, algorithm=algorithm, wait=False, on_upload=bars.show_upload, **fields
        )
        try:
            job = client.wait(job.id, bars.show_job)
        except KeyboardInterrupt:
            note(f"Job {job.id} stops with the server, and goes on when the server next starts.")
            raise
    for warning in job.warnings:
        note(f"Warning: {warning}")
    return client.model(job.ref)


def _show_answers(model: "RemoteModel", questions: Questions | None) -> str:
    """Print neighbours and an analogy for words that the model knows, and return one such word."""
    say("{model}@{version} has {vocab_size:,} words in {dim} dimensions.".format_map(model.info()))
    commonest = model.vocabulary(limit=50)
    questions = questions or choose_questions([entry.word for entry in commonest.data])
    known = [found.word for found in model.lookup(questions.words, missing="null") if found.key]
    # The very commonest words say little, so stand-ins come from a little further down.
    common = model.vocabulary(offset=min(100, commonest.total // 4), limit=3).data
    words = list(dict.fromkeys([*known, *(entry.word for entry in common)]))[:3]
    print()
    print_table(
        ["Word", "Nearest"],
        ([word, ", ".join(near.word for near in model.neighbors(word, _K))] for word in words),
    )
    with suppress(UnknownWord):
        results = model.analogy(questions.analogy, k=_K)
        print()
        print_table([questions.analogy, "Score"], results)
    return words[0]


def choose_questions(commonest: list[str]) -> Questions:
    """Choose the language by majority, since Chinese text has English words such as `king` too."""
    chinese = sum("\u4e00" <= word[0] <= "\u9fff" for word in commonest)
    return _IN_CHINESE if 2 * chinese > len(commonest) else _IN_ENGLISH


def _print_addresses(url: str, word: str, key_file: Path | None) -> None:
    from urllib.parse import urlencode

    query = f"{url}/v1/models/{MODEL}/neighbors?{urlencode({'word': word})}"
    print()
    say(f"Console:    {url}")
    say(f"Try:        curl {shlex.quote(query)}")
    say(f"Admin key:  {f'in {key_file}' if key_file else 'WORDKILN_ADMIN_KEY'}")
    say("Serving until Ctrl-C.")
