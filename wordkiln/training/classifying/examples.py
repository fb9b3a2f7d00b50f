"""A job's labelled rows, after those of its base."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, compress, pairwise

import numpy as np

from wordkiln.arrays import Array, Counts, Ids
from wordkiln.artifacts.folder import StoredVersion
from wordkiln.classifiers.labels import open_labels
from wordkiln.errors import InvalidInput, TooLarge
from wordkiln.specs.algorithms.classifier import MAX_LABELS, ClassifierJob
from wordkiln.text.streams import DOCUMENT_END, as_bytes, as_lines
from wordkiln.training.context import JobContext, Progress
from wordkiln.training.readers.documents import DocumentReader

_LONGEST_LABEL = 1000
_GROUPS_SHOWN = 5


@dataclass
class Rows:
    """Texts in the form that they have in a block, each with at least one label."""

    documents: list[str] = field(default_factory=list)
    labels: list[tuple[str, ...]] = field(default_factory=list)
    _starts: list[int] = field(default_factory=list)
    _sources: list[tuple[str, Sequence[int]]] = field(default_factory=list)

    def extend(
        self, documents: list[str], labels: list[tuple[str, ...]], file: str, rows: Sequence[int]
    ) -> None:
        self._starts.append(len(self.documents))
        self._sources.append((file, rows))
        self.documents += documents
        self.labels += labels

    def source(self, at: int) -> tuple[str, int]:
        """The file of a row, or the version that kept it, and its number there."""
        part = bisect_right(self._starts, at) - 1
        file, rows = self._sources[part]
        return file, rows[at - self._starts[part]]

    def place(self, at: int) -> str:
        return "{}, row {:,}".format(*self.source(at))

    def texts(self, part: slice) -> list[str]:
        return list(map(as_lines, self.documents[part]))


@dataclass(frozen=True)
class Targets:
    """Row i has the labels `ids[bounds[i]:bounds[i + 1]]`."""

    names: list[str]
    bounds: Counts
    ids: Ids

    @classmethod
    def of(cls, labels: Sequence[tuple[str, ...]], names: list[str]) -> "Targets":
        numbers = {name: number for number, name in enumerate(names)}
        ids = np.fromiter(map(numbers.__getitem__, chain.from_iterable(labels)), np.int32)
        return cls(names, np.append(0, np.cumsum(np.fromiter(map(len, labels), np.int64))), ids)

    @property
    def rows(self) -> Counts:
        """The row of each of `ids`."""
        return np.repeat(np.arange(len(self.bounds) - 1), np.diff(self.bounds))

    @property
    def counts(self) -> Counts:
        return np.bincount(self.ids, minlength=len(self.names))

    @property
    def has_several(self) -> bool:
        return len(self.ids) >= len(self.bounds)

    def matrix(self, rows: Counts) -> Array:
        """Whether each of some rows has each label."""
        sizes = self.bounds[rows + 1] - self.bounds[rows]
        places = np.repeat(self.bounds[rows + 1] - np.cumsum(sizes), sizes) + np.arange(sizes.sum())
        matrix = np.zeros((len(rows), len(self.names)), np.bool_)
        matrix[np.repeat(np.arange(len(rows)), sizes), self.ids[places]] = True
        return matrix


def read_rows(job: ClassifierJob, context: JobContext) -> Rows:
    """The rows that have a text and a label. The others are counted in warnings."""
    reader, monitor, rows, total = DocumentReader(job, context), context.monitor, Rows(), 0
    firsts: dict[str, str] = {}
    counts: Counter[str] = Counter()
    for batch in reader.batches():
        monitor.report(Progress("reading", reader.fraction))
        documents, labels, places = batch.block().split(DOCUMENT_END)[:-1], batch.labels, batch.rows
        total += len(labels)
        if not (all(labels) and all(map(str.strip, documents))):
            kept = []
            for at, (document, own) in enumerate(zip(documents, labels, strict=True)):
                kept.append(bool(own and document.strip()))
                if not kept[-1] and (own or document.strip()):
                    lacks = "text" if own else "label"
                    counts[lacks] += 1
                    firsts.setdefault(lacks, batch.place(at))
            documents, labels = list(compress(documents, kept)), list(compress(labels, kept))
            places = list(compress(places, kept))
        rows.extend(documents, labels, batch.file, places)
    if not rows.documents:
        raise _nothing_to_learn(total, counts, job)
    for lacks, count in counts.items():
        message = (
            f"{count:,} of {total:,} rows have no {lacks}, and were left out. The first is "
            f"{firsts[lacks]}."
        )
        if message not in monitor.warnings:
            monitor.warn(message)
    return rows


def add_base_rows(rows: Rows, base: StoredVersion) -> int:
    """A text that the new rows have too keeps only its new labels. Returns how many were added."""
    names = [label.label for label in open_labels(base.arrays)]
    documents = str(base.arrays["row_text"].data, "utf-8").split(DOCUMENT_END)[:-1]
    flat = [names[number] for number in base.arrays["row_labels"].tolist()]
    spans = pairwise(base.arrays["row_label_bounds"].tolist())
    labels = [tuple(dict.fromkeys(flat[start:end])) for start, end in spans]
    new = set(rows.documents)
    kept = [document not in new for document in documents]
    places = list(compress(range(1, len(kept) + 1), kept))
    rows.extend(list(compress(documents, kept)), list(compress(labels, kept)), base.name, places)
    return len(places)


def store_rows(rows: Rows, targets: Targets) -> dict[str, Array]:
    text = as_bytes(DOCUMENT_END.join([*rows.documents, ""]))
    return {"row_text": text, "row_labels": targets.ids, "row_label_bounds": targets.bounds}


def number_labels(rows: Rows, context: JobContext) -> Targets:
    """From the commonest label, with ties in alphabetical order."""
    counts = Counter(chain.from_iterable(rows.labels))
    names = sorted(sorted(counts), key=counts.__getitem__, reverse=True)
    if len(names) == 1:
        raise InvalidInput(
            f"Every row has the label {names[0][:100]!r}, and a classifier needs at least two "
            "classes. Add rows with another label, or check read.label_field.",
            param="read.label_field",
        )
    if len(names) > MAX_LABELS or max(map(len, names)) > _LONGEST_LABEL:
        raise TooLarge(
            f"The rows have {len(names):,} labels of up to {max(map(len, names)):,} characters, "
            f"and the limits are {MAX_LABELS:,} and {_LONGEST_LABEL:,}. Check that "
            "read.label_field names the labels, and not ids or texts.",
            param="read.label_field",
        )
    if alike := list(_alike(names)):
        shown = "; ".join(" and ".join(map(repr, group)) for group in alike[:_GROUPS_SHOWN])
        context.monitor.warn(
            f"{len(alike):,} group(s) of labels differ only by case or spaces, and were kept "
            f"apart: {shown}. If they mean the same, write them alike."
        )
    return Targets.of(rows.labels, names)


def _alike(names: list[str]) -> Iterator[list[str]]:
    groups = defaultdict(list)
    for name in names:
        groups["".join(name.casefold().split())].append(name)
    return (group for group in groups.values() if len(group) > 1)


def _nothing_to_learn(total: int, lacking: Counter[str], job: ClassifierJob) -> InvalidInput:
    files = job.files[0] if len(job.files) == 1 else "the files"
    if not lacking["label"]:
        return InvalidInput(
            f"No row of {files} has any text. Check that nothing is cut off, and that read.field "
            "names what holds the text.",
            param="files",
        )
    return InvalidInput(
        f"None of the {total:,} rows of {files} has a label. Set read.label_field to the column "
        f"that has them; it is {job.read.label_field!r} now. In Python, give labels. In plain "
        "text, start each line with __label__NAME, or put each label's files in a folder of that "
        "name.",
        param="read.label_field",
    )
