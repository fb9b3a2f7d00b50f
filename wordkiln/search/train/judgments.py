"""Reading queries and their relevance judgments, in BEIR's forms and in TREC's."""

import re
from dataclasses import dataclass
from typing import Any

import orjson

from wordkiln.core.context import JobContext
from wordkiln.core.specs.evaluation import RetrievalSpec
from wordkiln.errors import InvalidInput
from wordkiln.readers.records import column_indices
from wordkiln.search.query_fields import MAX_QUERY_CHARS
from wordkiln.training.evaluation.files import read_text
from wordkiln.training.evaluation.tables import Layout, Row, as_number, read_table

_QUERY_ID = r"(query|q|topic)(id|no|number)?"
_DOCUMENT_ID = r"(corpus|doc|document|passage|p|d)(id|no)?"
_GRADE = r"score|rel|relevance|relevant|grade|label|judge?ment"


def _is_graded(row: Row) -> bool:
    return as_number(row[-1]).is_integer() and abs(as_number(row[-1])) < 2**31


_QRELS = [
    Layout("a query's id, a document's id and a whole number", headings, _is_graded, False)
    for headings in (
        (_QUERY_ID, _DOCUMENT_ID, _GRADE),
        (_QUERY_ID, r"q0|iter|iteration", _DOCUMENT_ID, _GRADE),
    )
]
_QUERIES = Layout("an id and a query", (r"(query|q|topic)?id", r"text|query|question"), bool, False)
_TOPIC = re.compile(r"<num>\s*(?:Number:)?\s*([^\s<]+).*?<title>\s*(?:Topic:)?([^<]*)", re.S | re.I)


@dataclass(frozen=True)
class Judged:
    texts: dict[str, str]
    """The queries that have judgments, by id."""
    grades: dict[str, dict[str, int]]
    """For each query, its judged documents. A grade above 0 is relevant."""


def read_judged(spec: RetrievalSpec, context: JobContext, encoding: str) -> Judged:
    texts: dict[str, str] = {}
    for id_, text in _read_queries(spec.queries, context, encoding):
        if texts.setdefault(id_, text) != text:
            raise _unreadable(
                spec.queries, "queries", f"two queries have the id {id_!r}. Mend one."
            )
        if len(text) > MAX_QUERY_CHARS:
            cause = f"query {id_!r} has over {MAX_QUERY_CHARS:,} characters. Shorten it."
            raise _unreadable(spec.queries, "queries", cause)
    grades: dict[str, dict[str, int]] = {}
    for query, *_, document, grade in _read_rows(spec.qrels, "qrels", _QRELS, context, encoding):
        grades.setdefault(query, {})[document] = int(as_number(grade))

    judged = {id_: text for id_, text in texts.items() if id_ in grades}
    if not any(grade > 0 for id_ in judged for grade in grades[id_].values()):
        raise InvalidInput(
            f"{spec.qrels} has no relevant document for any query of {spec.queries}. Its queries' "
            f"ids look like {next(iter(grades))!r}, and the other's like {next(iter(texts))!r}. "
            "Check the ids, and that some grade is above 0.",
            param="evaluation.retrieval.qrels",
        )
    if absent := [id_ for id_ in grades if id_ not in texts]:
        _warn(
            context,
            f"{spec.queries} lacks {len(absent):,} of the judged queries, such as {absent[0]!r}, "
            "so they are not scored.",
        )
    return Judged(judged, grades)


def _read_queries(name: str, context: JobContext, encoding: str) -> list[Row]:
    text = _text_of(name, context, encoding)
    if text.lstrip().startswith(("{", "[")):
        return _json_queries(name, text)
    if topics := [_TOPIC.search(topic) for topic in re.split(r"(?i)<top>", text)[1:]]:
        if None in topics:
            cause = f"topic {topics.index(None) + 1} needs a <num>, and then a <title>."
            raise _unreadable(name, "queries", cause)
        # Early topics have numbers such as 051, and their judgments 51.
        return [(re.sub(r"^0+(?=\d+$)", "", t[1]), " ".join(t[2].split())) for t in topics if t]
    return _read_rows(name, "queries", [_QUERIES], context, encoding)


def _json_queries(name: str, text: str) -> list[Row]:
    records: list[Any] = []
    try:
        if text.lstrip().startswith("["):
            records = orjson.loads(text)
        else:
            for line in filter(str.strip, re.split(r"[\r\n]", text)):
                records.append(orjson.loads(line))
    except orjson.JSONDecodeError as error:
        cause = f"record {len(records) + 1} is not JSON ({error.msg}). Put one on each line."
        raise _unreadable(name, "queries", cause) from None
    rows: list[Row] = []
    for number, record in enumerate(records, 1):
        id_ = _value(record, "_id", "id", "query_id", "qid")
        query = _value(record, "text", "query", "question")
        if type(id_) not in (str, int) or not isinstance(query, str):
            raise _unreadable(name, "queries", f'record {number} needs an "_id" and a "text".')
        rows.append((str(id_).strip(), query))
    if not rows:
        raise _unreadable(name, "queries", "it has no records. Add some.")
    return rows


def _value(record: Any, *names: str) -> Any:
    keys = list(record) if isinstance(record, dict) else []
    return next((record[keys[at]] for name in names for at in column_indices(name, keys)), None)


def _read_rows(
    name: str, field: str, layouts: list[Layout], context: JobContext, encoding: str
) -> list[Row]:
    """Read a file's rows with the layout that finds the most."""
    text, tables, faults = _text_of(name, context, encoding), [], []
    for layout in layouts:
        try:
            tables.append(read_table(text, layout))
        except InvalidInput as error:
            faults.append(error.message)
    if not tables:
        raise _unreadable(name, field, faults[0])
    table = max(tables, key=lambda table: len(table.rows))
    if table.skipped:
        _warn(
            context,
            f"{name}: skipped {len(table.skipped):,} line(s) that do not hold "
            f"{layouts[0].description}; the first is line {table.skipped[0]}.",
        )
    return table.rows


def _text_of(name: str, context: JobContext, encoding: str) -> str:
    text = read_text(context.sources[name], encoding, context.max_unpacked_bytes)
    return text.removeprefix("\ufeff")


def _warn(context: JobContext, message: str) -> None:
    """Warn only once, although the files are read both before the build and after it."""
    if message not in context.monitor.warnings:
        context.monitor.warn(message)


def _unreadable(name: str, field: str, cause: str) -> InvalidInput:
    message = f"{name} cannot be read as {field}: {cause}"
    return InvalidInput(message, param=f"evaluation.retrieval.{field}")
