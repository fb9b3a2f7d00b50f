"""Reading documents from plain text, JSON Lines, a JSON array and CSV, against pandas.

The paragraphs of 300 Wikipedia articles, as written and four times over, are saved in each format,
with an id and a label where the format has fields. Each side turns the file into Python lists of
texts, ids and labels on one thread, and the best of three runs counts. pandas runs the quicker of
its own parser and Arrow's; it holds the whole file, while ours streams. Plain text is compared with
Python's own iteration over a file's lines.
"""

import csv
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import orjson

from benchmarks.harness import Bench, Figure, timed
from wordkiln.core.context import JobContext, Source
from wordkiln.readers.documents import DocumentReader
from wordkiln.registry import parse_job

_FIELDS = {"id_field": "id", "label_field": "label"}


def run(bench: Bench) -> list[Figure]:
    import pandas
    import pyarrow

    pyarrow.set_cpu_count(1)
    text, lines, array, table = _save(bench)

    def columns(read: Callable[..., Any], path: Path, **options: Any) -> list[str]:
        frame = read(path, **options)
        values: dict[str, list[str]] = {name: frame[name].tolist() for name in frame}
        return values["text"]

    json, comma = partial(columns, pandas.read_json), partial(columns, pandas.read_csv)
    cases: list[tuple[str, Path, str, list[Callable[[Path], list[str]]]]] = [
        ("plain text", text, "Python's open()", [_lines]),
        (
            "JSON Lines",
            lines,
            "pandas",
            [partial(json, lines=True, engine=each) for each in ("ujson", "pyarrow")],
        ),
        ("a JSON array", array, "pandas", [json]),
        (
            "CSV",
            table,
            "pandas",
            [partial(comma, engine=each, keep_default_na=False) for each in ("c", "pyarrow")],
        ),
    ]
    figures = []
    for name, path, peer, readers in cases:
        ours, texts = _best(_documents, path)
        theirs, their_texts = min(_best(reader, path) for reader in readers)
        if texts != their_texts:
            raise RuntimeError(f"the two sides read different texts from {name}")
        work = f"Read {len(texts):,} documents from {name}"
        figures.append(Figure(work, peer, ours, theirs, note="identical texts"))
    return figures


def _save(bench: Bench) -> list[Path]:
    articles = map(orjson.loads, _lines(bench.corpus("enwiki-raw.jsonl")))
    written = (line.strip() for article in articles for line in article["text"].splitlines())
    paragraphs = [line for line in written if line][: bench.lines] * 4
    records = [
        {"id": f"d{number}", "label": f"topic {number % 20}", "text": line}
        for number, line in enumerate(paragraphs)
    ]
    paths = [bench.scratch / f"documents.{suffix}" for suffix in ("txt", "jsonl", "json", "csv")]
    text, lines, array, table = paths
    text.write_text("\n".join(paragraphs), encoding="utf-8")
    lines.write_bytes(b"\n".join(map(orjson.dumps, records)))
    array.write_bytes(orjson.dumps(records))
    with table.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(records[0]))
        writer.writeheader()
        writer.writerows(records)
    return paths


def _best(read: Callable[[Path], list[str]], path: Path) -> tuple[float, list[str]]:
    return min(timed(partial(read, path)) for _ in range(3))


def _lines(path: Path) -> list[str]:
    with path.open(encoding="utf-8") as file:
        return [line.rstrip("\n") for line in file if not line.isspace()]


def _documents(path: Path) -> list[str]:
    read = {} if path.suffix == ".txt" else _FIELDS
    algorithm = "classifier" if "label_field" in read else "tfidf"
    job = parse_job({"model": "bench", "algorithm": algorithm, "files": [path.name], "read": read})
    context = JobContext({path.name: Source(path.name, path)}, path.parent)
    return [text for batch in DocumentReader(job, context).batches() for text in batch.texts]
