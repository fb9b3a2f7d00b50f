"""Each kind has its own class and queries, and each job has only its algorithm's fields."""

import json
import pickle
import subprocess
import sys

import numpy as np
import pytest

import wordkiln
from tests.harness.programs import ROOT
from wordkiln.core.kind import Kind
from wordkiln.core.queries.cost import Cost
from wordkiln.core.queries.versions import CompareRequest
from wordkiln.errors import InvalidInput
from wordkiln.registry import parse_job
from wordkiln.vectors.queries.texts import EmbedRequest
from wordkiln.vectors.results import TextVector, TextVectors

MANIFESTS = sorted(ROOT.glob("tests/releases/*/data/versions/*/manifest.json"))
CLASSES = {
    "words": (wordkiln.WordsModel, "neighbors"),
    "terms": (wordkiln.TermsModel, "tfidf_matrix"),
    "index": (wordkiln.IndexModel, "search"),
    "classifier": (wordkiln.ClassifierModel, "classify"),
}


@pytest.mark.parametrize("manifest", MANIFESTS[-10:], ids=lambda path: path.parent.name)
def test_a_model_lists_its_own_methods_and_refuses_the_others(manifest):
    model = pickle.loads(pickle.dumps(wordkiln.load(manifest.parent, verify=False)))
    for kind, (model_class, method) in CLASSES.items():
        assert isinstance(model, model_class) == (method in dir(model)) == (kind == model.kind)
        if kind != model.kind:
            with pytest.raises(InvalidInput, match=r"cannot answer .* this model's queries: "):
                getattr(model, method)("a" if kind == "index" else ["a"])
    assert isinstance(model, wordkiln.Model)
    assert not hasattr(model, "neighbours")


def test_a_kind_needs_no_vocabulary(model):
    class Constant(Kind):
        check = warm_up = None

        def embed(self, request):
            return TextVectors(1, [TextVector(np.ones(1), 1, 1) for _ in request.texts])

        handlers = (EmbedRequest.handler(embed, lambda *_: Cost()),)

    kind = Constant(model._version)
    assert sorted(kind.queries) == ["embed", "export"]
    assert len(kind.answer(EmbedRequest.of(texts=["a", "b"])).data) == 2
    for after, before in ((kind, model._kind), (model._kind, kind)):
        assert after.compare(before, CompareRequest(), ({}, {}))["words"] is None


def test_the_jobs_of_earlier_releases_parse_and_lose_the_fields_that_do_not_apply():
    for manifest in MANIFESTS:
        spec = json.loads(manifest.read_bytes())["spec"]
        job = parse_job(spec).model_dump()
        without = {"tfidf", "index", "classifier", "import", "encoder", "topics"}
        assert ("preset" in job) == (spec["algorithm"] not in without)


@pytest.mark.parametrize(
    ("algorithm", "field", "value"),
    [
        ("tfidf", "base", "wiki"),
        ("index", "align_to", "wiki"),
        ("classifier", "index", "approximate"),
    ],
)
def test_another_algorithms_field_is_refused_by_name(algorithm, field, value):
    with pytest.raises(InvalidInput, match=f"{field} does not apply to {algorithm}; remove it"):
        parse_job({"model": "m", "algorithm": algorithm, "files": ["a"], field: value})


def test_a_client_and_the_result_types_need_no_numba():
    code = "import sys, wordkiln; wordkiln.Client, wordkiln.Hit; assert 'numba' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True, cwd=ROOT)
