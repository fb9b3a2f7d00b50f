"""Reading an evaluation's files, which are small enough to be held whole."""

from collections.abc import Callable, Iterator
from typing import TypeVar

from wordkiln.core.context import JobContext, Source
from wordkiln.core.specs.evaluation import EvaluationSpec
from wordkiln.errors import InvalidInput, TooLarge
from wordkiln.readers.unpack import members

Questions = TypeVar("Questions")

MAX_FILE_BYTES = 32 * 2**20


def parse_files(
    task: str, parse: Callable[[str], Questions], spec: EvaluationSpec, context: JobContext
) -> Iterator[tuple[str, Questions]]:
    """Each file that a task's field names, with what `parse` makes of its text."""
    for name in getattr(spec, task):
        text = read_text(context.sources[name], spec.encoding, context.max_unpacked_bytes)
        try:
            yield name, parse(text)
        except InvalidInput as error:
            message = f"{name} cannot be read as {task}: {error.message}"
            raise InvalidInput(message, param=f"evaluation.{task}") from error


def read_text(source: Source, encoding: str, max_unpacked_bytes: int) -> str:
    content = None
    for member in members(source, None, max_unpacked_bytes):
        if content is not None:
            raise InvalidInput(
                f"{source.name} holds several files. Upload each evaluation file alone, and save "
                "a spreadsheet as CSV.",
                param="evaluation",
            )
        content = member.stream.read(MAX_FILE_BYTES + 1)
        if len(content) > MAX_FILE_BYTES:
            raise TooLarge(
                f"{source.name} is over {MAX_FILE_BYTES >> 20} MB, the limit for an evaluation "
                "file. Split it.",
                param="evaluation",
            )
    try:
        return (content or b"").decode(encoding)
    except UnicodeError as error:
        raise InvalidInput(
            f"{source.name} is not {encoding} text ({error}). Set evaluation.encoding.",
            param="evaluation.encoding",
        ) from error
