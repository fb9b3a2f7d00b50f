from pathlib import Path

import numpy as np
import pytest

from tests.encoders.distill.teachers import encode, files_of, sentences, write_zip
from wordkiln.errors import InvalidInput


def test_the_command_makes_the_model_that_the_library_does(cli, client, teacher, model):
    Path("tickets.csv").write_text("\n".join(["text", *sentences(300)]))
    left, right = sentences(30, 1), sentences(30, 2)
    rows = zip(left, right, (encode(left) * encode(right)).sum(1), strict=True)
    Path("rated.csv").write_text("\n".join(",".join(map(str, row)) for row in rows))
    options = ["--teacher", teacher, "--sentence-pairs", "rated.csv", "--gate", "--json"]
    done = cli("distill", "support", "tickets.csv", *options).json
    assert (
        done["metrics"]["teacher"]["sha256"] == model._version.manifest.metrics["teacher"]["sha256"]
    )
    assert done["metrics"]["evaluation"]["rated.csv"]["spearman"] > 0.7
    assert np.allclose(client.model("support").embed(left), model.embed(left), atol=1e-4)


def test_an_uploaded_teacher_is_used_by_its_name(client, teacher, model, tmp_path):
    client.upload(write_zip(tmp_path / "teacher.zip", files_of(teacher)), "some/uploaded")
    client.push("distilled", model)
    job = client.train(
        "distilled",
        texts=["my guitars"],
        algorithm="distill",
        params={"teacher": "some/uploaded"},
        base="distilled",
    )
    assert (job.version, job.metrics["new_words"]) == (2, 1)


def test_a_server_downloads_no_teacher_but_the_built_in_ones(client, service, tmp_path):
    (tmp_path / "text.txt").write_text("my card")
    client.upload(tmp_path / "text.txt", "distill.txt")
    job = {"model": "never", "algorithm": "distill", "files": ["distill.txt"]}
    reply = service.client.post("/v1/admin/jobs", json=job | {"params": {"teacher": "some/model"}})
    assert reply.is_client_error
    assert reply.json()["error"]["param"] == "params.teacher"
    with pytest.raises(InvalidInput, match="teacher"):
        client.submit(job | {"params": {}})
