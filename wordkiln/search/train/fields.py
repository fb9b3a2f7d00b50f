"""Indexing documents' kept fields as the sorted keys that `search.filters` reads."""

import numpy as np

from wordkiln.core.context import JobContext, Progress
from wordkiln.jit.arrays import Array
from wordkiln.jit.strings import join_spans
from wordkiln.search.documents import DocumentStore
from wordkiln.search.filters import stored_keys
from wordkiln.search.train.spool import Spool
from wordkiln.text.streams import Spans, as_stream
from wordkiln.text.tables import Interner
from wordkiln.training.corpus.ranking import alphabetical

_DOCUMENTS_AT_ONCE = 2048


def index_fields(store: DocumentStore, context: JobContext) -> dict[str, Array]:
    if not store.field_names:
        return {}
    keys = Interner()
    key_ids, rows = Spool(context.scratch, np.int32), Spool(context.scratch, np.int32)
    for first in range(0, len(store), _DOCUMENTS_AT_ONCE):
        context.monitor.report(Progress("indexing fields", first / len(store)))
        some = range(first, min(first + _DOCUMENTS_AT_ONCE, len(store)))
        found = [
            (key, row)
            for row, fields in zip(some, store.fields(some), strict=True)
            for field, name in enumerate(store.field_names)
            for key in stored_keys(field, fields.get(name))
        ]
        key_ids.append(keys.add(Spans.of(as_stream(key for key, _ in found))))
        rows.append(np.array([row for _, row in found], np.int32))

    order = alphabetical(keys.spans(), np.arange(len(keys)))
    ranks = np.argsort(order).astype(np.int32)[key_ids.array()]
    spans = keys.spans().select(order)
    return {
        "filter_keys": join_spans(*spans),
        "filter_keys_bounds": np.append(0, np.cumsum(spans.ends - spans.starts + 1)),
        "filter_starts": np.append(0, np.cumsum(np.bincount(ranks, minlength=len(keys)))),
        "filter_rows": rows.array()[np.argsort(ranks, kind="stable")],
    }
