"""Each kind's answers, through all of its kernels and in one process, as `.ci/arm` needs."""

import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer

import wordkiln
from tests.classify.tickets import CUES, best, tickets

TEXTS, LABELS = tickets(1200)


@pytest.mark.parametrize("algorithm", ["word2vec", "fasttext", "glove", "contrastive"])
def test_word_vectors_put_a_subjects_words_together(algorithm):
    params = {"sample": 0, "epochs": 10} if algorithm in ("word2vec", "fasttext") else {}
    model = wordkiln.train(TEXTS, algorithm, params=params)
    words = [word for own in CUES.values() for word in own]
    vectors = model.vectors(words, normalize=True)
    [first, *_] = model.neighbors("card")
    assert first.word in CUES["card"]
    assert first.score == pytest.approx(vectors[0] @ vectors[words.index(first.word)], abs=1e-4)
    assert model.rank("chip", ["holiday abroad", "plastic card"])[0].index == 1


def test_tfidf_is_that_of_scikit_learn():
    texts = [" ".join(word for word in text.split() if word != "a") for text in TEXTS]
    ours = wordkiln.train(texts, "tfidf").tfidf_matrix(texts[:9])
    np.testing.assert_allclose(
        np.sort(ours.data),
        np.sort(TfidfVectorizer().fit(texts).transform(texts[:9]).data),
        atol=1e-6,
    )


def test_an_index_finds_words_typos_phrases_and_new_documents():
    index = wordkiln.train([*TEXTS, "The Who played in a café", "笔记本电脑"], "index")
    for query in ("cafe", "playde", '"the who"'):
        assert index.search(query)[0].id == "1200"
    assert index.search("电脑")[0].id == "1201"
    assert index.update([{"id": "new", "text": "zebra"}]).search("zeb", prefix=True)[0].id == "new"


def test_a_classifier_and_topics_tell_the_subjects_apart():
    assert best(wordkiln.train(TEXTS, "classifier", labels=LABELS), [*CUES][:2]) == [*CUES][:2]
    found = wordkiln.train(TEXTS, "topics", params={"topics": 4})
    assert len({*best(found, [" ".join(words) for words in CUES.values()])}) == 4
