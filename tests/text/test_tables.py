from hypothesis import given
from hypothesis import strategies as st

from wordkiln.jit.strings import ABSENT
from wordkiln.text.streams import Spans, as_stream
from wordkiln.text.tables import Interner, StringTable

WORDS = st.lists(st.text("abé猫\0 ", min_size=1, max_size=40) | st.text("ab", min_size=1))


@given(st.lists(WORDS), WORDS)
def test_strings_are_numbered_as_a_dict_would_number_them(batches, queries):
    interner, numbers = Interner(), {}
    for words in batches:
        ids = interner.add(Spans.of(as_stream(words)))
        assert ids.tolist() == [numbers.setdefault(word, len(numbers)) for word in words]
    table = StringTable.from_arrays("t", interner.finish().arrays("t"))
    assert table.strings() == list(numbers)
    found = table.find(Spans.of(as_stream(queries)))
    assert found.tolist() == [numbers.get(word, ABSENT) for word in queries]


def test_strings_whose_hashes_collide_stay_apart():
    words = [f"{number:06}" for number in range(300_000)]
    table = StringTable.of(words)
    slots = table.parts[2]
    assert len(set((slots[slots != 0] >> 32).tolist())) < len(words)
    assert table.strings() == words


def test_the_hash_is_the_one_that_stored_versions_use():
    assert StringTable.of(["kiln", "窑"]).parts[2].tolist() == [
        0,
        773611832932827137,
        0,
        6334601132626673666,
    ]


@given(st.lists(st.text("a\0é", max_size=150)))
def test_a_stream_is_split_wherever_its_separators_fall(words):
    assert Spans.of(as_stream(words)).strings() == words


def test_a_table_too_large_for_the_cache_numbers_strings_as_a_small_one_does():
    words = [f"{number % 90_000:x}" * (number % 5 + 1) for number in range(200_000)]
    numbers = {}
    ids = Interner().add(Spans.of(as_stream(words)))
    assert ids.tolist() == [numbers.setdefault(word, len(numbers)) for word in words]
