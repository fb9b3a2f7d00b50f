"""The files that a job does not read, and what it says about them."""

from collections import Counter, defaultdict

from wordkiln.errors import InvalidInput
from wordkiln.readers.file_types import suffix_of

_NAMES_SHOWN = 50


class NothingRead(InvalidInput):
    """Every file was skipped."""


class SkippedFiles:
    def __init__(self) -> None:
        self.binary: list[str] = []
        self.hidden: list[str] = []
        self.by_cause: dict[str, list[str]] = defaultdict(list)
        """The other files, by a clause that says why they were skipped."""

    @property
    def counts(self) -> dict[str, int]:
        """The number of skipped files of each type, commonest first."""
        others = (name for names in self.by_cause.values() for name in names)
        return _by_type([*self.binary, *self.hidden, *others])

    def warnings(self) -> list[str]:
        said = [
            f"Skipped {_counted(names)}, as {cause}: {_listed(names)}."
            for cause, names in self.by_cause.items()
        ]
        if names := self.binary + self.hidden:
            said.append(f"Skipped {_counted(names)}, hidden or not text: {_listed(names)}.")
        return said

    def refuse_if_any(self) -> None:
        """Raise the error for a job that has read no file, if that is because of these."""
        if self.by_cause:
            raise NothingRead(" ".join(["No file could be read.", *self.warnings()]), param="files")
        if self.binary:
            raise NothingRead(
                f"{_listed(self.binary)}: not text, but a picture or other binary data. Save it as "
                "plain text, CSV, JSON, Parquet, HTML, PDF, DOCX, PPTX or XLSX, with that ending. "
                "If it is UTF-16 text, set read.encoding to utf-16-le or utf-16-be.",
                param="files",
            )


def _by_type(names: list[str]) -> dict[str, int]:
    return dict(Counter(suffix_of(name) or "other" for name in names).most_common())


def _counted(names: list[str]) -> str:
    types = [f"{count:,} {suffix}" for suffix, count in _by_type(names).items()]
    return f"{len(names):,} file(s) ({', '.join(types[:_NAMES_SHOWN])})"


def _listed(names: list[str]) -> str:
    """List some names. Those of rare types are kept, so that pictures crowd out no document."""
    counts, more = Counter(map(suffix_of, names)), len(names) - _NAMES_SHOWN
    if more > 0:
        names = sorted(names, key=lambda name: counts[suffix_of(name)])
    return ", ".join(names[:_NAMES_SHOWN]) + (f" and {more:,} more" if more > 0 else "")
