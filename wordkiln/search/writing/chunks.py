"""Turning a batch of documents into passages and words."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain

import numpy as np
import orjson

from wordkiln.errors import InvalidInput
from wordkiln.readers.batches import Batch
from wordkiln.readers.parsers.results import Outline
from wordkiln.search.results import Citation
from wordkiln.search.segments import Segments
from wordkiln.search.writing.collection import Chunk, Rows
from wordkiln.search.writing.passages import LONGEST_WHOLE, cited_passages, searched_text
from wordkiln.text.numerals import IntegerColumn
from wordkiln.text.pipeline import TextPipeline
from wordkiln.text.streams import DOCUMENT_END, TOKEN_END, Spans, as_stream, as_tokens
from wordkiln.text.tables import Interner

LONGEST_ID = 1000

_MARK = re.compile(f"[{DOCUMENT_END}{TOKEN_END}]")


def as_chunk(pipeline: TextPipeline, stores_text: bool, batch: Batch) -> Chunk:
    can_split = None if _gaps_end_tokens(pipeline) else partial(_keeps_tokens, pipeline, batch)
    text, counts, citations = _encoded(batch.texts), np.ones(len(batch), np.int64), None
    searched = batch.texts
    # A short document with no title is one passage, and its stored text tells its offsets.
    is_cited = (text.sizes > LONGEST_WHOLE) | bool(batch.outlines or not stores_text)
    if is_cited.any():
        split: list[Sequence[tuple[str, Citation | None]]] = [[(t, None)] for t in batch.texts]
        for at in np.flatnonzero(is_cited).tolist():
            outline = (batch.outlines[at] if batch.outlines else None) or Outline()
            split[at] = [*cited_passages(batch.texts[at], outline, can_split)]
            counts[at] = len(split[at])
        cited = [*chain.from_iterable(split)]
        text = _encoded([passage for passage, _ in cited])
        searched = [searched_text(passage, own) if own else passage for passage, own in cited]
        citations = Rows.of([orjson.dumps(tuple(own)) if own else b"" for _, own in cited])
    words = Interner(len(text.values) // 64)
    tokens = words.add(Spans.of(pipeline.words(batch.block(searched))))
    return Chunk(_as_spans(batch), counts, words.spans(), tokens, text, citations, _fields(batch))


def check_id(id_: str, place: str, param: str) -> None:
    if not id_ or _MARK.search(id_) or len(id_) > LONGEST_ID:
        raise InvalidInput(
            f"{place}: the id is empty, has a control character, or has more than {LONGEST_ID:,} "
            "characters. Use short, plain ids.",
            param=param,
        )


def normalized_ids(batches: Iterable[Batch], base: Segments | None) -> Iterator[Batch]:
    """Drop the `.0` from ids that are whole numbers, unless the base spells them with one."""
    integers = None
    for batch in batches:
        ids = batch.ids
        if batch.has_numerals:
            integers = integers or IntegerColumn(base is None or not base.has_fractional_ids)
            # The base may have both `1` and `1.0`, and each must replace its own.
            held = [False] * len(ids) if base is None else base.find(ids) >= 0
            ids = [
                old if has else new for old, new, has in zip(ids, integers(ids), held, strict=True)
            ]
        yield replace(batch, ids=ids if base is None else base.as_stored(ids))


def _encoded(texts: list[str]) -> Rows:
    return Rows.of([text.encode("utf-8", "replace") for text in texts])


def _gaps_end_tokens(pipeline: TextPipeline) -> bool:
    spec = pipeline.spec
    return spec.tokenizer == "auto" and not (spec.user_words or isinstance(spec.stop_words, list))


def _keeps_tokens(pipeline: TextPipeline, batch: Batch, before: str, after: str) -> bool:
    tokens = [*filter(None, as_tokens(pipeline.words(batch.block([before, after]))))]
    return tokens == as_tokens(pipeline.words(batch.block([before + after])))[:-1]


def _as_spans(batch: Batch) -> Spans:
    if _MARK.search("".join(batch.ids)) or max(map(len, batch.ids)) > LONGEST_ID:
        for at, id_ in enumerate(batch.ids):
            check_id(id_, batch.place(at), "read.id_field")
    return Spans.of(as_stream(batch.ids))


def _fields(batch: Batch) -> Rows | None:
    if not batch.fields:
        return None
    rows: list[bytes] = []
    for values in zip(*batch.fields.values(), strict=True):
        try:
            rows.append(orjson.dumps(dict(zip(batch.fields, values, strict=True)), default=str))
        except TypeError as error:
            raise InvalidInput(
                f"{batch.place(len(rows))}: a kept field cannot be stored as JSON ({error}). Mend "
                "the value, or take the field out of read.keep_fields.",
                param="read.keep_fields",
            ) from None
    return Rows.of(rows)
