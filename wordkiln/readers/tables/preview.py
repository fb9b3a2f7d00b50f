"""A file's first rows, as a job would read them."""

import codecs
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from typing import Any

from wordkiln.core.context import JobContext
from wordkiln.core.specs.job import Job
from wordkiln.errors import InvalidInput
from wordkiln.readers.file_types import TABLES, format_of
from wordkiln.readers.files import Files
from wordkiln.readers.formats import read_records
from wordkiln.readers.records import SHOWN, Column
from wordkiln.readers.tables.names import distinct_names, first_row
from wordkiln.readers.unpack import Member, members

ENCODINGS = ("gb18030", "big5", "cp1252", "utf-16", "cp932", "cp949", "cp1251")
_ROWS, _MOST_COLUMNS, _LONGEST_CELL, _SEARCHED_BYTES = 200, 1000, 300, 1 << 24


@contextmanager
def first_file(job: Job, context: JobContext) -> Iterator[tuple[Member, Files]]:
    with Files(job, job.files, job.read, context) as files:
        if (member := next(iter(files), None)) is None:
            raise InvalidInput(f"{job.files[0]} holds no file that can be read.", param="files")
        yield member, files


def preview(job: Job, context: JobContext, has_header: bool = True) -> dict[str, Any]:
    """Return the `columns`, which are None unless it is a table, and `rows` of text.

    `read` has the settings that a job must be given to read the file in the same way.
    """
    names, given, sheets = None, dict[str, Any](), list[str]()
    with first_file(job, context) as (member, _):
        form = format_of(member, job.read)
        if isinstance(member.parsed, list):
            sheets = [sheet.name for sheet in member.parsed if sheet.rows and not sheet.hidden]
            given["sheet"] = job.read.sheet or next(iter(sheets), None)
        if form in TABLES:
            cells, delimiter = first_row(member, job.read)
            names = job.read.columns or distinct_names(cells)[:_MOST_COLUMNS]
            if cells and not has_header:
                names = [f"column {number}" for number in range(1, len(cells) + 1)]
                given |= {"columns": names, "delimiter": delimiter}
    rows, first = [], [name for name in job.read.text_fields if name in (names or ())]
    order = [*dict.fromkeys([*first, *names])] if names is not None else ["text"]
    # A table's header is found by its first column. A JSON record may lack any of several fields.
    others = "read.field" if form in ("json", "jsonl") else SHOWN
    columns = [Column(name, others if at else "read.field") for at, name in enumerate(order)]
    job = job.model_copy(update={"read": job.read.model_copy(update=given)})
    with first_file(job, context) as (member, files):
        batches = read_records(member, columns, files) if columns else ()
        found = (row for each in batches for row in zip(*each.values, strict=True))
        for row in islice(found, _ROWS):
            cells_by_name = dict(zip(order, map(_shown, row), strict=False))
            rows.append([cells_by_name[name] for name in names or order])
    about = {"name": member.name, "format": form, "sheets": sheets, "read": given}
    return about | {"columns": names, "rows": rows, "warnings": context.monitor.warnings}


def encoding_samples(job: Job, context: JobContext) -> dict[str, str]:
    """Return the text around the first byte beyond ASCII, in each encoding that can read it."""
    files = members(context.sources[job.files[0]], job.read.member, context.max_unpacked_bytes)
    content, samples = next(files).stream.read(_SEARCHED_BYTES), {}
    at = beyond.start() if (beyond := re.search(rb"[^\x01-\x7f]", content)) else 0
    start = max(content.rfind(b"\n", 0, at) + 1, at - 12)
    for encoding in ENCODINGS:
        with suppress(UnicodeError):
            text = codecs.getincrementaldecoder(encoding)().decode(content[start : at + 4096])
            if "\0" not in text:
                samples[encoding] = text[:40]
    return samples


def _shown(value: Any) -> str:
    parts = value if isinstance(value, list) else [value]
    return "\n".join(str(part) for part in parts if part is not None)[:_LONGEST_CELL]
