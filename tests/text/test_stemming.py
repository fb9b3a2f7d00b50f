import pickle
import random
from concurrent.futures import ThreadPoolExecutor
from typing import get_args

import pytest
import Stemmer

from tests.harness.programs import ROOT
from wordkiln.core.specs.languages import StemLanguage
from wordkiln.core.specs.text import TextSpec
from wordkiln.text import stemming
from wordkiln.text.pipeline import TextPipeline
from wordkiln.text.streams import as_block, as_tokens

PLAIN = TextPipeline(TextSpec())
LINES = ROOT.joinpath("docs/text.md").read_text("utf-8").splitlines()


def stemmed(language="english", **spec):
    return TextPipeline(TextSpec(stem=language, **spec))


def test_the_languages_are_snowballs():
    assert sorted(get_args(StemLanguage)) == sorted(Stemmer.algorithms())


@pytest.mark.parametrize("remembered", [0, 1 << 25])
def test_blocks_on_many_threads_are_stemmed_as_snowball_stems_each_word(monkeypatch, remembered):
    monkeypatch.setattr(stemming, "_CACHE_BYTES", remembered)
    draw = random.Random(1)
    blocks = [as_block(draw.choices(LINES, k=draw.choice([0, 3, 200]))) for _ in range(40)]
    snowball = Stemmer.Stemmer("english")
    expected = [snowball.stemWords(as_tokens(PLAIN.stream(block))) for block in blocks]
    with ThreadPoolExecutor(4) as threads:
        assert list(map(as_tokens, threads.map(stemmed().stream, blocks))) == expected


@pytest.mark.parametrize("language", get_args(StemLanguage))
def test_no_stemmer_changes_chinese_or_loses_a_word(language):
    text = "我来到北京清华大学"
    assert stemmed(language).tokenize(text) == PLAIN.tokenize(text)
    tokens = stemmed(language).tokenize("s ـ ές a")
    assert len(tokens) == 4
    assert all(tokens)


def test_stop_words_are_matched_before_stemming_and_user_words_are_not_stemmed():
    pipeline = stemmed(stop_words=["having"], user_words=["Windows"])
    assert pipeline.tokenize("Having windows, have doors") == ["windows", "have", "door"]


def test_a_query_word_is_tried_as_written_before_its_stem():
    assert list(stemmed().spellings("Running")) == ["Running", "running", "run"]
    assert list(stemmed().spellings("")) == [""]


def test_a_pipeline_that_has_stemmed_can_be_sent_to_another_process():
    pipeline = stemmed("german")
    assert pipeline.tokenize("Häuser") == pickle.loads(pickle.dumps(pipeline)).tokenize("Haus")
