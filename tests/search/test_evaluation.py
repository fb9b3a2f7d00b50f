"""`evaluation.retrieval`, against pytrec_eval; and what the default search must reach."""

import lzma
from collections import defaultdict
from statistics import mean

import pytest
import pytrec_eval

from tests.search.samples import words_index
from wordkiln.errors import InvalidInput, TrainingWarning

MEASURES = {"ndcg": "ndcg_cut_10", "recall": "recall_100", "mrr": "recip_rank"}
TEXTS = ["red hat", "red hat", "red coat with a hood", "blue scarf"]
QUERIES = (
    '{"_id": "1", "text": "red hat"}\n{"_id": 2, "text": "zebra"}\n{"_id": "3", "text": "red"}'
)
QRELS = "query-id\tcorpus-id\tscore\n1\t0\t1\n1\t2\t3\n1\t1\t-1\n2\t3\t1\n3\t0\t0\n"


def by_pytrec_eval(model, queries, qrels, mode=None):
    judged = defaultdict(dict)
    for query, document, grade in map(str.split, qrels.splitlines()[1:]):
        judged[query][document] = int(grade)
    found = model.search_batch(queries.values(), 100, mode=mode)
    run = {
        id_: {hit.id: hit.score for hit in hits} for id_, hits in zip(queries, found, strict=True)
    }
    scores = pytrec_eval.RelevanceEvaluator(judged, MEASURES.values()).evaluate(run).values()
    return {name: mean(each[measure] for each in scores) for name, measure in MEASURES.items()}


def scored(folder, queries=QUERIES, qrels=QRELS, texts=TEXTS):
    files = {"queries": folder / "queries", "qrels": folder / "qrels"}
    for path, text in zip(files.values(), (queries, qrels), strict=True):
        path.write_bytes(text.encode())
    return words_index(texts, evaluation={"retrieval": files})


def figures(model):
    [score] = model.info()["metrics"]["evaluation"].values()
    return score["modes"]


@pytest.mark.filterwarnings("ignore:2 of the documents are empty")
def test_on_cranfield_each_mode_equals_pytrec_eval_and_the_default_gains_four_points(task):
    model, queries, files = task("cranfield")
    qrels, modes = lzma.decompress(files["qrels"].read_bytes()).decode(), figures(model)
    for mode in ("hybrid", "bm25", "dense"):
        assert modes[mode] == pytest.approx(by_pytrec_eval(model, queries, qrels, mode), abs=1e-9)
    assert modes["hybrid"]["ndcg"] > modes["bm25"]["ndcg"] + 0.04 > 0.42


def test_where_one_paragraph_has_the_answer_the_default_is_not_behind_bm25(task):
    modes = figures(task("xquad-en")[0])
    assert modes["hybrid"]["ndcg"] >= modes["bm25"]["ndcg"] > 0.96


def test_ties_grades_and_queries_without_hits_count_as_in_trec_eval(tmp_path):
    model = scored(tmp_path)
    expected = by_pytrec_eval(model, {"1": "red hat", "2": "zebra", "3": "red"}, QRELS)
    assert figures(model) == {"bm25": pytest.approx(expected)}


@pytest.mark.parametrize(
    ("queries", "qrels"),
    [
        ("1\tred hat\n2\tzebra\n3\tred\n", "1 0 0 1\n1 0 2 3\n1 0 1 -1\n2 Q0 3 1\n3 0 0 0\n"),
        (
            "<top>\n<num> Number: 001\n<title> Topic: red\nhat\n<desc> blue\n</top>"
            "<top><num>2</num><title>zebra</title></top><TOP><NUM>3<TITLE>red</TOP>",
            "\ufeffMy judgments\r\nGrade;Doc ID;Query ID\r\n1;0;1\r\n3;2;1\r\n\r\n1;3;2\r\n0;0;3",
        ),
        ('text,id\n"red, hat",1\nzebra,2\nred,3', QRELS),
        ("\ufeff[" + QUERIES.replace("\n", ",\r\n").replace("_id", "ID") + "]", QRELS),
    ],
)
def test_trecs_forms_and_saved_tables_give_the_same_figures(tmp_path, queries, qrels):
    assert figures(scored(tmp_path, queries, qrels)) == figures(scored(tmp_path))


@pytest.mark.parametrize(
    ("queries", "qrels", "cause"),
    [
        (QUERIES + "\n{oops", QRELS, "record 4 is not JSON"),
        ('{"text": "hat"}', QRELS, 'record 1 needs an "_id"'),
        ("1\that\n1\tcoat", QRELS, "two queries have the id '1'"),
        ("<top><title>hat</top>", QRELS, "topic 1 needs a <num>"),
        (QUERIES, "1 0\n2 3\n", "cannot be read as qrels"),
        (QUERIES, "q1\t0\t1\n", "look like 'q1', and the other's like '1'"),
        (QUERIES, "1\tdoc-0\t1\n", "such as 'doc-0'; its ids look like '0'"),
    ],
)
def test_files_that_cannot_be_scored_are_told_why(tmp_path, queries, qrels, cause):
    with pytest.raises(InvalidInput, match=cause):
        scored(tmp_path, queries, qrels)


def test_judgments_that_cannot_be_used_are_counted(tmp_path):
    with pytest.warns(TrainingWarning) as warned:
        scored(tmp_path, qrels=QRELS + "9\t0\t1\n1\tgone\t1\n")
    assert ["lacks 1 of the judged" in str(each.message) for each in warned] == [True, False]
    assert "1 of the 4 relevant documents" in str(warned[1].message)


def test_compare_names_the_queries_that_got_better_and_worse(tmp_path):
    before, after = scored(tmp_path), scored(tmp_path, texts=["cap", "red hat", "coat", "zebra"])
    [changes] = after.compare(before)["queries"]
    assert (changes["improved"], changes["worsened"], changes["unchanged"]) == (1, 1, 1)
    assert changes["better"] == [{"id": "2", "text": "zebra", "before": 0, "after": 1, "change": 1}]
    assert [query["id"] for query in changes["worse"]] == ["1"]
    assert after.compare(scored(tmp_path, QUERIES.replace("zebra", "scarf")))["queries"] == []
