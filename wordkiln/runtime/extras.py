"""Importing a library that only an extra installs."""

from importlib import import_module
from typing import Any

from wordkiln.errors import InvalidInput


def import_extra(module: str, extra: str, purpose: str) -> Any:
    """Import an optional module. `purpose` starts the error message, as in "Reading Parquet"."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise InvalidInput(
            f"{purpose} needs {module.partition('.')[0]}. Install wordkiln[{extra}].",
            code="missing_extra",
        ) from error
