import io
import json
from pathlib import Path

import numpy as np
import pytest
from gensim.models import KeyedVectors
from rich.cells import cell_len

import wordkiln
from tests.harness.processes import unused_port
from wordkiln.cli.job_options import describe_job
from wordkiln.cli.output import print_json, print_table
from wordkiln.cli.program import build_program


@pytest.fixture(scope="module", autouse=True)
def _models(stock):
    stock("cli", "words", "later")
    stock("cli-documents", "documents")


def test_queries_print_tables(cli):
    assert cli("neighbors", "cli@1", "king", "-k", 1).rows == [
        ["Word", "Score"],
        ["kingdom", "0.9449"],
    ]
    assert cli("similarity", "cli", "king", "queen").rows[1] == ["king", "queen", "0.5000"]
    assert cli("analogy", "cli", "king - man + woman").rows[1][0] == "queen"
    assert cli("analogy", "cli", "国王", "-", "男人", "+", "女人").rows[1][0] == "女王"
    assert cli("neighbors", "cli@1", "--text", "the river flows").rows[1][0] in ("river", "lake")
    assert cli("similarity", "cli-documents", "the king", "king the").rows[1][-1] == "1.0000"


def test_json_is_what_the_route_gives(cli, service):
    printed = cli("neighbors", "cli", "km/h", "--json").json
    assert printed == service.client.get("/v1/models/cli/neighbors?word=km/h").json()


def test_models_lists_models_and_versions(cli):
    assert ["cli", "import", "16", "6", "2", "live=2"] in cli("models").rows
    assert [row[0] for row in cli("models", "cli").rows] == ["Version", "cli@1", "cli@2"]
    assert cli("models", "cli", "--json").json["data"][1]["aliases"] == ["live"]


def test_compare_names_what_changed(cli):
    shown = cli("compare", "cli@1", "cli@2").out
    assert "1 added: flute\n1 lost: lake\n" in shown
    assert cli("compare", "cli@1", "cli@2", "--json").json["moved"][0]["word"] == "river"


def test_promote_rolls_back_and_follows_an_alias(cli, stock):
    stock("cli-back", "words", "later")
    cli("promote", "cli-back", 1, "--alias", "staging")
    moved = cli("promote", "cli-back@staging")
    assert moved.out == "cli-back@live is now version 1. It was version 2.\n"
    assert cli("neighbors", "cli-back", "lake", "--json").json["version"] == 1


def test_export_chooses_the_format_by_the_ending(cli):
    assert cli("export", "cli", "out.bin").status == 0
    assert len(KeyedVectors.load_word2vec_format("out.bin", binary=True)) == 16
    path = cli("export", "cli", "--limit", 3, "--json").json["path"]
    assert KeyedVectors.load_word2vec_format(path).index_to_key == ["king", "man", "woman"]


def test_locate_prints_a_folder_that_load_opens(cli):
    model = wordkiln.load(cli("locate", "cli@1").out.strip())
    np.testing.assert_array_equal(model.vector("river"), [0, 0, 0, 1, 0, 0])


@pytest.mark.parametrize(
    ("command", "status", "ending"),
    [
        ("neighbors cli kingg", 1, "?"),
        ("neighbors absent king", 1, "`wordkiln models` lists the models."),
        ("neighbors cli-documents king", 1, "similarity, tfidf, tokenize, vocabulary."),
        ("analogy cli", 2, "See `wordkiln analogy --help`."),
        ("neighbors cli king -k many", 2, "See `wordkiln neighbors --help`."),
        ("simlarity", 2, "Did you mean 'similarity'? See `wordkiln --help`."),
        ("jobs absent", 1, "`wordkiln jobs` lists the jobs."),
        ("jobs --follow", 1, "`wordkiln jobs` lists them."),
        ("promote cli", 1, "as in `wordkiln promote cli@2`."),
        ("evaluate cli", 1, "--queries FILE with --qrels FILE."),
        ("export cli absent/", 1, "no folder absent; make it first."),
        ("models --url localhost", 1, "write it like http://127.0.0.1:8000."),
        ("demo absent.txt", 1, "check the path."),
        ("train new absent.txt", 1, "check the path."),
        ("train 语料 a.txt", 1, "as in wiki-zh."),
        ("train new a.txt --set dim", 1, "such as dim=200; it got 'dim'."),
        ("train new a.txt --set size=5", 1, "params.size: There is no such field; set params.dim."),
        ("train new a.txt --spec a.txt", 1, "mend it."),
        ("train new a.txt --spec absent.json", 1, "absent.json: No such file or directory."),
        ("train new a.txt --alias a --no-alias", 1, "give one."),
    ],
)
def test_a_fault_is_one_line_with_its_remedy(cli, command, status, ending):
    Path("a.txt").write_text("some text")
    failed = cli(*command.split())
    assert (failed.status, failed.out, failed.err.count("\n")) == (status, "", 1)
    assert failed.err.startswith("Error: ")
    assert failed.err.endswith(f"{ending}\n")


def test_a_missing_server_key_or_setting_is_explained(cli, monkeypatch):
    assert "`wordkiln up`" in cli("models", "--url", f"http://127.0.0.1:{unused_port()}").err
    monkeypatch.setenv("WORDKILN_ADMIN_KEY", "wrong")
    assert "set WORDKILN_DATA_DIR or WORDKILN_ADMIN_KEY" in cli("jobs").err
    monkeypatch.setenv("WORDKILN_MAX_K", "many")
    assert cli("jobs").err.startswith("Error: WORDKILN_MAX_K: ")


def test_tables_align_chinese_and_spell_out_control_characters(capsys):
    print_table(["Word", "Count"], [["清华大学", 1], ["a\x1b[2Jb", 1000]])
    lines = capsys.readouterr().out.splitlines()
    assert len({cell_len(line) for line in lines}) == 1
    assert lines[2] == "a\\x1b[2Jb  1,000"


def test_json_is_utf_8_whatever_the_terminals_encoding(monkeypatch):
    written = io.BytesIO()
    monkeypatch.setattr("sys.stdout", io.TextIOWrapper(written, "ascii"))
    print_json("音乐")
    assert written.getvalue() == '"音乐"\n'.encode()


def test_options_override_a_spec_file_and_assignments_override_both(tmp_path):
    spec = tmp_path / "job.json"
    spec.write_text(json.dumps({"params": {"dim": 1, "window": 1}, "gate": {"tolerance": 0.5}}))
    options = {"params.dim": 2, "params.epochs": 2, "params.seed": None, "gate": {}}
    assert describe_job(spec, options, ["epochs=3", "text.lowercase=false", "index=exact"]) == {
        "params": {"dim": 2, "window": 1, "epochs": 3},
        "gate": {"tolerance": 0.5},
        "text": {"lowercase": False},
        "index": "exact",
    }


@pytest.mark.parametrize(
    ("command", "route", "body"),
    [
        (["vectors", "king", "国王"], "cli/vectors", {"words": ["king", "国王"]}),
        (
            ["neighbors", "king", "man", "-k", 2],
            "cli/neighbors",
            {"queries": ["king", "man"], "k": 2},
        ),
        (
            ["odd-one-out", "king", "man", "piano"],
            "cli/odd-one-out",
            {"words": ["king", "man", "piano"]},
        ),
        (
            ["project", "king", "--axis", "man:woman,queen"],
            "cli/project",
            {"words": ["king"], "axes": [[["man"], ["woman", "queen"]]]},
        ),
        (["vocabulary", "--prefix", "k"], "cli/vocabulary?prefix=k", None),
        (["embed", "the man", "no"], "cli/embed", {"texts": ["the man", "no"]}),
        (["tokenize", "The man!"], "cli/tokenize", {"texts": ["The man!"]}),
        (
            ["rank", "man", "piano", "king"],
            "cli/rank",
            {"query": "man", "texts": ["piano", "king"]},
        ),
        (["tfidf", "the king"], "cli-documents/tfidf", {"texts": ["the king"]}),
    ],
)
def test_each_query_prints_its_routes_json_or_a_table(cli, service, command, route, body):
    name, *arguments = command
    asked = (name, route.partition("/")[0], *arguments)
    reply = service.client.request("POST" if body else "GET", f"/v1/models/{route}", json=body)
    assert cli(*asked, "--json").json == reply.json()
    assert cli(*asked).rows


def test_every_query_of_the_api_has_a_command(service):
    paths = service.client.get("/openapi.json").json()["paths"]
    queries = {
        path.removeprefix("/v1/models/{ref}/") for path in paths if "/v1/models/{ref}/" in path
    }
    # Those are `models MODEL`, `labels --mislabelled`, and the console's picture.
    assert queries - set(build_program().commands) == {"versions", "mislabelled", "map"}


def test_texts_come_from_standard_input_a_line_each(cli, monkeypatch):
    def pipe(content):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(content)))

    pipe("\ufeffThe King\r\n\r\n国王\u2028man\r\n".encode())
    assert cli("tokenize", "cli").out == "the king\n\n国王 man\n"
    pipe(b"king\n\nman\n")
    assert [row[0] for row in cli("neighbors", "cli", "-k", 1).rows] == ["Query", "king", "man"]
    pipe("国王".encode("gbk"))
    assert "not UTF-8" in cli("embed", "cli").err


def test_pull_and_push_carry_a_version(cli):
    assert cli("pull", "cli@1", "saved").status == 0
    assert "published cli-pushed@1" in cli("push", "cli-pushed", "saved").out
    assert cli("neighbors", "cli-pushed", "lake").out == cli("neighbors", "cli@1", "lake").out


@pytest.mark.parametrize("name", ["cbow", "skipgram"])
def test_an_architecture_given_as_the_algorithm_points_to_its_setting(cli, name):
    Path("corpus.txt").write_text("a b")
    assert f"--set architecture={name}" in cli("train", "m", "corpus.txt", "-a", name).err


def test_a_job_that_has_ended_can_be_deleted_and_its_version_stays(cli):
    Path("vectors.txt").write_text("cat 1 0\ndog 0 1\n")
    job = cli("import", "cli-forgotten", "vectors.txt", "--json").json["id"]
    assert cli("jobs", "--delete").status == 1
    assert cli("jobs", job, "--delete").status == 0
    assert "no job" in cli("jobs", job).err
    assert cli("vectors", "cli-forgotten", "cat").status == 0
