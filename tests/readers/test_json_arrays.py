"""An array is read as leniently as JSON Lines are, and a fault in one is given its line."""

import pytest

from wordkiln.errors import InvalidInput
from wordkiln.readers.json_arrays import array_runs
from wordkiln.readers.json_records import json_records
from wordkiln.readers.records import Column


def values(text):
    runs = array_runs("a.json", iter(text))
    batches = json_records("a.json", runs, [Column("text", "read.field")], "record")
    return [value for batch in batches for value in batch.values[0]]


def test_nan_raw_tabs_lone_surrogates_and_numerals_are_read():
    text = '[{"text": NaN}, {"text": "a\tb"}, {"text": "\\udc3d"}, {"text": 1e3}]'
    assert values(text) == [None, "a\tb", "?", "1e3"]


def test_a_fault_is_given_its_line():
    with pytest.raises(InvalidInput, match=r"a\.json, line 3: it is not valid JSON"):
        values('[\n{"text": "a"},\n{"text" "b"}]')
