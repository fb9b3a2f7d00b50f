"""Checking label names: spellings of one label, look-alikes, and unsplit lists of labels."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from unicodedata import normalize

from wordkiln.core.context import Monitor
from wordkiln.errors import InvalidInput
from wordkiln.text.numerals import IntegerColumn, as_integer

_SEPARATORS = "|,;/，、；"
_GROUPS_SHOWN = 5
# Signs and symbols count, since `-1`, `A-` and `c++` are labels of their own.
_IGNORED = re.compile(
    r"""[\s\u00ad\u200b\u200e\u200f"'‘’“”]|(?<=[^\W\d])[-_](?=[^\W\d])|(?<=\w)[.,;:!?。、]+\s*$"""
)


def label_key(label: str) -> str:
    """The key that all spellings of one label share: `1.0` and `1`, or both forms of `café`."""
    return as_integer(normalize("NFC", label))


def spellings(labels: Collection[str], known: Sequence[str], has_numerals: bool) -> dict[str, str]:
    """Map each label to its one spelling, preferring the spelling in `known`.

    With `has_numerals` the labels were not given as strings, so `1.0` may stand for 1.
    """
    names = [*labels, *known]
    plain = IntegerColumn(has_numerals and not any("." in name for name in known))(names)
    chosen: dict[str, str] = {}
    for name, spelling in zip(names, plain, strict=True):
        key = label_key(name)
        chosen[key] = spelling if chosen.get(key, spelling) == spelling else key
    chosen |= {label_key(name): name for name in reversed(known)}
    return {name: chosen[label_key(name)] for name in names}


def warn_of_alike(names: Sequence[str], monitor: Monitor) -> None:
    groups = defaultdict(list)
    for name in names:
        groups[_IGNORED.sub("", normalize("NFKC", name).casefold()) or name].append(name)
    if alike := [group for group in groups.values() if len(group) > 1]:
        shown = "; ".join(" and ".join(map(repr, group)) for group in alike[:_GROUPS_SHOWN])
        monitor.warn(
            f"{len(alike):,} group(s) of labels differ only by case or spaces, or by width or "
            f"punctuation, and were kept apart: {shown}. If they mean the same, write them alike."
        )


def check_for_lists(labels: Collection[str], known: Sequence[str], monitor: Monitor) -> None:
    """Refuse labels that are plainly lists of other labels, and warn of those that may be."""
    names, doubt = [*dict.fromkeys([*known, *labels])], None
    new = set(labels).difference(known)
    for separator in _SEPARATORS:
        parts = {name: [part.strip(" []") for part in name.split(separator)] for name in names}
        joined = [name for name in names if name in new and sum(map(bool, parts[name])) > 1]
        lists = _lists_among(joined, parts)
        if len(lists) > 1 and 2 * len(lists) >= len(joined):
            raise InvalidInput(_list_message(lists, separator), param="read.label_separator")
        unlike_prose = re.compile(r"\||\d[,;]\d")
        if likely := lists or [name for name in joined if unlike_prose.search(name)]:
            doubt = doubt or _list_message(likely, separator)
    if doubt:
        monitor.warn(doubt)


def _lists_among(joined: list[str], parts: dict[str, list[str]]) -> list[str]:
    """Return the labels that are lists. Each part of a list is also in another label, and some part
    stands alone or appears at different positions.

    So `Food, drink` is no list, and nor are `Paris, TX` and `Austin, TX`.
    """
    places = defaultdict(list)
    for own in parts.values():
        for at, part in enumerate(own):
            places[part].append(at if len(own) > 1 else -1)
    # The ends of ranges, as in `[0, 5]` and `[5, 10]`, also appear at different positions.
    free = {
        part
        for part, found in places.items()
        if len(set(found)) > 1 and not (part.isdecimal() and sorted(found) == [0, 1])
    }
    return [
        name
        for name in joined
        if all(len(places[part]) > 1 for part in parts[name] if part)
        and not free.isdisjoint(parts[name])
    ]


def _list_message(lists: list[str], separator: str) -> str:
    return (
        f"{len(lists):,} label(s), such as {lists[0][:100]!r}, look like lists of labels. Set "
        f"read.label_separator to {separator!r}. If each is one label, set params.multi_label to "
        "false."
    )
