"""Structured logs: a JSON object a line, or plain text when a person is watching.

Use the standard `logging` calls. Whatever is passed as `extra`, or set by `log_context`, becomes a
field of the line.
"""

import json
import logging
import sys
from collections.abc import Mapping
from contextvars import ContextVar
from datetime import UTC, datetime
from types import MappingProxyType
from typing import Any

from wordkiln.service.settings import Settings

_context: ContextVar[Mapping[str, Any]] = ContextVar("log_context", default=MappingProxyType({}))
_NOT_FIELDS = {*vars(logging.makeLogRecord({})), "message", "asctime", "color_message"}


def configure_logging(settings: Settings) -> None:
    """Send this process's logs to standard error."""
    watched = settings.log_format == "auto" and sys.stderr.isatty()
    handler = logging.StreamHandler()
    handler.setFormatter(_Text() if watched or settings.log_format == "text" else _Json())
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    for package in ("app", "trainer", "wordkiln"):
        logging.getLogger(package).setLevel(settings.log_level.upper())


class log_context:
    """Add fields, such as a request's or a job's id, to every line logged inside.

    Every request enters one, and a class is quicker than a generator.
    """

    def __init__(self, **fields: Any) -> None:
        self._fields = fields

    def __enter__(self) -> None:
        self._token = _context.set({**_context.get(), **self._fields})

    def __exit__(self, *_: object) -> None:
        _context.reset(self._token)


def _fields(record: logging.LogRecord) -> dict[str, Any]:
    # Libraries, such as Ray, add private attributes to every record.
    extra = (name for name in vars(record) if name not in _NOT_FIELDS and name[0] != "_")
    return {**_context.get(), **{name: getattr(record, name) for name in extra}}


class _Json(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
            **_fields(record),
        }
        if record.exc_info:
            line["exception"] = self.formatException(record.exc_info)
        return json.dumps(line, default=str)


class _Text(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:
        # repr() keeps a user's line breaks and terminal escapes out of the log.
        fields = "".join(f" {name}={value!r}" for name, value in _fields(record).items())
        time = self.formatTime(record, "%H:%M:%S")
        return f"{time} {record.levelname:<7} {record.getMessage()}{fields}"
