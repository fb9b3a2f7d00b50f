"""Keep each topic's last results, and write them into the docs."""

import ast
import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from pathlib import Path

from benchmarks.chart import chart
from benchmarks.harness import Figure, Trial

_HERE = Path(__file__).parent
_RESULTS, _DOCS = _HERE / "results.json", _HERE.parent / "docs"
_SCORES = {"analogies": ".1f", "semantic": ".1f", "syntactic": ".1f", "pairs": ".3f"}
_TEXT_SCORES = ("nDCG@10", "Spearman")


def record(topic: str, rows: Sequence[Figure | Trial]) -> None:
    results = json.loads(_RESULTS.read_bytes()) if _RESULTS.exists() else {}
    results[topic] = [asdict(row) for row in rows]
    _RESULTS.write_text(json.dumps(results, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")


def write_docs(topics: Sequence[str]) -> None:
    results = json.loads(_RESULTS.read_bytes())
    rows = [row for topic in topics for row in results.get(topic, [])]
    figures = [Figure(**row) for row in rows if "peer" in row]
    trials = [Trial(**row) for row in rows if "peer" not in row]
    header = ["Work", "Against", "Ours", "Theirs", "Ratio", "Beside it", "CPU"]
    _fill("benchmarks.md", "figures", _table(header, map(_figure_cells, figures)))
    _fill("benchmarks.md", "methods", "\n\n".join(map(_method, topics)))
    header = ["Job", *map(str.capitalize, _SCORES), "MB", "Seconds", "CPU"]
    trials.sort(key=lambda trial: (trial.work.startswith("Chinese"), "preset" in trial.work))
    _fill("algorithms.md", "trials", _table(header, map(_trial_cells, trials)))
    scores = (_score_cells(figure) for figure in figures if figure.unit in _TEXT_SCORES)
    header = ["Work", "Score", "Ours", "Against", "Theirs", "Beside it"]
    _fill("algorithms.md", "texts", _table(header, scores))
    (_DOCS / "benchmarks.svg").write_text(chart(figures), encoding="utf-8")


def _figure_cells(figure: Figure) -> list[str]:
    amounts = (f"{_number(value)} {figure.unit}" for value in (figure.ours, figure.theirs))
    ratio = f"**{_number(figure.ratio)}×**"
    return [figure.work, figure.peer, *amounts, ratio, figure.note, figure.cpu]


def _score_cells(figure: Figure) -> list[str]:
    ours, theirs = f"{figure.ours:.1f}", f"{figure.theirs:.1f}"
    return [figure.work, figure.unit, ours, figure.peer, theirs, figure.note]


def _trial_cells(trial: Trial) -> list[str]:
    scores = trial.scores
    cells = (format(scores[name], form) if name in scores else "" for name, form in _SCORES.items())
    return [trial.work, *cells, f"{trial.megabytes:.0f}", f"{trial.seconds:.0f}", trial.cpu]


def _number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:#.3g}"


def _table(header: list[str], rows: Iterable[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))


def _method(topic: str) -> str:
    source = (_HERE / f"{topic}.py").read_text(encoding="utf-8")
    return f"### `{topic}`\n\n{ast.get_docstring(ast.parse(source))}"


def _fill(page: str, part: str, text: str) -> None:
    """Replace what stands between a page's `<!-- part -->` and `<!-- /part -->`."""
    path, between = _DOCS / page, re.compile(f"(?<=<!-- {part} -->).*(?=<!-- /{part} -->)", re.S)
    filled = between.sub(lambda _: f"\n{text}\n", path.read_text(encoding="utf-8"))
    path.write_text(filled, encoding="utf-8")
