"""Kept fields compare by their column's type, in filters and in facets."""

import json

import pytest

import wordkiln
from tests.harness.admin import ADMIN_KEY
from tests.search.samples import ids, words_index
from wordkiln.errors import InvalidInput


def passing(values, condition):
    index = words_index([{"text": "hat", "x": x} for x in values], read={"keep_fields": ["x"]})
    return [document.fields["x"] for document in index.documents(filter={"x": condition}).data]


@pytest.mark.parametrize(
    ("condition", "kept", "dropped"),
    [
        ("2024-03-31", ["2024-03-31T00:00:00", "2024-03-31 23:59"], ["2024-04-01T00:00:00"]),
        ({"lte": "2024-03-31"}, ["2024-03-31T18:00:00"], ["2024-04-01T00:00:00", "NaT"]),
        ({"gt": "2024-03-31"}, ["2024-04-01T00:00:00"], ["2024-03-31T18:00:00"]),
        ({"lte": "2020-12-31"}, ["2020/03/17", "2020/3/7", "2020年3月7日"], ["2021/01/01"]),
        ({"gte": 2024}, ["2024-06-03", "2024-01-01"], ["2023-12-31"]),
        ({"lte": "2024"}, ["2024-12-31"], ["2025-01-01"]),
        ("2024-02", ["2024-02-29"], ["2024-03-01"]),
        ({"gte": "2024-01-01"}, ["1/2/2024 6:05 PM"], ["3/14/2023"]),
        ({"gte": "2024-02-01"}, ["01.02.2024", "14.03.2024"], ["02.01.2024"]),
        ("1/2/2024", ["01/02/2024"], ["02/01/2024", "14/03/2024"]),
        ({"lt": "2024-03-15"}, ["14-Mar-24", "March 1, 2024"], ["15 Mar 2024"]),
        ({"gte": "2024-03-31T09:00:00"}, ["2024-03-31 18:00:00"], ["2024-03-31 08:00:00"]),
        ({"gte": "2024-03-31T09:00:00"}, ["2024-03-31"], ["2024-03-30"]),
        ({"gte": "2024-03-31T00:00Z"}, ["2024-03-31T09:00+08:00"], ["2024-03-31T07:00+08:00"]),
        ({"gte": 10}, ["1,200.00", "$12.50", "1e3", "15%"], ["9.99", "(20.00)", "-$11", "N/A"]),
        ({"gte": 10}, ["12,50", "1.200,00 €"], ["9,99"]),
        ({"gte": "10"}, ["20", 100], ["9", "unknown"]),
        ("2024", ["2024.0"], ["2023.0", ""]),
        ({"gt": "7300000000000000001"}, [7300000000000000002], [7300000000000000001]),
        (89014103211118510721, ["89014103211118510721"], ["89014103211118510720"]),
        ("1.1", ["1.1"], ["1.10"]),
        (True, ["TRUE", "yes", True], ["False", None]),
        (None, ["N/A", "", None], ["1"]),
        (None, [""], ["NA", "DE"]),
        (7, ["7.0", "7"], ["A1", "B2", "C3"]),
        ({"prefix": "acme/"}, ["acme/", "acme/电"], ["acme", "acme0", "Acme/x"]),
        ({"prefix": "02"}, ["02134"], ["2134"]),
        ({"gte": "b"}, ["b", "c1"], ["a"]),
    ],
)
def test_a_filter_compares_by_the_columns_type(condition, kept, dropped):
    assert passing([*kept, *dropped], condition) == kept


@pytest.mark.parametrize(
    ("values", "condition", "cause"),
    [
        (["3/4/2023", "5/6/2023"], {"gte": "2024-01-01"}, "day from the month in '3/4/2023'"),
        (["3/4/2023"], "2023-03-04", "day from the month"),
        (["3/14/2023", "14/3/2023"], {"gte": 2024}, "no one way of writing"),
        (["1,200", "3"], {"gte": 10}, "comma in '1,200'"),
        (["1,200.00", "12,50", "$12.50"], {"gte": 10}, "no one way of writing"),
        (["9", "10", "12 kg"], {"gte": "10"}, "'12 kg' is no number"),
        (["red", "blue"], {"gte": 10}, "no numbers"),
        (["2024-03-04"], {"gte": "3/4/2024"}, "like 2024-03-31"),
        ([1], {"prefix": "1", "lt": 2}, "prefix alone"),
    ],
)
def test_what_is_ambiguous_gets_a_message_that_names_the_cause(values, condition, cause):
    with pytest.raises(InvalidInput, match=cause):
        passing(values, condition)


def test_json_numbers_of_any_length_stay_distinct(tmp_path):
    numbers = [89014103211118510720, 89014103211118510721]
    (tmp_path / "a.jsonl").write_text(
        "\n".join(json.dumps({"text": "hat", "n": n}) for n in numbers)
    )
    index = words_index(None, files=tmp_path, read={"keep_fields": ["n"]})
    assert ids(index.search("hat", filter={"n": numbers[1]})) == ["1"]
    assert passing(numbers, numbers[0]) == [str(numbers[0])]


RECORDS = [
    {"text": "a red hat", "tags": ["wool", "sale", "sale"], "year": "2024"},
    {"text": "a red coat", "tags": ["wool"], "year": "2024.0"},
    {"text": "a blue coat", "tags": [], "year": "2019"},
    {"text": "red shoes", "tags": None, "year": "unknown"},
]


@pytest.fixture(scope="module", params=["local", "remote"])
def shop(request):
    index = wordkiln.train(RECORDS, "index", read={"keep_fields": ["tags", "year"]})
    if request.param == "local":
        yield index
        return
    with wordkiln.Client(request.getfixturevalue("service").url, ADMIN_KEY) as client:
        yield client.model(client.push("shop", index).ref)


def test_facets_count_the_values_of_the_documents_that_match(shop):
    assert shop.facets("the red", ["tags", "year"]) == {
        "tags": [("wool", 2), ("sale", 1)],
        "year": [("2024", 2), ("unknown", 1)],
    }
    assert shop.facets("", ["year"], filter={"year": {"lt": 2020}}) == {"year": [("2019", 1)]}
    assert shop.facets("caot", ["year"], limit=1) == {"year": [("2019", 1)]}
    assert shop.facets("zebra", ["tags"]) == {"tags": []}
    with pytest.raises(InvalidInput, match="'size' was not kept"):
        shop.facets("red", ["size"])


def test_documents_are_paged_among_those_that_pass_a_filter(shop):
    total, page = shop.documents(offset=1, filter={"tags": "wool"})
    assert (total, ids(page)) == (2, ["1"])
    assert ids(shop.documents(["2", "0"], filter={"year": 2024}).data) == ["0"]


def test_a_get_and_the_commands_take_filters(service, cli):
    with wordkiln.Client(service.url, ADMIN_KEY) as client:
        client.train("shelf", texts=RECORDS, algorithm="index", read={"keep_fields": ["year"]})

    def get(text):
        return service.client.get("/v1/models/shelf/search", params={"q": "coat", "filter": text})

    assert [hit["id"] for hit in get('{"year": {"lt": 2020}}').json()["results"]] == ["2"]
    assert [get(text).status_code for text in ("{", "[1]", '{"year": {}}')] == [422] * 3
    assert cli("facets", "shelf", "year", "--filter", "year^=201").rows[-1] == ["year", "2019", "1"]
    assert cli("documents", "shelf", "--filter", "year=2024", "--json").json["total"] == 2
    assert cli("index", "shelf", "--rebuild").status == 0
