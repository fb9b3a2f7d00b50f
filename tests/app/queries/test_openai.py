"""OpenAI's protocol, as its own client and LangChain speak it."""

import re

import numpy as np
import openai
import pytest
from langchain_openai import OpenAIEmbeddings

import wordkiln
from tests.harness.programs import ROOT
from tests.harness.texts import corpus

KING = [0.5**0.5, 0, 0.5**0.5, 0]


@pytest.fixture(scope="module")
def client(server):
    with openai.OpenAI(base_url=f"{server.url}/v1", api_key="any", max_retries=0) as client:
        yield client


@pytest.mark.parametrize("options", [{}, {"encoding_format": "float"}, {"dimensions": 4}])
def test_a_text_gets_a_unit_vector(client, options):
    reply = client.embeddings.create(model="wiki", input="King, zzz", user="me", **options)
    assert reply.data[0].embedding == pytest.approx(KING)
    assert (reply.model, reply.usage.prompt_tokens, reply.usage.total_tokens) == ("wiki", 2, 2)


def test_2048_texts_are_answered_in_order_and_one_with_no_known_word_is_a_unit_vector(client):
    texts = ["king", "man"] * 1023 + ["zzz", "king"]
    data = client.embeddings.create(model="wiki@1", input=texts).data
    assert [row.index for row in data] == list(range(2048))
    vectors = [row.embedding for row in data]
    assert np.linalg.norm(vectors.pop(2046)) == pytest.approx(1)
    np.testing.assert_allclose(vectors, [KING, [0, 0, 1, 0]] * 1023 + [KING], atol=1e-6)


@pytest.mark.parametrize(
    ("options", "error", "cause"),
    [
        ({"input": [[11, 22]]}, openai.BadRequestError, "check_embedding_ctx_length=False"),
        ({"input": [11, 22]}, openai.BadRequestError, "token ids"),
        ({"input": ["a"] * 2049}, openai.UnprocessableEntityError, "2048"),
        ({"input": []}, openai.UnprocessableEntityError, "at least 1"),
        ({"dimensions": 2}, openai.UnprocessableEntityError, "has 4 dimensions"),
        ({"model": "text-embedding-3-small"}, openai.NotFoundError, "text-embedding-3-small"),
    ],
)
def test_a_refusal_reaches_the_client_as_its_own_error(client, options, error, cause):
    with pytest.raises(error, match=cause) as raised:
        client.embeddings.create(**{"model": "wiki", "input": "king"} | options)
    assert raised.value.param == next(iter(options))


def test_models_are_listed_and_retrieved(client):
    assert "wiki" in [model.id for model in client.models.list()]
    model = client.models.retrieve("wiki")
    assert (model.id, model.object, model.owned_by) == ("wiki", "model", "wordkiln")


def test_langchain_embeds_documents_and_queries(server):
    embeddings = OpenAIEmbeddings(
        model="wiki", base_url=f"{server.url}/v1", api_key="any", check_embedding_ctx_length=False
    )
    assert embeddings.embed_query("king") == pytest.approx(KING)
    assert embeddings.embed_documents(["man", "king"]) == [[0, 0, 1, 0], pytest.approx(KING)]


def test_the_manuals_examples_run(server):
    page = (ROOT / "docs" / "openai.md").read_text("utf-8")
    names = {}
    for example in re.findall(r"```python\n(.*?)```", page, re.DOTALL):
        exec(example.replace("http://127.0.0.1:8000", server.url), names)
    names["client"].close()
    assert (len(names["vectors"]), len(names["vector"])) == (2, 4)
    assert names["best"] == 1


def test_a_contrastive_models_vectors_can_be_shortened(service):
    params = {"dim": 16, "epochs": 1, "threads": 1}
    model = wordkiln.train(
        corpus().decode().splitlines(), "contrastive", params=params, storage="int8"
    )
    with wordkiln.Client(service.url, service.settings.ensure_admin_key()) as admin:
        admin.push("shortened", model)
    with openai.OpenAI(base_url=f"{service.url}/v1", api_key="any", max_retries=0) as client:
        reply = client.embeddings.create(model="shortened", input="w1 w2", dimensions=5)
    start = model.embed(["w1 w2"])[0, :5]
    assert reply.data[0].embedding == pytest.approx(start / np.linalg.norm(start), abs=1e-6)


@pytest.mark.parametrize("truncate", ["NONE", "START", "END", True])
def test_a_text_is_read_whole_whatever_truncate_says(server, truncate):
    fields = {"model": "wiki", "input": "the king and the queen"}
    extras = {"truncate": truncate, "input_type": "query"}
    plain, extended = (
        server.client.post("/v1/embeddings", json=body).json() for body in (fields, fields | extras)
    )
    assert extended["data"] == plain["data"]
