"""Both sides of each row in docs/migrating.md give the same answer."""

import re

import numpy as np
import pytest
from gensim.models import KeyedVectors
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.metrics.pairwise import cosine_similarity

import wordkiln
from tests.harness.programs import ROOT
from wordkiln.words.spec.fasttext import FastTextJob

PAGE = (ROOT / "docs/migrating.md").read_text(encoding="utf-8")


def rows_under(heading):
    section = PAGE.partition(f"### {heading}\n")[2].partition("\n#")[0]
    rows = re.findall(r"^\| `(.+)` \| `(.+)` \|$", section, re.MULTILINE)
    assert len(rows) == section.count("\n| `") > 0
    return rows


def flat(value):
    if isinstance(value, list | tuple | np.ndarray):
        return [item for part in value for item in flat(part)]
    return [value.item() if isinstance(value, np.generic) else value]


@pytest.fixture(scope="module")
def dense(build_model):
    words = [f"w{number}" for number in range(600)]
    words += ["king", "queen", "man", "woman", "river", "old"]
    vectors = np.random.default_rng(0).normal(size=(len(words), 20)).astype(np.float32)
    kv = KeyedVectors(20)
    kv.add_vectors(words, vectors)
    text = "".join(f"{word} {' '.join(map(str, kv[word]))}\n" for word in words)
    return {"kv": kv, "model": wordkiln.load(build_model(text, "import").folder)}


@pytest.fixture(scope="module")
def sparse(build_model):
    texts = ["The king rules the land.", "The queen rules the sea.", "A river meets the sea."]
    version = build_model("\n".join(texts), "tfidf", text={"tokenizer": "pattern"})
    return {
        "texts": texts,
        "tfidf": TfidfVectorizer().fit(texts),
        "counts": CountVectorizer().fit(texts),
        "cosine_similarity": cosine_similarity,
        "model": wordkiln.load(version.folder),
    }


@pytest.mark.filterwarnings("ignore:Call to deprecated `init_sims`")
@pytest.mark.parametrize(("theirs", "ours"), rows_under("Calls on KeyedVectors"))
def test_a_call_agrees_with_gensims(dense, theirs, ours):
    assert flat(eval(ours, dense)) == pytest.approx(flat(eval(theirs, dense)), abs=1e-5)


@pytest.mark.parametrize(("theirs", "ours"), rows_under("Calls on a vectorizer"))
def test_a_call_agrees_with_scikit_learns(sparse, theirs, ours):
    assert flat(eval(ours, sparse)) == pytest.approx(flat(eval(theirs, sparse)), abs=1e-6)


def test_the_settings_that_it_names_exist():
    named = re.findall(r"`(params|text|read)\.(\w+)`", PAGE)
    assert named
    for group, name in named:
        assert name in FastTextJob.model_fields[group].annotation.model_fields
