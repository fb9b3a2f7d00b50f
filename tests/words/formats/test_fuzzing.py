"""A damaged file loads as a sound model or gets a clear error, in little memory."""

import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wordkiln.errors import InvalidInput
from wordkiln.vectors.subwords import NgramHasher, Subwords
from wordkiln.words.formats.binary import write_binary
from wordkiln.words.formats.fasttext_writer import write_fasttext
from wordkiln.words.formats.text import write_glove, write_word2vec_text
from wordkiln.words.formats.vector_file import VectorFile

NUMBERS = np.random.default_rng(0).normal(size=(7, 3)).astype(np.float32)
SUBWORDS = Subwords(NgramHasher(2, 3, 5), np.array([0, 2, 3]), NUMBERS[4:], NUMBERS[:4])
SOUND = VectorFile(["cat", "山水", "7", "é"], NUMBERS[:4], subwords=SUBWORDS)
WRITERS = [write_word2vec_text, write_glove, write_binary, write_fasttext]
TROUBLE = [
    *[
        b"",
        b" ",
        b"\n",
        b"\r",
        b"\0",
        b"-",
        b".",
        b"e",
        b"e999",
        b"nan",
        b"9" * 12,
        b"\xef\xbb\xbf",
    ],
    *[b"\xff\xff\xff\x7f", b"\xff" * 8, b"\0\0\0\x80", b"\0" * 8],
]
EDITS = st.tuples(
    st.integers(0, 400), st.integers(0, 8), st.sampled_from(TROUBLE) | st.binary(max_size=8)
)


def assert_sound_or_refused(read, content, **params):
    tracemalloc.start()
    try:
        file = read(content, **params)
    except InvalidInput as error:
        assert error.message.endswith(".")  # noqa: PT017
        assert len(error.message) < 600  # noqa: PT017
    else:
        assert len(set(file.words)) == len(file.words) == len(file.vectors) > 0
        assert np.isfinite(np.linalg.norm(file.vectors, axis=1)).all()
    finally:
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
    assert peak < 32 * 2**20


@pytest.fixture(scope="module", params=WRITERS, ids=lambda writer: writer.__name__)
def content(request, read):
    content = b"".join(request.param(SOUND))
    assert read(content).words == SOUND.words  # This also compiles the kernels, which allocates.
    return content


def test_a_file_truncated_at_any_byte_loads_or_is_refused(read, content):
    for end in range(len(content)):
        assert_sound_or_refused(read, content[:end])


def test_a_file_with_extreme_integers_at_any_byte_loads_or_is_refused(read, content):
    for at in range(len(content)):
        for integer in (b"\xff\xff\xff\x7f", b"\xff\xff\xff\xff", b"\0\0\0\0"):
            assert_sound_or_refused(read, content[:at] + integer + content[at + 4 :])


@settings(max_examples=200)
@given(
    edits=st.lists(EDITS, min_size=1, max_size=4),
    format=st.sampled_from(["auto", "word2vec-text", "word2vec-binary", "glove", "fasttext"]),
)
def test_a_file_with_random_edits_loads_or_is_refused(read, content, edits, format):
    for at, removed, inserted in edits:
        at %= len(content) + 1
        content = content[:at] + inserted + content[at + removed :]
    assert_sound_or_refused(read, content, format=format)


def test_a_truncated_fasttext_file_is_never_taken_as_whole(read):
    content = b"".join(write_fasttext(SOUND))
    for end in range(4, len(content)):
        with pytest.raises(InvalidInput, match="damaged"):
            read(content[:end])
