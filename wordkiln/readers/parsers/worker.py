"""The process that parses files for a `ParserPool`. It ends when its input does."""

import faulthandler
import os
import pickle
import sys
from contextlib import suppress
from typing import Any, NamedTuple

from wordkiln.readers.parsers.results import Parsed, Unreadable

MAX_MEMORY_BYTES = 4 << 30
READY = b"."


class Task(NamedTuple):
    format: str
    content: Any
    """The file's bytes, or the text of Markdown."""
    encoding: str
    max_unpacked_bytes: int
    seconds: float


def parse(task: Task) -> Parsed:
    """Run a file's parser. Each library is imported when a file first needs it."""
    match task.format:
        case "html":
            from wordkiln.readers.parsers import html

            return html.parse(task.content, task.encoding)
        case "markdown":
            from wordkiln.readers.parsers import markdown

            return markdown.parse(task.content)
        case "pdf":
            from wordkiln.readers.parsers import pdf

            return pdf.parse(task.content)
    from wordkiln.readers.parsers.office import open_package

    package = open_package(task.content, task.max_unpacked_bytes)
    if task.format == "docx":
        from wordkiln.readers.parsers import docx

        return docx.parse(package)
    if task.format == "pptx":
        from wordkiln.readers.parsers import pptx

        return pptx.parse(package)
    from wordkiln.readers.parsers import xlsx

    return xlsx.parse(package)


def serve() -> None:
    results = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # A library may print.
    with suppress(ImportError, ValueError):  # Windows and macOS have no such limit.
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_AS, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))
    results.write(READY)
    results.flush()
    tasks = os.fdopen(sys.stdin.fileno(), "rb")
    while tasks.peek(1):
        task = pickle.load(tasks)
        # This watchdog is a native thread, so it also ends a library that never returns to Python.
        faulthandler.dump_traceback_later(task.seconds, exit=True)
        result = pickle.dumps(_outcome(task))
        faulthandler.cancel_dump_traceback_later()
        results.writelines([len(result).to_bytes(8), result])
        results.flush()


def _outcome(task: Task) -> Parsed | Unreadable | ImportError:
    try:
        return parse(task)
    except (Unreadable, ImportError) as error:
        return error
    except MemoryError:
        return Unreadable(f"it needs more than {MAX_MEMORY_BYTES >> 30} GiB of memory; split it")
    except Exception:  # The libraries' errors share no class.
        return Unreadable(f"it is damaged, or is not {task.format}; save it again")
