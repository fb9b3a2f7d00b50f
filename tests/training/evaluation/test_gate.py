import pytest
from pydantic import ValidationError

from wordkiln.core.metrics import with_evaluations
from wordkiln.core.specs.evaluation import EvaluationSpec, GateSpec
from wordkiln.registry import JOB_SPEC
from wordkiln.training.evaluation.gate import held_back


def metrics(file="questions.txt", **changes):
    score = {"kind": "analogies", "sha256": "a1", "top_words": 100, "ignore_case": True}
    return {"evaluation": {file: score | {"accuracy": 0.5, "coverage": 0.9} | changes}}


@pytest.mark.parametrize("accuracy", [0.9, 0.5, 0.49])
def test_a_score_within_the_tolerance_passes(accuracy):
    assert held_back(GateSpec(), metrics(accuracy=accuracy), metrics()) is None


def test_a_fall_past_the_tolerance_is_explained_with_both_figures():
    assert held_back(GateSpec(), metrics(accuracy=0.48), metrics()) == (
        "accuracy on questions.txt fell from 0.5000 to 0.4800, by more than the tolerance of 0.01."
    )


def test_accuracy_won_by_knowing_fewer_words_is_held_back():
    reason = held_back(GateSpec(), metrics(accuracy=0.9, coverage=0.1), metrics())
    assert reason.startswith("coverage on questions.txt fell")


def test_only_the_chosen_metrics_count():
    gate = GateSpec(metrics=["accuracy"], tolerance=0.2)
    assert held_back(gate, metrics(accuracy=0.3, coverage=0.1), metrics()) is None


def test_losing_a_score_holds_back_and_gaining_one_does_not():
    assert "no longer" in held_back(GateSpec(), metrics(accuracy=None), metrics())
    assert held_back(GateSpec(), metrics(), metrics(accuracy=None)) is None


@pytest.mark.parametrize("current", [{}, metrics(sha256="b2"), metrics(top_words=5)])
def test_without_a_score_on_the_same_questions_the_alias_is_held_back(current):
    assert "wordkiln evaluate" in held_back(GateSpec(), metrics(accuracy=1.0), current)


def test_a_file_is_known_by_its_content_and_not_its_name():
    assert "fell" in held_back(GateSpec(), metrics("renamed.txt", accuracy=0.1), metrics())


def test_later_evaluations_add_to_and_replace_a_versions_scores():
    later = [metrics("other.txt"), metrics(accuracy=0.7)]
    merged = with_evaluations(metrics() | {"loss": 2.0}, later)
    assert merged["loss"] == 2.0
    assert {file: score["accuracy"] for file, score in merged["evaluation"].items()} == {
        "questions.txt": 0.7,
        "other.txt": 0.5,
    }


def test_a_gate_on_a_metric_that_no_file_measures_is_refused():
    job = {"model": "m", "algorithm": "word2vec", "files": ["a"], "evaluation": {"pairs": ["p"]}}
    assert JOB_SPEC.validate_python(job | {"gate": {}}).gate == GateSpec()
    with pytest.raises(ValidationError, match=r"evaluation\.analogies"):
        JOB_SPEC.validate_python(job | {"gate": {"metrics": ["accuracy"]}})


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({}, "needs a file"),
        ({"pairs": ["a"], "analogies": ["a"]}, "both"),
        ({"pairs": ["a"], "encoding": "base64"}, "no text encoding"),
    ],
)
def test_an_evaluation_that_cannot_run_is_refused(fields, cause):
    with pytest.raises(ValidationError, match=cause):
        EvaluationSpec(**fields)
