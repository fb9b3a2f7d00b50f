"""The compact forms of an index's two largest arrays: its tokens, and its text.

Each is sliced like the plain array that it stands for, which a build works on and 0.2.0 stored.
"""

import threading
from collections.abc import Iterator

import numpy as np
import zstandard

from wordkiln.errors import DamagedVersion
from wordkiln.jit.arrays import Array, Arrays, Bytes, Ids, read_only
from wordkiln.search.kernels.tokens import ESCAPE, Tokens, pack_tokens, unpack_tokens

TOKEN_ARRAYS = ("token_codes", "token_overflow_starts", "token_overflow")
TEXT_BLOCK = 1 << 13
"""The text is compressed in blocks of this many bytes, so that a hit unpacks only one or two."""

_TOKENS_AT_ONCE = 1 << 20


class PackedTokens:
    def __init__(self, arrays: Arrays) -> None:
        codes, starts, overflow = (read_only(arrays[name]) for name in TOKEN_ARRAYS)
        self.parts: Tokens = codes, starts, overflow

    @classmethod
    def of(cls, words: Ids) -> "PackedTokens":
        columns = zip(*packed_blocks(words), strict=True)
        return cls(dict(zip(TOKEN_ARRAYS, map(np.concatenate, columns), strict=True)))

    def __len__(self) -> int:
        return len(self.parts[0])

    def __getitem__(self, some: slice) -> Ids:
        start, end, _ = some.indices(len(self))
        return unpack_tokens(self.parts, np.array([start]), np.array([max(start, end)]))


def packed_blocks(words: Ids) -> Iterator[tuple[Array, ...]]:
    """Yield consecutive parts of the three `TOKEN_ARRAYS`."""
    before = 0
    for start in range(0, len(words), _TOKENS_AT_ONCE):
        codes, counts = pack_tokens(some := read_only(words[start : start + _TOKENS_AT_ONCE]))
        yield codes, before + np.cumsum(counts) - counts, some[codes >= ESCAPE]
        before += int(counts.sum())


class PackedText:
    def __init__(self, arrays: Arrays) -> None:
        self._frames, self._bounds = arrays["text_frames"].data, arrays["text_frames_bounds"].data
        self._size = int(arrays["text_bounds"][-1])

    def __len__(self) -> int:
        return self._size

    def __getitem__(self, some: slice) -> bytes:
        first, last = some.start // TEXT_BLOCK, (some.stop - 1) // TEXT_BLOCK
        if some.stop <= some.start:
            return b""
        text = (
            self._block(first)
            if first == last
            else b"".join(map(self._block, range(first, last + 1)))
        )
        return text[some.start - first * TEXT_BLOCK : some.stop - first * TEXT_BLOCK]

    def _block(self, number: int) -> bytes:
        frame = self._frames[self._bounds[number] : self._bounds[number + 1]]
        try:
            if zstandard.frame_content_size(frame) == min(
                TEXT_BLOCK, self._size - number * TEXT_BLOCK
            ):
                return _CODEC.decompressor.decompress(frame)
        except zstandard.ZstdError:
            pass
        raise DamagedVersion("The index's text cannot be unpacked. Get a sound copy of the model.")


def compressed_blocks(text: Bytes) -> list[bytes]:
    """Return the frames of a text that starts at a block's start."""
    blocks = (text.data[at : at + TEXT_BLOCK] for at in range(0, len(text), TEXT_BLOCK))
    return [*map(_CODEC.compressor.compress, blocks)]


class _Codec(threading.local):
    def __init__(self) -> None:
        self.compressor = zstandard.ZstdCompressor()
        self.decompressor = zstandard.ZstdDecompressor()


_CODEC = _Codec()
