"""The list of commands, and the one place where an error becomes a line and an exit code."""

import io
import os
import sys
from collections.abc import Callable, Sequence
from functools import wraps
from typing import Annotated, NoReturn

import typer
from typer.core import TyperGroup, TyperOption

from wordkiln.cli import text_queries, transfer, versions, word_queries
from wordkiln.cli.classify import commands as classify
from wordkiln.cli.classify import suggest
from wordkiln.cli.compile import compile_
from wordkiln.cli.demo import commands as demo
from wordkiln.cli.jobs import commands as jobs
from wordkiln.cli.jobs import distill, encoder, topics, training
from wordkiln.cli.output import note
from wordkiln.cli.search import commands as search
from wordkiln.cli.search import mcp, sync
from wordkiln.cli.service import commands as service
from wordkiln.errors import Unavailable, WordkilnError
from wordkiln.service.gc_tuning import collect_rarely

_SECTIONS: dict[str, list[Callable[..., None]]] = {
    "Train": [
        demo.demo,
        training.train,
        distill.distill,
        encoder.encoder,
        training.import_,
        training.algorithms,
        jobs.jobs,
        jobs.cancel,
    ],
    "Ask about words": [
        word_queries.neighbors,
        word_queries.similarity,
        word_queries.analogy,
        word_queries.vectors,
        word_queries.vocabulary,
        word_queries.odd_one_out,
        word_queries.project,
    ],
    "Ask about texts": [
        text_queries.embed,
        text_queries.rank,
        text_queries.tfidf,
        text_queries.tokenize,
        text_queries.next_words,
        text_queries.phrases,
    ],
    "Classify": [topics.topics, suggest.suggest, classify.classify, classify.labels],
    "Search": [
        search.index,
        sync.sync,
        search.search,
        search.documents,
        search.facets,
        search.duplicates,
        mcp.mcp,
    ],
    "Versions": [
        versions.models,
        training.evaluate,
        versions.compare,
        versions.promote,
        versions.export,
        transfer.push,
        transfer.pull,
        versions.locate,
    ],
    "Run the service": [*service.COMMANDS, compile_],
}

FAILED = 1

_HELP = ["--help", "-h"]

# The server's messages suggest HTTP remedies. These are their command-line equivalents.
_REMEDIES = {
    "GET /v1/models": "`wordkiln models`",
    "GET /v1/admin/jobs": "`wordkiln jobs`",
    "with architecture=": "with --set architecture=",
    " Texts themselves go in texts=.": "",
    ' In a batch, "missing": "null" passes over unknown words.': "",
    ' "missing": "null" passes over such texts.': "",
}


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    collect_rarely()
    if sys.platform == "win32":  # A pipe or a file would get the system's old code page.
        for stream in (sys.stdin, sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(encoding="utf-8", errors=stream.errors)
    arguments = sys.argv[1:] if arguments is None else arguments
    try:
        status = build_program()(arguments or ["--help"], "wordkiln", standalone_mode=False)
    except WordkilnError as error:
        _fail(_for_the_shell(error.message))
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}." if error.filename else f"{error}.")
    except typer.TyperException as error:
        command = getattr(getattr(error, "ctx", None), "command_path", "wordkiln")
        cause = error.format_message()
        stop = "" if cause.endswith((".", "?")) else "."
        _fail(f"{cause}{stop} See `{command} --help`.", error.exit_code)
    except Exception as error:
        if os.environ.get("WORDKILN_LOG_LEVEL") == "debug":
            raise
        _fail(f"Unexpected {error!r}. Run again with WORDKILN_LOG_LEVEL=debug to see where.")
    sys.exit(status or 0)


def build_program() -> TyperGroup:
    program = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
    program.callback(context_settings={"help_option_names": _HELP})(_wordkiln)
    for section, commands in _SECTIONS.items():
        for command in commands:
            name = command.__name__.strip("_").replace("_", "-")
            is_refused = sys.platform == "win32" and command in (demo.demo, *service.COMMANDS)
            program.command(name, rich_help_panel=section)(
                _needs_linux(command) if is_refused else command
            )
    group = typer.main.get_group(program)
    for parser in (group, *group.commands.values()):
        for option in parser.get_params(typer.Context(parser, help_option_names=_HELP)):
            if isinstance(option, TyperOption) and option.is_flag:
                option.metavar = ""  # Typer's `<bool>` reads as if the flag took a value.
    return group


def _needs_linux(command: Callable[..., None]) -> Callable[..., None]:
    @wraps(command)
    def refuse(**_: object) -> None:
        raise Unavailable(
            "The server does not run on Windows. Run it in Docker or under WSL; the library and "
            "the commands that talk to a server work here."
        )

    return refuse


def _print_version(requested: bool) -> None:
    if requested:
        from importlib.metadata import version

        print(f"wordkiln {version('wordkiln')}")
        raise typer.Exit


def _wordkiln(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Train word vectors, search indexes and classifiers on your text, and serve them over HTTP.

    Example: wordkiln demo
    """


def _for_the_shell(message: str) -> str:
    for over_http, in_the_shell in _REMEDIES.items():
        message = message.replace(over_http, in_the_shell)
    return message


def _fail(message: str, status: int = FAILED) -> NoReturn:
    note(f"Error: {message}")
    sys.exit(status)
