"""Finding the rows whose label is probably wrong."""

from collections.abc import Iterable, Iterator

import numpy as np

from wordkiln.classify.results import Suspect
from wordkiln.classify.rows import DISCOVERED, quoted
from wordkiln.classify.train.examples import Rows, Targets
from wordkiln.jit.arrays import Counts, Floats

MOST_LISTED = 500
"""The most suspects in a report. A version keeps all of those among its own rows."""

Misled = tuple[float, int, int, float]
"""The log-odds of a row's own label against another; the row; that label; its probability."""


def as_suspects(
    found: Iterable[Misled], rows: Rows, targets: Targets, quote: bool
) -> list[Suspect]:
    """Describe the rows, except for those whose label was only discovered."""
    found = [each for each in found if rows.kinds[each[1]] != DISCOVERED]
    origins = rows.origins(each[1] for each in found)
    return [
        Suspect(
            *origin,
            [*rows.labels[row]],
            targets.names[label],
            probability,
            rows.text(row) if quote else None,
        )
        for (_, row, label, probability), origin in zip(found, origins, strict=True)
    ]


def listed(suspects: list[Suspect]) -> dict[str, object]:
    """Return a report's fields."""
    first = (own._replace(text=own.text and quoted(own.text)) for own in suspects[:MOST_LISTED])
    shown = [
        {name: own for name, own in each._asdict().items() if own is not None or name == "id"}
        for each in first
    ]
    return {"mislabelled": shown, "mislabelled_total": len(suspects)}


def misled(rows: Counts, probs: Floats, targets: Targets, several: bool) -> Iterator[Misled]:
    """Yield the rows to which another label would be given."""
    each, truth = np.arange(len(rows)), targets.matrix(rows)[:, : probs.shape[1]]
    rivals = np.where(truth, -1, probs).argmax(axis=1)
    theirs, weakest = probs[each, rivals], np.where(truth, probs, 2).min(axis=1)
    # A row with no label says that the rival does not apply. One with an unknown label has none.
    own = np.where(truth.any(axis=1), weakest, 1 - theirs if several else 0)
    wrong = ~truth[each, rivals] & (theirs >= 0.5 if several else theirs > own)
    odds = np.log(own + 1e-20) - np.log(theirs + 1e-20)
    columns = (part[wrong].tolist() for part in (odds, rows, rivals, theirs))
    return zip(*columns, strict=True)
