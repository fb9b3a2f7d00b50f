"""A body parsed in chunks means what it means to pydantic when parsed whole."""

import json
from unittest.mock import patch

from hypothesis import given
from hypothesis import strategies as st

from app.large_bodies import long_lists, queries
from wordkiln.errors import InvalidInput
from wordkiln.words.queries.nearest import NeighborsRequest

WORDS = st.text('a,"\\[]{}: 王', max_size=6)
SIDES = WORDS | st.lists(WORDS) | st.fixed_dictionaries({"text": WORDS})
BODIES = st.fixed_dictionaries(
    {"queries": st.lists(SIDES, min_size=4)},
    optional={"k": st.integers(0, 3), "exclude": st.lists(WORDS), "within": st.lists(WORDS)},
)


def outcome(parse, body):
    try:
        request = parse(NeighborsRequest, body)
        return vars(request) | {"queries": list(request.queries)}
    except InvalidInput:
        return "refused"


@given(BODIES, st.sampled_from([None, 1]), st.integers(0, 300), st.sampled_from(["", *',]"}1']))
def test_chunks_parse_as_the_whole_does_with_or_without_a_stray_byte(fields, indent, at, stray):
    text = json.dumps(fields, indent=indent, ensure_ascii=False)
    body = (text[:at] + stray + text[at:]).encode()
    with patch.object(long_lists, "CHUNK_BYTES", 8), patch.object(queries, "_MAX_EAGER_BYTES", 100):
        assert outcome(queries.parse_in_chunks, body) == outcome(queries.parse_whole, body)
