"""Printing search results in a terminal: documents, excerpts and changes in query scores."""

import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import typer

from wordkiln.cli.output import plain, print_table, say

if TYPE_CHECKING:
    from wordkiln.search.results import Hit

_EXCERPT_CHARS = 200
_FIELD_CHARS = 80
_LEAD_CHARS = 30


def print_heading(title: str, fields: Mapping[str, Any]) -> None:
    shown = (f"{name}: {value}" for name, value in fields.items() if value is not None)
    details = (plain(field[:_FIELD_CHARS]) for field in shown)
    typer.echo("  ".join([typer.style(plain(title), bold=True), *details]))


def print_citation(hit: "Hit") -> None:
    """Print where a passage is, unless it is the whole of a document that has no title."""
    headings = " > ".join(filter(None, dict.fromkeys([hit.title, *hit.section])))
    if headings or hit.page or hit.start:
        parts = headings, hit.page and f"page {hit.page}", f"characters {hit.start}-{hit.end}"
        typer.echo(f"   {plain(', '.join(map(str, filter(None, parts))))}")


def print_excerpt(text: str, matched: Sequence[str]) -> None:
    if shown := excerpt(text, matched, _EXCERPT_CHARS):
        marked = _pattern(matched).sub(lambda word: typer.style(word[0], fg="yellow"), shown)
        typer.echo(f"   {marked}")


def print_query_changes(queries: Mapping[str, Any]) -> None:
    summary = "Of the queries of {file}, {improved:,} got better and {worsened:,} worse."
    print()
    say(summary.format_map(queries))
    if changed := queries["better"] + queries["worse"]:
        columns = ["id", "before", "after", "change"]
        rows = ([*map(query.get, columns), excerpt(query["text"], [], 80)] for query in changed)
        print_table(["Query", "nDCG before", "After", "Change", "Text"], rows)


def excerpt(text: str, matched: Sequence[str], length: int) -> str:
    """Return the first window of the text that has the most matched words, on one line."""
    text = plain(" ".join(text.split()))
    found = [(word.start(), word[0].lower()) for word in _pattern(matched).finditer(text)]

    def words_shown(start: int) -> int:
        return len({word for at, word in found if start <= at <= start + length - len(word)})

    def shortly_before(at: int) -> int:
        earliest = max(0, at - _LEAD_CHARS)
        return text.find(" ", earliest, at) + 1 or earliest

    start = max([0, *(shortly_before(at) for at, _ in found[:200])], key=words_shown)
    end = start + length
    return "..." * (start > 0) + text[start:end] + "..." * (end < len(text))


def _pattern(words: Sequence[str]) -> re.Pattern[str]:
    """Compile a pattern for the words. Only ASCII words need boundaries: Chinese has no spaces."""
    choices = (
        rf"\b{re.escape(word)}\b" if word.isascii() else re.escape(word)
        for word in sorted(words, key=len, reverse=True)
    )
    return re.compile("|".join(choices) or "(?!)", re.IGNORECASE)
