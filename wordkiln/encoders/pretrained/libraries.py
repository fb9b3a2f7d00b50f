"""The libraries that encoders need, which are imported on first use, and their errors."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

from wordkiln.errors import InvalidInput, TooLarge, WordkilnError


def onnx_runtime() -> Any:
    """Return ONNX Runtime with its telemetry off. Only the variable stops its start-up events."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    runtime = import_module("onnxruntime")
    runtime.disable_telemetry_events()
    return runtime


def unsupported(what: str, remedy: str = "Choose another encoder") -> InvalidInput:
    """Return the error for a feature that cannot be run as the encoder's makers meant."""
    return InvalidInput(f"The encoder {what:.300}, which Wordkiln cannot run. {remedy}.")


@contextmanager
def blaming(field: str) -> Iterator[None]:
    """Name the job's field in any error that its encoder causes."""
    try:
        yield
    except (InvalidInput, TooLarge) as error:
        if error.param in (None, "files"):
            error.param = field
        raise


@contextmanager
def explaining(problem: str, hidden: object = None) -> Iterator[None]:
    """Turn any error that an encoder's files cause into `InvalidInput`, without the path `hidden`.

    The libraries raise bare exceptions, and a Rust panic is not even an `Exception`.
    """
    try:
        yield
    except (WordkilnError, MemoryError, KeyboardInterrupt, SystemExit, GeneratorExit):
        raise
    except BaseException as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else str(error)
        if hidden:
            cause = cause.replace(f"{hidden}{os.sep}", "")
        raise InvalidInput(
            f"The encoder's {problem} ({' '.join(cause.split()).rstrip('.'):.400}). Download or "
            "export the encoder again, with all its files from the same model."
        ) from error
