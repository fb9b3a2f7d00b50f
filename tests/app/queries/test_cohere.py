"""Reranking, as Cohere's own clients ask for it."""

import cohere
import httpx
import pytest

from tests.harness.publishing import publish

DOCUMENTS = ["a river", "the queen and the king", "zzz", "king king", "tea"]


@pytest.fixture(scope="module", params=[cohere.Client, cohere.ClientV2])
def client(request, server):
    with httpx.Client() as connections:
        yield request.param("any", base_url=server.url, httpx_client=connections)


@pytest.mark.parametrize("model", ["wiki", "wiki-tfidf@1"])
def test_documents_come_in_the_order_of_rank(client, ask, model):
    ranked = ask("rank", {"query": "King", "texts": DOCUMENTS}, model=model)["results"]
    results = client.rerank(model=model, query="King", documents=DOCUMENTS).results
    assert [result.index for result in results] == [text["index"] for text in ranked]
    scores = [result.relevance_score for result in results]
    assert 1 >= scores[0] > scores[1] > scores[2] == scores[-1] == 0
    assert (
        client.rerank(model=model, query="King", documents=DOCUMENTS, top_n=2).results
        == results[:2]
    )


@pytest.mark.parametrize("model", ["wiki", "wiki-tfidf"])
def test_a_query_of_unknown_words_has_no_hits_and_reorders_nothing(client, ask, model):
    assert ask("rank", {"query": "zzz", "texts": DOCUMENTS}, model=model)["results"] == []
    results = client.rerank(model=model, query="zzz", documents=DOCUMENTS, top_n=2).results
    assert [(result.index, result.relevance_score) for result in results] == [(0, 0), (1, 0)]


def test_records_are_ranked_by_the_fields_named(server):
    records = [{"title": "river", "body": "city"}, {"title": "the", "body": "king"}]
    with httpx.Client() as connections:
        client = cohere.Client("any", base_url=server.url, httpx_client=connections)
        fields = {"model": "wiki", "query": "king", "documents": records}
        best = client.rerank(
            **fields, rank_fields=["title", "body"], return_documents=True
        ).results[0]
        assert (best.index, best.document.text) == (1, "the\nking")
        with pytest.raises(cohere.UnprocessableEntityError, match="rank_fields"):
            client.rerank(**fields)


def test_with_no_model_the_only_one_that_can_rank_answers(server, versions, machine):
    fields = {"query": "king", "documents": DOCUMENTS[:2]}
    for model in ("help", "intents", "wiki"):
        publish(machine.settings, versions[model].folder, model)
    with httpx.Client() as connections:
        client = cohere.Client("any", base_url=machine.serve().url, httpx_client=connections)
        assert [result.index for result in client.rerank(**fields).results] == [1, 0]
    assert "several can rank" in server.client.post("/v1/rerank", json=fields).text


def test_an_unknown_model_is_the_clients_own_error(client):
    with pytest.raises(cohere.NotFoundError, match="rerank-v3"):
        client.rerank(model="rerank-v3.5", query="king", documents=DOCUMENTS)


@pytest.mark.parametrize("path", ["/v1/rerank", "/v2/rerank"])
def test_both_paths_are_behind_the_limits(server, path):
    body = {"model": "wiki", "query": "king", "documents": ["a"] * 100_001}
    assert server.client.post(path, json=body).status_code == 413
