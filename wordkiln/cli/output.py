"""What commands print: tables for people, JSON for scripts, and one-line notes."""

import json
import re
import sys
from collections.abc import Iterable, Sequence
from typing import Annotated, Any

import typer

JsonFlag = Annotated[bool, typer.Option("--json", help="Print JSON, for scripts.")]

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def print_json(value: Any) -> None:
    """Print JSON as UTF-8, whatever the terminal's encoding."""
    text = json.dumps(value, ensure_ascii=False, indent=2, default=str)
    typer.echo(text.encode(errors="backslashreplace"))


def print_table(headers: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Print aligned rows under headers. No cell is truncated or wrapped, so any can be copied."""
    from rich.cells import cell_len

    values = [list(row) for row in rows]
    lines = [list(headers), *([_cell(value) for value in row] for row in values)]
    for column in range(len(headers)):
        width = max(cell_len(line[column]) for line in lines)
        numeric = any(type(row[column]) in (int, float) for row in values)
        for line in lines:
            padding = " " * (width - cell_len(line[column]))
            line[column] = padding + line[column] if numeric else line[column] + padding
    for number, line in enumerate(lines):
        typer.secho("  ".join(line).rstrip(), bold=number == 0)


def say(message: str) -> None:
    """Print a line of a command's result to stdout."""
    print(plain(message), flush=True)


def note(message: str) -> None:
    """Print a remark to stderr, so that it never reaches a script's input."""
    print(plain(message), file=sys.stderr, flush=True)


def plain(text: str) -> str:
    """Escape control characters, so that users' text cannot control a terminal or break a line."""
    return _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def _cell(value: Any) -> str:
    match value:
        case None:
            return "-"
        case bool():
            return "yes" if value else "no"
        case int():
            return f"{value:,}"
        case float():
            return f"{value:,.0f}" if abs(value) >= 10_000 else f"{value:.4f}"
    return plain(str(value))


def print_reply(ref: str, **answer: Any) -> None:
    """Print the JSON that a route would return for version `ref`. Named tuples become objects."""
    model, _, version = ref.partition("@")
    print_json({"model": model, "version": int(version), **_as_json(answer)})


def _as_json(value: Any) -> Any:
    if hasattr(value, "_asdict"):
        return _as_json(value._asdict())
    if isinstance(value, dict):
        return {name: _as_json(part) for name, part in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_as_json, value))
    # Through its shortest decimal, so that a float32's 0.1 is not printed as 0.10000000149.
    return [json.loads(str(number)) for number in value] if hasattr(value, "dtype") else value


def print_numbers(vector: Iterable[Any], label: str | None = None) -> None:
    """Print a vector on one line with spaces between its numbers, as in a vector file."""
    print(*([] if label is None else [plain(label)]), *vector)
