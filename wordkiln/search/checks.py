"""Checking the stored arrays of an untrusted index."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import numpy as np
import orjson
from pydantic import TypeAdapter, ValidationError

from wordkiln.jit.arrays import Array, Counts
from wordkiln.jit.strings import END
from wordkiln.search.fields.columns import Column
from wordkiln.search.kernels import posting_checks, postings
from wordkiln.search.kernels.matching import HIT_END
from wordkiln.search.kernels.tokens import BLOCK_BITS, ESCAPE
from wordkiln.search.layout import ALIVE
from wordkiln.search.packing import TEXT_BLOCK
from wordkiln.search.segment import (
    KEY_BYTES,
    PART_PREFIX,
    PART_STARTS,
    PASSAGE_KEYS,
    PASSAGE_PREFIX,
)
from wordkiln.storage.checks import ArrayCheck
from wordkiln.text.checks import check_string_table
from wordkiln.vectors.checks import check_rows, check_vocabulary

_CITATION = TypeAdapter(tuple[str | None, list[str], int | None, int, int])
_COLUMNS = TypeAdapter(list[Column])
_PARTS_AT_ONCE = 2**14
_POSTINGS_RULE = (
    "must have the postings that the runs count, which must rise in each run and must name "
    "documents"
)
_POSTING_FAULTS = {
    posting_checks.WRONG_STARTS: ("postings_starts", "must give each term its runs and postings"),
    posting_checks.WRONG_RUNS: ("postings_runs", "must rise for each term, and must fit a window"),
    posting_checks.WRONG_SMALL: ("postings_small", _POSTINGS_RULE),
    posting_checks.WRONG_LARGE: ("postings_large", _POSTINGS_RULE),
}


def check_segment(check: ArrayCheck, has_text: bool, dims: dict[str, int]) -> int:
    """Check a segment whose vectors have these widths, and return its number of live documents."""
    terms = check_vocabulary(check)
    check.integers("vocab_counts", np.int64, terms)
    check.integers("vocab_document_frequencies", np.int64, terms, least=1)
    documents = len(check.array("postings_norms", np.float32, None, finite=False))
    with ThreadPoolExecutor(1) as pool:  # The postings take as long as all the rest.
        postings = pool.submit(_check_postings, check, terms, documents)
        passages = _check_documents(check, terms, documents)
        postings.result()
    check.require(("text_bounds" in check) == has_text, "text", "must follow store_text")
    if "file_hashes" in check:
        check.integers("file_hashes", np.int64, documents)
    if PASSAGE_PREFIX in dims:
        check_rows(check.under(PASSAGE_PREFIX), passages, dims[PASSAGE_PREFIX])
    if PART_PREFIX in dims:
        parts = len(check.array(f"{PART_PREFIX}norms", np.float32, None))
        check.offsets(PART_STARTS, passages, parts, step=1)
        check.array(PASSAGE_KEYS, np.uint8, passages, KEY_BYTES)
        check_rows(check.under(PART_PREFIX), parts, dims[PART_PREFIX])
    if ALIVE not in check:
        return documents
    return int(check.integers(ALIVE, np.uint8, documents, below=2).sum())


def _check_documents(check: ArrayCheck, terms: int, documents: int) -> int:
    """Check a `DocumentStore` and its filters, and return the number of passages."""
    ids, words = (check_string_table(check, name) for name in ("ids", "words"))
    check.require(ids == documents, "postings_norms", "must have a number for each document")
    check.require(0 < documents <= postings.MAX_DOCUMENTS, "ids", "must have documents")
    for name in ("ids_text", "words_text"):
        check.require(ord(HIT_END) not in check.text(name), name, "must have no record separator")
    check.integers("word_terms", np.int32, words, below=terms)

    ends = _check_tokens(check, words)
    bounds = check.offsets("tokens_bounds", None, len(ends), step=1)
    ended = np.count_nonzero(ends) == len(bounds) - 1 and ends[bounds[1:] - 1].all()
    check.require(ended, "tokens_bounds", "must have one mark at the end of each passage")
    passages = len(bounds) - 1
    check.offsets("passages", documents, passages, step=1)
    if "text" in check:
        check.strings("text", "text_bounds", passages)
    elif "text_bounds" in check:  # A frame is checked when it is unpacked.
        size = int(check.integers("text_bounds", np.int64, passages + 1)[-1])
        check.offsets("text_bounds", passages, size)
        frames = len(check.array("text_frames", np.uint8, None))
        check.offsets("text_frames_bounds", -(-size // TEXT_BLOCK), frames, step=1)
    if "citations" in check:
        _check_citations(check, passages)
    _check_fields(check, documents)
    return passages


def _check_postings(check: ArrayCheck, terms: int, documents: int) -> None:
    norms = check.array("postings_norms", np.float32, documents)
    check.require(norms.min(initial=1) > 0, "postings_norms", "must be above 0")
    starts = check.array("postings_starts", np.int64, terms + 1, 3)
    runs = check.array("postings_runs", np.uint16, None, 4)
    small = check.array("postings_small", np.uint16, None)
    large = check.integers("postings_large", np.int32, None, 2, below=2**30)
    if fault := posting_checks.find_fault(starts, runs, small, large, documents):
        check.require(False, *_POSTING_FAULTS[fault])


def _check_tokens(check: ArrayCheck, words: int) -> Array:
    """Check the tokens, plain or packed, and return the mask of those that end a passage."""
    if "tokens" in check:
        return np.asarray(check.integers("tokens", np.int32, None, least=END, below=words) == END)
    codes = check.integers(
        "token_codes", np.uint16, None, below=words + 1 if words < ESCAPE else 2**16
    )
    overflow = check.integers("token_overflow", np.int32, None, below=words)
    starts = check.integers(
        "token_overflow_starts", np.int64, -(-len(codes) >> BLOCK_BITS), below=len(overflow) + 1
    )
    escaped = np.flatnonzero(codes >= ESCAPE)
    places = starts[escaped >> BLOCK_BITS] + (codes[escaped] - ESCAPE)
    check.require((places < len(overflow)).all(), "token_overflow", "must have each escaped word")
    return np.asarray(codes == 0)


def _check_citations(check: ArrayCheck, passages: int) -> None:
    text, bounds = check.strings("citations", "citations_bounds", passages)
    filled = np.flatnonzero(np.diff(bounds))
    try:
        for start, end in zip(bounds[filled].tolist(), bounds[filled + 1].tolist(), strict=True):
            _CITATION.validate_json(text[start:end].tobytes(), strict=True)
    except ValidationError:
        check.require(False, "citations", "must have a title, headings, a page and two offsets")


def _check_fields(check: ArrayCheck, documents: int) -> None:
    text = check.text("field_names")
    names, objects = None, False
    with suppress(orjson.JSONDecodeError):
        names = orjson.loads(text.data)
    listed = isinstance(names, list) and all(isinstance(name, str) for name in names)
    check.require(listed, "field_names", "must be a JSON list of strings")
    if not names:
        return
    text, bounds = check.strings("fields", "fields_bounds", documents)
    with suppress(orjson.JSONDecodeError):
        objects = _are_objects(text, bounds)
    check.require(objects, "fields", "must have a JSON object for each document")
    keys = len(check.strings("filter_keys", "filter_keys_bounds")[1]) - 1
    rows = check.integers("filter_rows", np.int32, None, below=documents)
    check.offsets("filter_starts", keys, len(rows), step=1)
    if "field_types" in check:
        columns = []
        with suppress(ValidationError):
            columns = _COLUMNS.validate_json(check.text("field_types").tobytes())
        check.require(len(columns) == len(names), "field_types", "must have each field's type")


def _are_objects(text: Array, bounds: Counts) -> bool:
    """Return whether each part of a text is a JSON object. Parts that are equal are parsed once."""
    for first in range(0, len(bounds) - 1, _PARTS_AT_ONCE):
        some = bounds[first : first + _PARTS_AT_ONCE + 1]
        # JSON never holds a NUL, so one can divide the parts.
        parts = np.insert(text[some[0] : some[-1]], some[1:-1] - some[0], 0).tobytes().split(b"\0")
        if len(parts) != len(some) - 1 or set(map(type, map(orjson.loads, set(parts)))) != {dict}:
            return False
    return True
