"""Making an index's next version from changes to its documents, or from merging its segments."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from itertools import groupby
from typing import Any

import numpy as np
import orjson

from wordkiln.core.specs.job import LEARN
from wordkiln.errors import InvalidInput, TooLarge
from wordkiln.jit.arrays import Array
from wordkiln.readers.batches import Batch
from wordkiln.search.changes import Change, Entry
from wordkiln.search.documents import DocumentStore
from wordkiln.search.kernels.postings import MAX_DOCUMENTS
from wordkiln.search.layout import NUMBERED, segment_arrays
from wordkiln.search.model import Index
from wordkiln.search.models import Models
from wordkiln.search.records import RecordReader, parsed_entry
from wordkiln.search.segment import PART_PREFIX, PASSAGE_PREFIX, LiveSegment, Segment
from wordkiln.search.segments import Segments
from wordkiln.search.writes import Counts, WriteRequest
from wordkiln.search.writing.chunks import as_chunk, check_id
from wordkiln.search.writing.collection import Collection
from wordkiln.search.writing.drafts import Draft, Embedded, embed_texts
from wordkiln.search.writing.parts import encode_parts, parts_of
from wordkiln.search.writing.segments import MergePolicy, SegmentWriter
from wordkiln.search.writing.spool import Workspace
from wordkiln.storage.folder import StoredVersion
from wordkiln.storage.manifest import FORMAT_VERSION

IN_MEMORY = Workspace()
_ADVICE = (
    "Over a quarter of the documents came after the vectors were learned, and only BM25 knows "
    "their new words. Learn them again with `wordkiln index NAME --base NAME`."
)
_LONGEST_NUMBER = 15
# The metrics that still hold after a change.
_LASTING = {"fields", "encoder", "index"}


def updated(index: Index, request: WriteRequest) -> Index:
    """Return the index after one write in this process."""
    return apply_changes(index, [read_change(index, request)], MergePolicy(), index.version.name)[0]


def read_change(index: Index, request: WriteRequest) -> Change:
    """Check a request, and do the work that does not depend on the index's latest documents."""
    segments = index.segments
    entries = [*RecordReader(index.version.manifest.spec, segments).read(request.documents)]
    places = [f"documents[{at}]" for at in range(len(entries))]
    places += [f"parsed[{at}]" for at in range(len(request.parsed))]
    entries += map(parsed_entry, request.parsed)
    removed = segments.as_stored([*dict.fromkeys(request.remove)])
    seen = dict.fromkeys(removed, "remove")
    for place, entry in zip(places, entries, strict=True):
        _check(entry, place, seen)
    if not (entries and (model := index.models.pretrained)):
        return Change(entries, removed)
    numbered = [entry._replace(id=str(at)) for at, entry in enumerate(entries)]
    replaced = segments.find([entry.id for entry in entries if entry.id])
    known = [parts_of(*segments.locate(row)) for row in replaced[replaced >= 0].tolist()]
    parts, _ = encode_parts(model.encoder, _as_store(index, numbered), known, IN_MEMORY)
    return Change(entries, removed, (model.encoder.content_hash, parts))


def apply_changes(
    index: Index, changes: Sequence[Change], policy: MergePolicy, name: str
) -> tuple[Index, list[Counts]]:
    """Return the index after some changes, in order, and what each of them did."""
    segments, numbered = index.segments, int(index.version.arrays[NUMBERED][0])
    named = [id_ for change in changes for id_ in _ids(change)]
    rows = dict(zip(named, segments.find(named).tolist(), strict=True))
    held, entries, counts = {id_ for id_, row in rows.items() if row >= 0}, dict[str, Entry](), []
    for change in changes:
        removed, replaced = len(held.intersection(change.remove)), 0
        held.difference_update(change.remove)
        for id_ in change.remove:
            entries.pop(id_, None)
        # A number that some document was given as its id is never drawn for another.
        given = (entry.id for entry in change.documents if entry.id and entry.id.isdecimal())
        numbered = max([numbered, *(int(id_) + 1 for id_ in given if len(id_) <= _LONGEST_NUMBER)])
        for entry in change.documents:
            id_, numbered = entry.id or str(numbered), numbered + (not entry.id)
            replaced += id_ in held
            held.add(id_)
            entries.pop(id_, None)
            entries[id_] = entry._replace(id=id_)
        counts.append(Counts(len(change.documents) - replaced, replaced, removed))
    draft = _draft(index, [*entries.values()], changes) if entries else None
    deleted = np.array([*rows.values()], np.int64)
    totals = Counts(*map(sum, zip(Counts(), *counts, strict=True)))
    return next_index(index, draft, deleted, policy, IN_MEMORY, name, numbered, totals), counts


def next_index(
    index: Index,
    draft: Draft | None,
    deleted: Array,
    policy: MergePolicy,
    space: Workspace,
    name: str,
    numbered: int,
    counts: Counts,
) -> Index:
    """Return an index without the `deleted` rows and with a draft's documents after the rest."""
    left, manifest = index.segments.without(deleted), index.version.manifest
    if left.size + len(draft.kept if draft else ()) > MAX_DOCUMENTS:
        raise TooLarge(f"An index holds {MAX_DOCUMENTS:,} documents at most; make several.")
    segments = _extended(index, left, draft, policy, space)
    terms = manifest.vocab_size - _lost_terms(index.segments, left)
    if draft:
        terms += int((left.look_up(segments.live[-1].segment.terms).frequencies == 0).sum())
    metrics = {key: manifest.metrics[key] for key in manifest.metrics.keys() & _LASTING}
    metrics |= size_metrics(segments) | counts._asdict()
    if manifest.spec["params"]["vectors"] == LEARN:
        unlearned = manifest.metrics.get("unlearned", 0) + counts.added + counts.replaced
        metrics["unlearned"] = min(unlearned, segments.documents)
        metrics |= {"advice": _ADVICE} if 4 * unlearned > segments.documents > 0 else {}
    # What the first job read would be listed again with every write.
    params = manifest.spec["params"] | {"remove": [], "rebuild": False}
    spec: dict[str, Any] = manifest.spec | {
        "files": [],
        "base": manifest.spec["model"],
        "params": params,
    }
    fields = {
        "format_version": FORMAT_VERSION,
        "spec": spec | {"evaluation": None, "gate": None},
        "vocab_size": terms,
        "metrics": metrics,
        "inputs": {},
        "files": {},
        "parent": index.version.name,
        "created": datetime.now(UTC),
    }
    arrays = _arrays(index.models, segments) | {NUMBERED: np.array([numbered])}
    version = StoredVersion(name, None, manifest.model_copy(update=fields), arrays)
    return Index(version.sharing(index.version), (index.models, segments))


def merged(index: Index, policy: MergePolicy, space: Workspace) -> Index:
    """Return the same version, with the segments that a policy chooses merged."""
    segments = _extended(index, index.segments, None, policy, space)
    arrays = _arrays(index.models, segments) | {NUMBERED: index.version.arrays[NUMBERED]}
    version = replace(index.version, folder=None, arrays=arrays).sharing(index.version)
    return Index(version, (index.models, segments))


def size_metrics(segments: Segments) -> dict[str, Any]:
    return {name: getattr(segments, name) for name in ("documents", "passages", "tokens")}


def _extended(
    index: Index, segments: Segments, draft: Draft | None, policy: MergePolicy, space: Workspace
) -> Segments:
    live = [each for each in segments.live if each.documents]
    first = policy.first_to_merge(live, len(draft.store.tokens) if draft else 0)
    stay, drafts = live[:first], [*map(Draft.of, live[first:]), *filter(None, [draft])]
    if not draft and len(drafts) == 1 and live[-1].alive is None:
        return segments.replaced(live)
    is_empty = not (stay or drafts)
    if is_empty:  # An index has at least one segment, and a segment at least one document.
        blank = Entry("-", "", None, dict.fromkeys(segments.field_names))
        drafts = [_draft(index, [blank], [])]
    if drafts:
        writer = SegmentWriter.of(index.version.manifest.spec, index.models.pipeline, space)
        arrays = writer.merge(drafts, segments.replaced(stay).columns if stay else {})
        stay.append(LiveSegment.of(Segment(arrays, index.models.roles)))
    return segments.replaced([stay[0].without(np.zeros(1, np.int64))] if is_empty else stay)


def _arrays(models: Models, segments: Segments) -> dict[str, Array]:
    return models.arrays | segment_arrays(segments.live)


def _draft(index: Index, entries: list[Entry], changes: Sequence[Change]) -> Draft:
    store, models, vectors = _as_store(index, entries), index.models, dict[str, Embedded]()
    if models.table:
        vectors[PASSAGE_PREFIX] = embed_texts(store, models.table.encoder, IN_MEMORY)
    if models.pretrained:
        encoder, logged = models.pretrained.encoder, filter(None, (c.encoded for c in changes))
        known = [parts for made_by, parts in logged if made_by == encoder.content_hash]
        vectors[PART_PREFIX], _ = encode_parts(encoder, store, known, IN_MEMORY)
    return Draft(store, np.ones(len(store), bool), vectors)


def _as_store(index: Index, entries: list[Entry]) -> DocumentStore:
    # An index keeps its fields' names when it has lost the last document that had one.
    collection = Collection(None, index.segments.field_names, has_text=True)
    prepare = partial(as_chunk, index.models.pipeline, index.segments.has_text)
    for (names, itemized), run in groupby(entries, lambda each: ([*each.fields], each.itemized)):
        ids, texts, outlines, fields, _, hashes = map(list, zip(*run, strict=True))
        columns = {name: [own[name] for own in fields] for name in names}
        shown = outlines if any(outlines) else None
        batch = Batch(texts, ids, [], None, columns, "", range(len(ids)), itemized, False, shown)
        collection.name_fields(names)
        collection.add(prepare(batch)._replace(hashes=np.array(hashes)))
    return collection.finish()


def _check(entry: Entry, place: str, seen: dict[str, str]) -> None:
    """Refuse what could not be stored, before it joins other requests' documents."""
    try:
        orjson.dumps(entry, tuple)
    except orjson.JSONEncodeError as error:
        raise InvalidInput(f"{place} cannot be stored ({error}).", param="documents") from None
    if entry.id is not None:
        check_id(entry.id, place, "documents")
        if (earlier := seen.setdefault(entry.id, place)) != place:
            raise InvalidInput(
                f"{place}: the id {entry.id!r} is also in {earlier}. Name each document once.",
                param="documents",
            )


def _ids(change: Change) -> Iterable[str]:
    return [*change.remove, *(entry.id for entry in change.documents if entry.id)]


def _lost_terms(before: Segments, after: Segments) -> int:
    """Return the number of terms that lost their last document between two states."""
    gone = set[str]()
    for old, new in zip(before.live, after.live, strict=True):
        if new is not old:
            own = new.segment
            terms = np.unique(own.terms_in(np.flatnonzero(old.mask ^ new.mask))[0])
            terms = terms[new.lost[1][new.lost[0].searchsorted(terms)] == own.frequencies[terms]]
            gone.update(map(own.vocabulary.word, terms.tolist()))
    return int((after.look_up_all(gone).frequencies == 0).sum()) if gone else 0
