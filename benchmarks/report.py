"""Keep each topic's last results, and write them into the docs."""

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace
from itertools import starmap
from pathlib import Path
from statistics import mode

from benchmarks.chart import chart
from benchmarks.harness import Figure, Trial

_HERE = Path(__file__).parent
_RESULTS, _DOCS, _README = _HERE / "results.json", _HERE.parent / "docs", _HERE.parent / "README.md"
# The rows that lead the page: their topic, their work, and whether the README repeats them.
_LEAD = [
    ("skipgram", "Skip-gram, negative sampling", True),
    ("hierarchical", "Skip-gram, hierarchical, 2 epochs", False),
    ("cbow", "CBOW, negative sampling", True),
    ("skipgram", "word2vec, preset `best`", False),
    ("tfidf", "tf-idf fit, unigrams", True),
    ("serving", "Vector lookups", False),
    ("serving", "Exact neighbours", True),
    ("exact", "Exact neighbours in process, 1 query", True),
    ("exact", "Exact neighbours in process, 256 queries", False),
    ("approximate", "Approximate neighbours among 2,000,000 words, 16 at a time", False),
    ("serving", "Version ready to answer", False),
    ("serving", "Memory (PSS), 2 workers", False),
]
_SCORES = {"analogies": ".1f", "semantic": ".1f", "syntactic": ".1f", "pairs": ".3f"}


def record(topic: str, rows: Sequence[Figure | Trial]) -> None:
    results = json.loads(_RESULTS.read_bytes()) if _RESULTS.exists() else {}
    results[topic] = [asdict(row) for row in rows]
    _RESULTS.write_text(json.dumps(results, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")


def write_docs(topics: Sequence[str]) -> None:
    results = json.loads(_RESULTS.read_bytes())
    stored = {topic: results.get(topic, []) for topic in topics}
    by_topic = {name: [Figure(**r) for r in rows if "peer" in r] for name, rows in stored.items()}
    led = [(row, loud) for name, work, loud in _LEAD for row in by_topic[name] if row.work == work]
    lead = [figure for figure, _ in led]
    _fill(_DOCS / "benchmarks.md", "lead", _figure_table(lead))
    _fill(
        _DOCS / "benchmarks.md",
        "topics",
        "\n\n".join(filter(None, starmap(_section, by_topic.items()))),
    )
    headlines = ([each.work, each.peer, _spread(each), each.cpu] for each, loud in led if loud)
    _fill(_README, "speed", _table(["Work", "Against", "Times as fast", "CPU"], headlines))
    (_DOCS / "benchmarks.svg").write_text(chart(lead), encoding="utf-8")

    trials = [Trial(**row) for rows in stored.values() for row in rows if "peer" not in row]
    trials.sort(key=lambda trial: (trial.work.startswith("Chinese"), "preset" in trial.work))
    header = ["Job", *map(str.capitalize, _SCORES), "MB", "Seconds", "CPU"]
    _fill(_DOCS / "algorithms.md", "trials", _table(header, map(_trial_cells, trials)))


def _section(topic: str, figures: Sequence[Figure]) -> str:
    """Return a topic's section: a link to its method, and the rows not in the lead table."""
    section = f"### [`{topic}`](../benchmarks/{topic}.py)"
    led = {work for name, work, _ in _LEAD if name == topic}
    rest = [figure for figure in figures if figure.work not in led]
    return f"{section}\n\n{_figure_table(rest)}" if rest else ""


def _figure_table(figures: Sequence[Figure]) -> str:
    """Return the rows under their commonest CPU. A row from another one says so."""
    cpu = mode(figure.cpu for figure in figures)
    header = [f"Work, on `{cpu}`", "Against", "Ours", "Theirs", "Ratio", "Beside it"]
    named = (
        each if each.cpu == cpu else replace(each, work=f"{each.work}, on `{each.cpu}`")
        for each in figures
    )
    return _table(header, map(_figure_cells, named))


def _figure_cells(figure: Figure) -> list[str]:
    amounts = f"{_number(figure.ours)} {figure.unit}", _number(figure.theirs)
    ratio = f"**{_ratio(figure)}×**" + f" ({_spread(figure)})" * (len(figure.ratios) > 1)
    return [figure.work, figure.peer, *amounts, ratio, figure.note]


def _spread(figure: Figure) -> str:
    ratios = figure.ratios or [figure.ratio]
    return f"{_number(min(ratios))}\u2013{_number(max(ratios))}"


def _ratio(figure: Figure) -> str:
    return _number(figure.ratio)


def _trial_cells(trial: Trial) -> list[str]:
    scores = trial.scores
    cells = (format(scores[name], form) if name in scores else "" for name, form in _SCORES.items())
    return [trial.work, *cells, f"{trial.megabytes:.0f}", f"{trial.seconds:.0f}", trial.cpu]


def _number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:#.3g}"


def _table(header: list[str], rows: Iterable[list[str]]) -> str:
    head, *body = (f"| {' | '.join(row)} |" for row in (header, *rows))
    return "\n".join([head, "|---" * len(header) + "|", *body])


def _fill(page: Path, part: str, text: str) -> None:
    """Replace what stands between a page's `<!-- part -->` and `<!-- /part -->`."""
    between = re.compile(f"(?<=<!-- {part} -->).*(?=<!-- /{part} -->)", re.S)
    filled = between.sub(lambda _: f"\n{text}\n", page.read_text(encoding="utf-8"))
    page.write_text(filled, encoding="utf-8")
