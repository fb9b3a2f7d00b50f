"""Encoders on a server: publishing them, naming them in jobs, and querying them."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cohere
import numpy as np
import openai
import pytest

import wordkiln
from tests.encoders.pretrained import tiny
from tests.harness.admin import ADMIN_KEY
from wordkiln.encoders.pretrained import sources
from wordkiln.errors import InvalidInput

TEXTS = ["the bank", "a river of the forest", "card refund", "piano"]
LONG = "the river " * 40


@pytest.fixture(scope="module")
def remote(client, encoder):
    return client.model(client.push("tiny", encoder).ref)


def sent_by(client, name, source, **job):
    """Publish an encoder, and return how many bytes were uploaded for it."""
    totals = [0]
    params = {"encoder": source, "precision": "float32"}
    client.train(
        name, None, "encoder", params=params, on_upload=lambda _, n: totals.append(n), **job
    )
    return totals[-1]


def test_the_command_publishes_scores_and_compares(cli, client, folder, encoder):
    pairs = [(first, second) for first in TEXTS for second in TEXTS if first < second]
    rows = zip(pairs, encoder.similarities(pairs), strict=True)
    Path("rated.csv").write_text("\n".join(f"{a},{b},{score}" for (a, b), score in rows))
    options = "--precision", "float32", "--sentence-pairs", "rated.csv", "--json"
    done = cli("encoder", "command", folder, *options).json
    assert done["metrics"]["evaluation"]["rated.csv"]["spearman"] == pytest.approx(1)
    [row] = cli("embed", "command", "piano", "--input-type", "query", "--json").json["data"]
    assert np.allclose(row["vector"], encoder.embed(["piano"], input_type="query"), atol=1e-5)
    cli("encoder", "command", folder)
    assert cli("compare", "command@1", "command@2", "--json").json["mean_cosine"] > 0.99
    for command in ("compare", "command@1", "command@2"), ("models",), ("models", "command"):
        assert "command" in cli(*command).out


def test_a_source_is_sent_once(client, folder, encoder, monkeypatch, tmp_path):
    monkeypatch.setattr(sources, "download", lambda _: folder)
    own = tiny.write(tmp_path / "own", {"config.json": tiny.config(note="unsent")})
    for source in own, encoder, "some/repository":
        assert sent_by(client, "once", source, align_to=None) > 0
        assert sent_by(client, "again", source, align_to=None) == 0
        assert np.allclose(client.model("again").embed(TEXTS), encoder.embed(TEXTS), atol=1e-5)


def test_a_job_names_a_ref_or_an_upload_and_outlives_it(client, folder, encoder, tmp_path):
    client.push("source", encoder)
    assert sent_by(client, "by-ref", client.model("source")) == 0
    client.upload(shutil.make_archive(tmp_path / "tiny", "zip", folder))
    job = {"algorithm": "encoder", "files": ["tiny.zip"], "params": {"precision": "float32"}}
    client.wait(client.submit(job | {"model": "by-file"}).id)
    client.delete_model("source")
    client.delete_file("tiny.zip")
    for name in "by-ref", "by-file":
        assert client.pull(name, tmp_path / name)._kind.encoder is encoder._kind.encoder


def test_a_server_downloads_no_other_repository_and_takes_no_other_kind(client):
    client.push("terms", wordkiln.train(TEXTS, "tfidf"))
    for source, cause in [
        ("some/model", "downloads only"),
        ("absent.zip", "neither an upload nor a version"),
        ("terms", "of the kind terms"),
    ]:
        with pytest.raises(InvalidInput, match=cause) as refusal:
            client.submit({"model": "no", "algorithm": "encoder", "params": {"encoder": source}})
        assert refusal.value.param == "params.encoder"


def test_a_version_that_would_break_stored_vectors_is_held_back(client, folder, encoder, tmp_path):
    weights = {name: np.flip(array).copy() for name, array in tiny.bert_weights().items()}
    other = wordkiln.encoder(tiny.write(tmp_path, {"model.safetensors": weights}))
    words = wordkiln.train(tiny.TEXTS * 20, params={"dim": tiny.WIDTH, "sample": 0})
    client.push("space", encoder)
    assert client.push("space", wordkiln.encoder(folder)).held_back is None
    for model in other, words:
        assert "vectors stored from it may stop working" in client.push("space", model).held_back
    assert client.push("space", words, align_to=None).held_back is None
    assert "stays at version 5" in client.train("space", folder, "encoder").held_back


def test_concurrent_requests_each_get_their_own_answer(remote, encoder):
    cases = [([text], kind) for text in TEXTS for kind in (None, "query", "document")] * 5
    with ThreadPoolExecutor(16) as pool:
        answers = pool.map(lambda case: remote.embed(case[0], input_type=case[1]), cases)
    for (texts, kind), vectors in zip(cases, answers, strict=True):
        assert np.allclose(vectors, encoder.embed(texts, input_type=kind), atol=1e-5)


@pytest.mark.parametrize("copies", [1, 600])
def test_replies_say_which_texts_were_truncated(service, remote, encoder, copies):
    texts, marks = ["piano", LONG] * copies, [False, True] * copies

    def post(path, **body):
        return service.client.post(path, json=body).raise_for_status().json()

    rows = post("/v1/models/tiny/embed", texts=texts)["data"]
    assert [row["truncated"] for row in rows] == marks
    pairs = [["bank", text] for text in texts]
    assert post("/v1/models/tiny/similarity", pairs=pairs)["truncated"] == marks
    ranked = post("/v1/models/tiny/rank", query="bank", texts=texts)["results"]
    reranked = post("/v1/rerank", model="tiny", query="bank", documents=texts)["results"]
    for rows in ranked, reranked:
        marked = {row["index"]: "truncated" in row for row in rows}
        assert [marked[at] for at in range(len(texts))] == marks
    assert remote.text_vectors(texts)[-1][1:] == encoder.text_vectors(texts)[-1][1:]
    assert np.allclose(remote.embed(texts), encoder.embed(texts), atol=1e-5)


def test_openais_and_coheres_clients_work(service, remote, encoder):
    with openai.OpenAI(base_url=f"{service.url}/v1", api_key=ADMIN_KEY) as api:
        options = {"model": "tiny", "input": ["the bank", LONG]}
        reply = api.embeddings.create(**options, extra_body={"input_type": "passage"})
        with pytest.raises(openai.APIStatusError, match="24 subword tokens"):
            api.embeddings.create(**options, extra_body={"truncate": "NONE"})
    expected = encoder.embed(options["input"], input_type="document", normalize=True)
    assert np.allclose([row.embedding for row in reply.data], expected, atol=1e-5)
    assert [row.truncated for row in reply.data] == [False, True]
    assert reply.usage.total_tokens == 6 + tiny.POSITIONS
    with cohere.ClientV2(ADMIN_KEY, base_url=service.url) as api:
        results = api.rerank(model="tiny", query="bank", documents=TEXTS).results
    ranked = encoder.rank("bank", TEXTS)
    assert [row.index for row in results] == [hit.index for hit in ranked]
    assert results[0].relevance_score == pytest.approx(ranked[0].score, abs=1e-5)
