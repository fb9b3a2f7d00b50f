import pytest

import wordkiln
from tests.client.samples import WORDS
from wordkiln import errors
from wordkiln.client import JobFailed
from wordkiln.client.jobs import with_explicit_bounds
from wordkiln.runtime.paths import find_files, name_uploads


@pytest.fixture
def folder(tmp_path):
    names = ["a.txt", "b.md", "深/a.txt", "深/语料 1.txt", ".git/config", "data/admin.key"]
    for name in names:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(f"shared {len(name)}\n")
    (tmp_path / "loop").symlink_to(tmp_path)
    return tmp_path


def uploads(folder, *sources):
    return list(name_uploads(find_files(sources, skip=folder / "data")))


def test_a_folder_is_searched_without_hidden_files_or_the_data_folder(folder):
    assert uploads(folder, folder) == ["a.txt", "b.md", "深/a.txt", "深/语料 1.txt"]


def test_a_file_that_is_named_twice_is_taken_once(folder):
    assert uploads(folder, f"{folder}/*.txt", folder / "a.txt", folder / "b.md") == [
        "a.txt",
        "b.md",
    ]


def test_a_pattern_takes_neither_the_data_folder_nor_a_file_twice(folder):
    (folder / "loop").unlink()
    assert uploads(folder, f"{folder}/**/*") == uploads(folder, folder)


def test_a_source_with_no_file_is_refused(folder):
    (folder / "empty").mkdir()
    with pytest.raises(errors.NotFound, match=r"\*\.csv"):
        uploads(folder, f"{folder}/*.csv")
    with pytest.raises(errors.InvalidInput, match="no files in"):
        uploads(folder, folder / "empty")


def test_a_bound_says_whether_it_is_a_count_or_a_ratio():
    params = with_explicit_bounds({"params": {"min_df": 1, "max_df": 1.0}})["params"]
    assert params == {"min_df": {"count": 1}, "max_df": {"ratio": 1.0}}


def test_a_wrong_job_is_refused_before_any_upload(client, folder):
    with pytest.raises(errors.InvalidInput, match="no such field; set params") as caught:
        client.train("client-wrong", folder / "a.txt", params={"size": 100})
    assert caught.value.param == "params.size"
    assert not [file for file in client.files() if file["name"].startswith("client-wrong")]


def test_a_folder_becomes_a_model(client, folder):
    sent = []
    job = client.train(
        "client-folder", folder / "深", "tfidf", on_upload=lambda *both: sent.append(both)
    )
    assert job.ref == "client-folder@1"
    assert sent == [(9, 19), (19, 19)]
    terms = client.model(job.ref).vocabulary().data
    assert [term.word for term in terms] == ["10", "7", "shared"]
    assert [listed.id for listed in client.jobs(model="client-folder")] == [job.id]


def test_a_failed_job_raises_with_its_cause(client, tmp_path):
    (tmp_path / "vectors.txt").write_text(WORDS)
    with pytest.raises(JobFailed, match="300") as caught:
        client.train("client-fails", tmp_path / "vectors.txt", "import", params={"dim": 300})
    assert caught.value.job.state == "failed"


def test_a_large_upload_with_a_wrong_key_is_unauthorized(service, tmp_path):
    (tmp_path / "large.txt").write_bytes(bytes(30_000_000))
    with wordkiln.Client(service.url, "wrong") as client, pytest.raises(errors.Unauthorized):
        client.upload(tmp_path / "large.txt")


def test_aliases_versions_and_models_are_deleted(client, stock):
    model = stock("client-deleted", "words", "later")
    client.promote(model, 1, "staging")
    with pytest.raises(errors.Conflict):
        client.delete_version(model, 1)
    client.delete_alias(model, "staging")
    client.delete_version(model, 1)
    assert [version["version"] for version in client.versions(model)] == [2]
    client.delete_model(model)
    assert model not in [listed["id"] for listed in client.models()]
