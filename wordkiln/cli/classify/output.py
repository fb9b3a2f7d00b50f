"""A classifier's answers and reports, for people, spreadsheets and scripts."""

import csv
import io
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import Any, BinaryIO, NamedTuple

from wordkiln.cli.output import print_table, say
from wordkiln.runtime.cells import inert

_ROWS_SHOWN = 10
_CHARS_SHOWN = 60
_THRESHOLDS_SHOWN = (0.5, 0.7, 0.8, 0.9, 0.95)


class Answer(NamedTuple):
    origin: dict[str, Any]
    """The text's `row`, and perhaps its `id`."""
    text: str
    predictions: list[Any]
    known: bool


def print_answers(answers: Iterable[Answer], explain: bool) -> None:
    rows = (
        [_shortened(answer.text), label or f"({remark})", probability, *words]
        for answer in answers
        for label, probability, remark, *words in _lines(answer, explain)
    )
    print_table(["Text", "Label", "Probability", *["Words"] * explain], rows)


def write_csv(answers: Iterable[Answer], origin: list[str], explain: bool, file: BinaryIO) -> None:
    """Write a line for each label of each text, or one line with a note if a text has no label."""
    rows = (
        [*answer.origin.values(), answer.text, *line]
        for answer in answers
        for line in _lines(answer, explain)
    )
    write_rows([*origin, "text", "label", "probability", "note", *["words"] * explain], rows, file)


def write_rows(header: Sequence[str], rows: Iterator[Sequence[Any]], file: BinaryIO) -> None:
    first = list(islice(rows, 1))  # A file that cannot be read must leave no header behind.
    text = io.TextIOWrapper(file, "utf-8", "replace", newline="")
    try:
        csv.writer(text).writerows(map(_as_cell, row) for row in chain([header], first, rows))
    finally:
        text.detach()


def write_lines(answers: Iterable[Answer], file: BinaryIO) -> None:
    for answer in answers:
        labels = [prediction._asdict() for prediction in answer.predictions]
        for label in labels:
            if "words" in label:
                label["words"] = [word._asdict() for word in label["words"]]
        record = {**answer.origin, "text": answer.text, "labels": labels, "known": answer.known}
        file.write(json.dumps(record, ensure_ascii=False).encode(errors="replace") + b"\n")


def print_topics(labels: Sequence[Any]) -> None:
    rows = ([each.label, each.count, _shortened("".join(each.examples[:1]))] for each in labels)
    print_table(["Topic", "Texts", "Example"], rows)


def print_summary(report: Mapping[str, Any]) -> None:
    say(
        "On {total:,} held-out rows: accuracy {accuracy:.1%}, macro F1 {f1:.1%}, calibration "
        "error {calibration_error:.3f}.".format_map(report)
    )
    if whole := report.get("all_rows"):
        say(
            "Those are the kind of rows that it began with. With the later ones, which may be "
            "harder, accuracy on {total:,} is {accuracy:.1%}.".format_map(whole)
        )
    if "encoder_share" in report:
        say(
            "The encoder was asked about {encoder_share:.0%} of them. Without it, accuracy is "
            "{accuracy_without_encoder:.1%}.".format_map(report)
        )


def print_report(report: Mapping[str, Any]) -> None:
    print()
    print_summary(report)
    lines = [line for line in report["thresholds"] if line["threshold"] in _THRESHOLDS_SHOWN]
    rows = [[line["threshold"], line["coverage"], line["accuracy"]] for line in lines]
    _print_part(["Threshold", "Answered", "Accuracy"], rows)
    confused = [[pair["label"], pair["predicted"], pair["count"]] for pair in report["confused"]]
    _print_part(["Most confused", "Taken for", "Rows"], confused[:_ROWS_SHOWN])
    suspect_rows = [
        [
            "{file}:{row}".format_map(row),
            ", ".join(row["labels"]),
            row["predicted"],
            row["probability"],
            _shortened(row.get("text", "")),
        ]
        for row in report.get("mislabelled", [])[:_ROWS_SHOWN]
    ]
    _print_part(["Perhaps mislabelled", "Label", "Predicted", "Probability", "Text"], suspect_rows)
    if suspect_rows and (total := report.get("mislabelled_total", 0)) > len(suspect_rows):
        say(f"--mislabelled lists all {total:,} such rows.")


def print_label_changes(changes: Mapping[str, Any]) -> None:
    for kind in ("added", "lost"):
        if changes[kind]:
            say(f"Labels {kind}: {', '.join(changes[kind])}")
    heading = f"Worse on {changes['measured_on'] or 'held-out rows'}"
    columns = ("label", "before", "after", "change")
    rows = [[change[name] for name in columns] for change in changes["worse"]]
    _print_part([heading, "F1 before", "F1 after", "Change"], rows)


def _print_part(headers: Sequence[str], rows: list[list[Any]]) -> None:
    if rows:
        print()
        print_table(headers, rows)


def _lines(answer: Answer, explain: bool) -> Iterator[list[Any]]:
    if not answer.predictions:
        yield [None, None, "unsure" if answer.known else "nothing known", *[None] * explain]
    for label, probability, *reasons in answer.predictions:
        yield [label, probability, None, *(" ".join(w.word for w in words) for words in reasons)]


def _as_cell(value: Any) -> Any:
    if isinstance(value, float):
        return f"{value:.6f}"
    return inert(value) if isinstance(value, str) else value


def _shortened(text: str) -> str:
    return text if len(text) <= _CHARS_SHOWN else text[: _CHARS_SHOWN - 3] + "..."
