"""No array of a pushed index reaches a kernel unchecked."""

from dataclasses import replace

import numpy as np
import pytest

import wordkiln
from tests.library.test_pushing import corruptions
from wordkiln.errors import InvalidInput, TrainingWarning
from wordkiln.jobs.checks import check_arrays


@pytest.fixture(scope="module")
def version():
    records = [{"text": text, "n": 1} for text in ("red hat", "blue hat " * 400, "红 hat coat")]
    job = {"read": {"keep_fields": ["n"]}, "params": {"dim": 6}, "index": "approximate"}
    with pytest.warns(TrainingWarning, match="Exact search is quicker"):
        return wordkiln.train(records, "index", **job)._version


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_any_array_with_a_wrong_shape_type_or_index_is_refused(version):
    check_arrays(version)
    for name, array in version.arrays.items():
        for wrong in corruptions(array) if array.size else ():
            with pytest.raises(InvalidInput):
                check_arrays(replace(version, arrays={**version.arrays, name: wrong}))


@pytest.mark.parametrize(
    ("name", "place", "value", "cause"),
    [
        ("postings_small", -1, 3 << 4 | 1, "must name documents"),
        ("postings_small", 1, 1, "must rise in each run"),
        ("postings_large", (0, 0), 4096, "must name documents"),
        ("postings_runs", (0, 0), 1, "must name documents"),
        ("postings_runs", (0, 1), 3, "that the runs count"),
        ("postings_runs", (-1, 1), 0, "must fit a window"),
        ("postings_norms", 0, 0, "above 0"),
        ("token_codes", 0, 0, "one mark"),
        ("passages", 1, 0, "must rise"),
        ("ids_text", 0, 0x1E, "record separator"),
        ("fields", 0, ord("["), "JSON object"),
        ("field_names", 0, ord("{"), "JSON list"),
        ("filter_rows", 0, 3, "from 0 to 2"),
    ],
)
def test_one_wrong_number_is_found(version, name, place, value, cause):
    wrong = np.array(version.arrays[name])
    wrong[place] = value
    with pytest.raises(InvalidInput, match=cause):
        check_arrays(replace(version, arrays={**version.arrays, name: wrong}))


@pytest.mark.parametrize(
    "change",
    [
        {"dim": 0},
        {"metrics": {}},
        {"metrics": {"documents": 3, "evaluation": {"qrels": {"by_query": {"1": 0.5}}}}},
    ],
)
def test_a_manifest_that_does_not_fit_is_refused(version, change):
    with pytest.raises(InvalidInput):
        check_arrays(replace(version, manifest=version.manifest.model_copy(update=change)))
