"""Naming the files of an index, whose names are also their ids.

A file's name is its path below a *root*, which follows from the source that names it and from no
other source. In an update, the root is the folder in which the base's own files are.
"""

import glob
import os
from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import cache
from itertools import count, takewhile
from pathlib import Path

from wordkiln.errors import InvalidInput, NotFound
from wordkiln.runtime.paths import file_of, printable
from wordkiln.search.queries import SearchQueries

_PAGE, _SAMPLE = 5000, 200


def name_documents(sources: Mapping[str, list[Path]], known: set[str]) -> dict[str, Path]:
    """Return the files by their names. `known` has the names of the base's files."""
    files = {source: [*map(_absolute, paths)] for source, paths in sources.items()}
    sample = sorted(known)[:: 1 + len(known) // _SAMPLE]
    held = cache(lambda folder: {name for name in sample if os.path.lexists(folder / name)})
    inherited = {source: _base_root(paths, known, held) for source, paths in files.items()}
    roots = {source: inherited[source] or _own_root(source) for source in files}
    while True:
        named = defaultdict(list)
        for source, paths in files.items():
            for path in paths:
                named[printable(path.relative_to(roots[source]).as_posix())].append((source, path))
        if not (clashes := {name: both for name, both in named.items() if len(both) > 1}):
            return {name: path for name, [(_, path)] in named.items()}
        # Sources that share a name are named from the folder that holds them all.
        clashing = {source for both in clashes.values() for source, _ in both}
        common = Path(os.path.commonpath([roots[source] for source in clashing]))
        moved = {s: common for s in clashing if not inherited[s] and roots[s] != common}
        if not moved:
            name, [(_, first), (_, second), *_] = clashes.popitem()
            raise InvalidInput(
                f"{first} and {second} would both have the id {name!r}. Rename one, or build the "
                "index anew from the folder that holds both.",
                param="files",
            )
        roots |= moved


def file_names(base: SearchQueries) -> set[str]:
    """Return the names of an index's files. A base that does not exist is for the job to report."""
    names: set[str] = set()
    try:
        for offset in count(0, _PAGE):
            total, page = base.documents(offset=offset, limit=_PAGE, text=False)
            names.update(file_of(document.id) for document in page)
            # A large index of records has no files, and is not worth listing.
            if offset + _PAGE >= total or not any("." in name for name in names):
                break
    except (NotFound, InvalidInput):
        return set()
    return names


def _own_root(source: str) -> Path:
    """Return a folder itself, and the fixed start of a pattern.

    For a file it is the working folder, or the file's own if its path leads out of that.
    """
    path = Path(os.path.expanduser(source))  # noqa: PTH111 - Path's own raises for "~draft.txt"
    if path.is_dir():
        return _absolute(path)
    if not path.exists():
        return _absolute(Path(*takewhile(lambda part: not glob.has_magic(part), path.parts)))
    return _absolute(path).parent if path.is_absolute() or ".." in path.parts else Path.cwd()


def _base_root(paths: list[Path], known: set[str], held: Callable[[Path], set[str]]) -> Path | None:
    """Return the folder above these files that holds the most of the base's, if any holds one."""
    if not known:
        return None
    nearest = Path(os.path.commonpath([path.parent for path in paths]))

    def matches(folder: Path) -> int:
        names = {printable(path.relative_to(folder).as_posix()) for path in paths}
        return len(names & known | held(folder))

    best = max([nearest, *nearest.parents], key=matches)
    return best if matches(best) else None


def _absolute(path: Path) -> Path:
    return Path(os.path.normpath(path.absolute()))
