"""Reading a job's labelled rows, and merging them with the rows that its base kept."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, chain, compress, pairwise

import numpy as np

from wordkiln.classify.labels import open_labels
from wordkiln.classify.rows import (
    DISCOVERED,
    FIRST,
    LATER,
    Source,
    read_json,
    row_kinds,
    store_json,
    stored_documents,
)
from wordkiln.classify.spec import MAX_LABELS, ClassifierJob, LabellingJob
from wordkiln.classify.train.label_names import check_for_lists, spellings, warn_of_alike
from wordkiln.core.context import JobContext, Monitor, Progress
from wordkiln.errors import InvalidInput, TooLarge
from wordkiln.jit.arrays import Array, Counts, Ids
from wordkiln.readers.documents import Batch, DocumentReader
from wordkiln.readers.values import NO_LABEL
from wordkiln.storage.folder import StoredVersion
from wordkiln.text.numerals import as_integer
from wordkiln.text.streams import DOCUMENT_END, as_bytes, as_lines
from wordkiln.training.memory import require_memory

_LONGEST_LABEL = 1000
_MOST_LATER = 4
# The least that training needs for a row, beyond the row itself.
_BYTES_PER_ROW = 128


@dataclass
class Rows:
    """Texts in the form that they have in a block, and their labels."""

    documents: list[str] = field(default_factory=list)
    labels: list[tuple[str, ...]] = field(default_factory=list)
    kinds: list[int] = field(default_factory=list)
    """Those of `classify.rows`."""
    sources: list[Source] = field(default_factory=list)
    has_numerals: bool = False
    """Whether some labels may be numbers as they were written, rather than strings."""
    textless: int = 0
    """How many more rows were read, which had no text."""
    columns: str = ""
    """For an evaluation's rows, the columns of their texts and labels."""

    def extend(
        self, documents: list[str], labels: list[tuple[str, ...]], source: Source, kind: int = FIRST
    ) -> None:
        self.append(Rows(documents, labels, [kind] * len(documents), [source]))

    def append(self, more: "Rows") -> None:
        self.documents += more.documents
        self.labels += more.labels
        self.kinds += more.kinds
        self.sources += more.sources

    def keep(self, kept: list[bool]) -> None:
        spans = pairwise([0, *accumulate(len(source[1]) for source in self.sources)])
        self.sources = [
            (file, [*compress(rows, kept[start:end])], ids and [*compress(ids, kept[start:end])])
            for (file, rows, ids), (start, end) in zip(self.sources, spans, strict=True)
        ]
        self.documents = [*compress(self.documents, kept)]
        self.labels = [*compress(self.labels, kept)]
        self.kinds = [*compress(self.kinds, kept)]

    def origins(self, places: Iterable[int]) -> Iterator[tuple[str, int, str | None]]:
        """Yield the file of each of some rows, its row there, and any id."""
        starts = [0, *accumulate(len(source[1]) for source in self.sources)]
        for at in places:
            part = bisect_right(starts, at) - 1
            (file, rows, ids), own = self.sources[part], at - starts[part]
            yield file, rows[own], ids[own] if ids else None

    def texts_and_kinds(self) -> Iterator[tuple[str, int]]:
        return zip(self.documents, self.kinds, strict=True)

    def text(self, at: int) -> str:
        return as_lines(self.documents[at])

    def place(self, at: int) -> str:
        return "{}, row {:,}".format(*next(self.origins([at])))

    def texts(self, part: slice) -> list[str]:
        return list(map(as_lines, self.documents[part]))

    @property
    def names(self) -> list[str]:
        """The distinct labels, in the order that they came in."""
        return [*dict.fromkeys(chain.from_iterable(self.labels))]

    @property
    def has_lists(self) -> bool:
        """Whether some row has several labels, or is explicitly marked as having none."""
        return any(len(own) > 1 or own is NO_LABEL for own in self.labels)

    def settle_spellings(self, known: Sequence[str]) -> None:
        """Give each label one spelling, preferring the spelling in `known`."""
        chosen = spellings(self.names, known, self.has_numerals)
        if any(name != spelling for name, spelling in chosen.items()):
            self.labels = [
                own and (*dict.fromkeys(map(chosen.__getitem__, own)),) for own in self.labels
            ]

    def drop_unlabelled(self, monitor: Monitor) -> None:
        """Drop the rows with no label, which a single-label classifier cannot use."""
        kept = [*map(bool, self.labels)]
        if all(kept):
            return
        self.warn_of_unlabelled(kept, "were left out", monitor)
        self.keep(kept)

    def warn_of_unlabelled(self, labelled: list[bool], outcome: str, monitor: Monitor) -> None:
        monitor.warn(
            f"{labelled.count(False):,} of {len(labelled) + self.textless:,} rows have no label, "
            f"and {outcome}. The first is {self.place(labelled.index(False))}."
        )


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
    def shares(self) -> Array:
        """Each label's smoothed share of the rows, which is neither 0 nor 1."""
        return (self.counts + 1) / (len(self.bounds) + 1)

    @property
    def has_several(self) -> bool:
        return bool((np.diff(self.bounds) > 1).any())

    @property
    def has_negatives(self) -> bool:
        """Whether some row has no label."""
        return not np.diff(self.bounds).all()

    def matrix(self, rows: Counts) -> Array:
        """Return the boolean row-by-label matrix of some rows."""
        sizes = self.bounds[rows + 1] - self.bounds[rows]
        places = np.repeat(self.bounds[rows + 1] - np.cumsum(sizes), sizes) + np.arange(sizes.sum())
        matrix = np.zeros((len(rows), len(self.names)), np.bool_)
        matrix[np.repeat(np.arange(len(rows)), sizes), self.ids[places]] = True
        return matrix


def read_rows(job: LabellingJob, context: JobContext, needs_labels: bool = True) -> Rows:
    """Return the rows that have a text, with or without labels. Warn of the other rows."""
    reader, monitor, rows = DocumentReader(job, context), context.monitor, Rows()
    lacking, first = 0, ""
    for batch in reader.batches():
        monitor.report(Progress("reading", reader.fraction))
        require_memory(_BYTES_PER_ROW * len(rows.documents), "Use fewer rows")
        documents, labels = batch.block().split(DOCUMENT_END)[:-1], batch.labels
        places, ids = [*batch.rows], _ids(batch, job)
        if not all(kept := [*map(str.strip, documents)]):
            lost = [at for at, text in enumerate(kept) if labels[at] and not text]
            lacking, first = lacking + len(lost), first or (batch.place(lost[0]) if lost else "")
            documents, labels = list(compress(documents, kept)), list(compress(labels, kept))
            places, ids = list(compress(places, kept)), ids and list(compress(ids, kept))
        rows.extend(documents, labels, (batch.file, places, ids))
        rows.has_numerals |= batch.has_numerals
        rows.textless += len(batch) - len(documents)
    if not any(own or own is NO_LABEL or not needs_labels for own in rows.labels):
        raise _nothing_to_learn(rows, job)
    message = (
        f"{lacking:,} of {len(rows.documents) + rows.textless:,} rows have no text, and were left "
        f"out. The first is {first}."
    )
    if lacking and message not in monitor.warnings:
        monitor.warn(message)
    return rows


def _ids(batch: Batch, job: LabellingJob) -> list[str | None] | None:
    """Return the ids in `read.id_field`, or else in a column `id`."""
    if job.read.id_field:
        return [*batch.ids]
    found = batch.fields.get("id", ())
    return [None if id_ in (None, "") else as_integer(str(id_)) for id_ in found] or None


def settle_labels(rows: Rows, job: ClassifierJob, context: JobContext) -> bool:
    """Spell each label one way, and decide what a row with none means.

    Returns whether the classifier is multi-label, which makes such a row a negative example.
    """
    base, monitor, requested = context.base, context.monitor, job.params.multi_label
    known = [label.label for label in open_labels(base.arrays)] if base else []
    known = [job.params.rename.get(name, name) for name in known]
    rows.settle_spellings(known)
    has_lists = rows.has_lists
    if (
        requested is not False
        and not job.read.label_separator
        and max(map(len, rows.labels), default=2) < 2
    ):
        check_for_lists(rows.names, known, monitor)
    inherited = bool(base and base.arrays["multi_label"][0])
    multi_label = (has_lists or inherited) if requested is None else requested
    if not multi_label:
        rows.drop_unlabelled(monitor)
    elif requested is None and not all(
        labelled := [bool(own) or own is NO_LABEL for own in rows.labels]
    ):
        rows.warn_of_unlabelled(labelled, "were learned as texts that no label applies to", monitor)
    if not (known or any(rows.labels)):
        raise _nothing_to_learn(rows, job)
    return multi_label


def add_base_rows(
    rows: Rows, base: StoredVersion, multi_label: bool, rename: Mapping[str, str]
) -> int:
    """Add the base's rows, except for texts in the new rows. Return how many were added.

    A text that comes again with no label keeps one that a person gave it.
    """
    old = _stored_rows(base, rename)
    given = {text: kind for text, kind in old.texts_and_kinds() if kind != DISCOVERED}
    rows.keep([kind != DISCOVERED or text not in given for text, kind in rows.texts_and_kinds()])
    # The report stays on the first rows, unless they are outnumbered. A new label has no such rows.
    later = len(rows.kinds) - rows.kinds.count(DISCOVERED) + old.kinds.count(LATER)
    if later <= _MOST_LATER * old.kinds.count(FIRST):
        known = {*old.names}
        for at, (text, kind) in enumerate(rows.texts_and_kinds()):
            if kind == FIRST and known.issuperset(rows.labels[at]):
                rows.kinds[at] = given.get(text, LATER)
    else:
        old.kinds = [FIRST if kind == LATER else kind for kind in old.kinds]
    new, pairs = {*rows.documents}, zip(old.documents, old.labels, strict=True)
    old.keep([text not in new and (multi_label or bool(own)) for text, own in pairs])
    rows.append(old)
    return len(old.documents)


def _stored_rows(base: StoredVersion, rename: Mapping[str, str]) -> Rows:
    arrays = base.arrays
    known = [label.label for label in open_labels(arrays)]
    if unknown := rename.keys() - known:
        raise InvalidInput(
            f"params.rename: {base.name} has no label {min(unknown)[:100]!r}. `labels` lists them.",
            param="params.rename",
        )
    known = [rename.get(name, name) for name in known]
    names = [*map(spellings((), known, has_numerals=False).__getitem__, known)]
    flat = [names[number] for number in arrays["row_labels"].tolist()]
    spans = pairwise(arrays["row_label_bounds"].tolist())
    labels = [tuple(dict.fromkeys(flat[start:end])) for start, end in spans]
    sources = read_json(arrays, "row_sources") or [(base.name, [*range(1, len(labels) + 1)], None)]
    return Rows(stored_documents(arrays), labels, row_kinds(arrays).tolist(), sources)


def store_documents(documents: list[str]) -> Array:
    return as_bytes(DOCUMENT_END.join([*documents, ""]))


def store_rows(rows: Rows, targets: Targets) -> dict[str, Array]:
    return store_json(row_sources=[source for source in rows.sources if source[1]]) | {
        "row_text": store_documents(rows.documents),
        "row_labels": targets.ids,
        "row_label_bounds": targets.bounds,
        "row_kinds": np.array(rows.kinds, np.uint8),
    }


def number_labels(rows: Rows, monitor: Monitor) -> Targets:
    """Number the labels from the commonest, with ties in alphabetical order."""
    counts = Counter(chain.from_iterable(rows.labels))
    names = sorted(sorted(counts), key=counts.__getitem__, reverse=True)
    if not names:
        raise InvalidInput(
            "No row would be left with a label. Give some of them one.", param="files"
        )
    if len(names) == 1 and all(rows.labels):
        raise InvalidInput(
            f"Every row has the label {names[0][:100]!r}, and a classifier needs at least two "
            "classes. Add rows with another label, or check read.label_field. Plain text is "
            "labelled by its folder: if its lines are a text and a label, name those columns in "
            "read.columns.",
            param="read.label_field",
        )
    if len(names) > MAX_LABELS or max(map(len, names)) > _LONGEST_LABEL:
        raise TooLarge(
            f"The rows have {len(names):,} labels of up to {max(map(len, names)):,} characters, "
            f"and the limits are {MAX_LABELS:,} and {_LONGEST_LABEL:,}. Check that "
            "read.label_field names the labels, and not ids or texts.",
            param="read.label_field",
        )
    warn_of_alike(names, monitor)
    return Targets.of(rows.labels, names)


def _nothing_to_learn(rows: Rows, job: LabellingJob) -> InvalidInput:
    files = job.files[0] if len(job.files) == 1 else "the files"
    if not rows.documents:
        return InvalidInput(
            f"No row of {files} has any text. Check that nothing is cut off, and that read.field "
            "names what holds the text.",
            param="files",
        )
    return InvalidInput(
        f"None of the {len(rows.documents):,} rows of {files} has a label. Set read.label_field to "
        f"the column that has them; it is {job.read.label_field!r} now. In Python, give labels. In "
        "plain text, start each line with __label__NAME, or put each label's files in a folder of "
        "that name; if its lines are a text and a label, name those columns in read.columns.",
        param="read.label_field",
    )
