"""Tokenising UTF-8, by a table that gives each character's kind."""

import numpy as np

from wordkiln.jit.arrays import Bytes, Counts
from wordkiln.jit.byte_runs import RUN_BYTES, bit_length, byte_mask, copy_run, range_mask
from wordkiln.jit.decorators import inline, kernel
from wordkiln.jit.strings import SEPARATOR, Table, append_token, copy_bytes, find

# Kinds that cannot start a word.
OTHER = 0
BREAK = 1  # ends a document
INVISIBLE = 2  # is dropped from the middle of a word
MARK = 3  # belongs to the letter before it
APOSTROPHE = 4  # stays between letters
POINT = 5  # stays between digits
LINK = 6  # stays between letters or digits
PAUSE = 7  # keeps phrases apart, as does a point outside a number
SUFFIX = 8  # stays after a word, as in C++
SINGLE = 9  # is a token by itself
# Kinds that can start a word. Letters and digits mix; any other change of kind ends the word.
LETTER = 10
DIGIT = 11
HIRAGANA = 12
KATAKANA = 13
UNSPACED = 14
# Kinds whose runs go to a segmenter.
HAN = 15
THAI = 16

DROP_PUNCTUATION, MARK_PAUSES, KEEP_PUNCTUATION = range(3)

GAP = 0x1E
"""The byte of a gap, a token that no phrase may cross. It ends documents, so no word has it."""

_SPACE = 0x20
_RUN = 0xFF  # stands in a stream for the next run to segment; UTF-8 never has this byte
_RUN_END = 0x0A


@inline
def character_at(text: Bytes, at: int, kinds: Bytes) -> tuple[int, int]:
    """The kind of the character at `at`, and where the next one starts."""
    lead = np.int64(text[np.uint64(at)])
    if lead < 0x80:
        return int(kinds[np.uint64(lead)]), at + 1
    length = 2 if lead < 0xE0 else 3 if lead < 0xF0 else 4
    code = int(lead) & (0x7F >> length)
    for offset in range(1, length):
        code = code << 6 | (text[at + offset] & 0x3F)
    return int(kinds[min(code, len(kinds) - 1)]), at + length


@inline
def start_before(text: Bytes, at: int) -> int:
    """Where the character that ends at `at` starts."""
    at -= 1
    while text[at] & 0xC0 == 0x80:
        at -= 1
    return at


@inline
def append_gap(stream: Bytes, size: int) -> int:
    stream[size], stream[size + 1] = GAP, SEPARATOR
    return size + 2


@inline
def _alphanumeric(kind: int) -> bool:
    return LETTER <= kind <= DIGIT


@inline
def _joins(before: int, joiner: int, after: int) -> bool:
    if joiner == LINK:
        return _alphanumeric(before) and (_alphanumeric(after) or after == MARK)
    return before == after == (LETTER if joiner == APOSTROPHE else DIGIT)


@inline
def _is_visible(kind: int, length: int) -> bool:
    """Return whether a character can be a punctuation token. Of the links, only `_` can."""
    return kind >= APOSTROPHE and (kind != LINK or length == 1)


@inline
def _copy_word(
    text: Bytes, at: int, stop: int, kinds: Bytes, last: int, target: Bytes, size: int
) -> tuple[int, int]:
    """Append the word at `at`, which starts with the kind `last`. Return both new positions."""
    while at < stop:
        byte = text[np.uint64(at)]
        if byte < 0x80 and kinds[byte] == last:
            target[np.uint64(size)] = byte
            at, size = at + 1, size + 1
            continue
        kind, after = character_at(text, at, kinds)
        if kind == OTHER:
            break
        if kind == last or (_alphanumeric(kind) and _alphanumeric(last)):
            last = kind
        elif APOSTROPHE <= kind <= LINK:
            if after == stop or not _joins(last, kind, character_at(text, after, kinds)[0]):
                break
        elif kind == SUFFIX:
            if not _alphanumeric(last):
                break
        elif kind != INVISIBLE and (kind != MARK or last == HAN):
            break
        if kind != INVISIBLE:
            size = copy_bytes(text, at, after, target, size)
        at = after
    return at, size


@inline
def _copy_plain_words(
    text: Bytes, at: int, stop: int, singles: bool, target: Bytes, size: int
) -> tuple[int, int]:
    """Append the words from `at` that are ASCII letters and digits, with one space after each.

    Such words make up most text, and every tokeniser treats them alike, so they are copied in bulk.
    Return both new positions, which are before the first word or character of another sort.
    """
    at += text[np.uint64(at)] == _SPACE
    others = 0
    while not others:
        spaces = byte_mask(text, at, _SPACE)
        letters = range_mask(text, at, 0x41, 0x5A) | range_mask(text, at, 0x61, 0x7A)
        starts = spaces << 1 | 1
        too_soon = starts if singles else starts | starts << 1
        others = ~(letters | range_mask(text, at, 0x30, 0x39) | (spaces & ~too_soon))
        if stop - at < RUN_BYTES:
            others |= -1 << (stop - at)
        length = bit_length(spaces & ~(others | -others))
        if not length:
            break
        copy_run(text, at, target, size, _SPACE, SEPARATOR)
        at, size = at + length, size + length
    return at, size


@kernel
def tokenize_block(
    text: Bytes, kinds: Bytes, whole: Counts, singles: bool, punctuation: int
) -> tuple[Bytes, Bytes, bool]:
    """Return a block's token stream, its runs to segment (one a line), and whether any is Thai.

    Each row of `whole` is a span that is one token whatever it holds. Words of one character are
    kept only if `singles`.
    """
    stream = np.empty(2 * len(text) + RUN_BYTES, np.uint8)
    runs = np.empty(2 * len(text), np.uint8)
    at = size = runs_size = 0
    has_thai = False
    for span in range(len(whole) + 1):
        stop = whole[span, 0] if span < len(whole) else len(text)
        while at < stop:
            at, size = _copy_plain_words(text, at, stop, singles, stream, size)
            if at == stop:
                break
            kind, after = character_at(text, at, kinds)
            if kind < LETTER:
                if punctuation == MARK_PAUSES and kind in (POINT, PAUSE):
                    size = append_gap(stream, size)
                elif kind == SINGLE or (
                    punctuation == KEEP_PUNCTUATION and _is_visible(kind, after - at)
                ):
                    size = append_token(text, at, after, stream, size)
                else:
                    stream[np.uint64(size)] = SEPARATOR
                    size += kind == BREAK
                at = after
            elif kind >= HAN:
                has_thai |= kind == THAI
                at, runs_size = _copy_word(text, at, stop, kinds, kind, runs, runs_size)
                runs[runs_size], stream[size] = _RUN_END, _RUN
                runs_size, size = runs_size + 1, size + 1
            else:
                at, end = _copy_word(text, at, stop, kinds, kind, stream, size)
                stream[np.uint64(end)] = SEPARATOR
                if singles or at > after:
                    size = end + 1
                elif punctuation == MARK_PAUSES:
                    size = append_gap(stream, size)
        if span < len(whole):
            at = whole[span, 1]
            size = append_token(text, stop, at, stream, size)
    return stream[:size], runs[:runs_size], has_thai


@kernel
def splice(stream: Bytes, segmented: Bytes) -> Bytes:
    """Insert the segmented runs. In `segmented`, a separator follows each word and line end."""
    spliced = np.empty(len(stream) + len(segmented), np.uint8)
    at = size = 0
    for byte in stream:
        if byte != _RUN:
            spliced[size] = byte
            size += 1
            continue
        while segmented[at] != _RUN_END:
            spliced[size] = segmented[at]
            at, size = at + 1, size + 1
        at += 2
    return spliced[:size]


@inline
def _inside_word(text: Bytes, at: int, kinds: Bytes) -> bool:
    if at == 0 or at == len(text):
        return False
    before = character_at(text, start_before(text, at), kinds)[0]
    after = character_at(text, at, kinds)[0]
    return after == MARK or (_alphanumeric(after) and (_alphanumeric(before) or before == MARK))


@kernel
def find_whole_words(text: Bytes, kinds: Bytes, prefixes: Table, words: int) -> Counts:
    """Return the spans of listed words, leftmost and then longest, that split no other word.

    The first `words` entries of `prefixes` are the words; the rest are their prefixes.
    """
    spans = np.empty((len(text), 2), np.int64)
    at = count = 0
    while at < len(text):
        end = longest = at
        while end < len(text):
            end = character_at(text, end, kinds)[1]
            entry = find(prefixes, text, at, end)
            if entry < 0:
                break
            if entry < words and not _inside_word(text, end, kinds):
                longest = end
        if longest > at and not _inside_word(text, at, kinds):
            spans[count, 0], spans[count, 1] = at, longest
            at, count = longest, count + 1
        else:
            at = character_at(text, at, kinds)[1]
    return spans[:count]
