import random

import pytest
from gensim.models.phrases import Phrases

from tests.readers.uploads import prepared, spelled
from wordkiln.core.context import Monitor
from wordkiln.core.specs.text import TextSpec
from wordkiln.text.pipeline import TextPipeline
from wordkiln.text.rules import Rules
from wordkiln.training.corpus import collocations


def news(lines=400):
    """Random words, among which some names recur."""
    draw = random.Random(1)
    fillers = [f"w{number}" for number in range(300)]
    names = ["san francisco", "new york", "new york", "new york times", "times", "", "", ""]
    return [
        " ".join([*draw.choices(fillers, k=6), draw.choice(names), *draw.choices(fillers, k=6)])
        for _ in range(lines)
    ]


def listed(corpus):
    return {phrase.phrase: phrase for phrase in corpus.pipeline.phrases}


@pytest.mark.parametrize("lines", [400, 20_000])
@pytest.mark.parametrize("scorer", ["mikolov", "npmi"])
def test_default_thresholds_find_names_and_nothing_else_at_any_size(lines, scorer):
    corpus = prepared("\n".join(news(lines)), text={"phrases": {"scorer": scorer}})
    assert "san_francisco" in listed(corpus)
    assert listed(corpus).keys() <= {"san_francisco", "new_york", "york_times"}


def test_each_pass_lengthens_phrases_in_training_and_in_stored_queries():
    corpus = prepared("\n".join(news()), text={"phrases": {"passes": 2}})
    assert {"san_francisco", "new_york", "new_york_times"} <= set(corpus.words)
    pipeline = TextPipeline.from_arrays(corpus.pipeline.spec, corpus.pipeline.arrays())
    tokens = pipeline.tokenize("The New York Times, in New York")
    assert tokens == ["the", "new_york_times", "in", "new_york"]
    assert list(pipeline.phrases) == sorted(corpus.pipeline.phrases, key=lambda p: -p.score)


@pytest.mark.parametrize("scorer", ["mikolov", "npmi"])
def test_scores_equal_gensims(scorer):
    sentences = [line.split() for line in news()]
    peer = Phrases(sentences, 2, 0.01, scoring="npmi" if scorer == "npmi" else "default")
    # gensim scales by the size of its table, which grows more slowly than the text.
    scale = 1 if scorer == "npmi" else peer.corpus_word_count / len(peer.vocab)
    expected = {
        phrase: score * scale
        for phrase, score in peer.export_phrases().items()
        if peer.vocab[phrase] > 2
    }
    spec = {"scorer": scorer, "delta": 2, "threshold": 0.01 * scale}
    ours = listed(prepared("\n".join(news()), text={"phrases": spec}))
    assert {name: phrase.score for name, phrase in ours.items()} == pytest.approx(expected)
    assert all(phrase.count == peer.vocab[name] for name, phrase in ours.items())


@pytest.mark.parametrize("scorer", ["mikolov", "npmi"])
@pytest.mark.parametrize("written_joined", [0, 7])
def test_a_joined_pair_is_scored_as_a_word_even_if_the_text_had_it_already(scorer, written_joined):
    content = "red oak table\n" * 20 + "red_oak\n" * written_joined
    corpus = prepared(content, text={"phrases": {"passes": 2, "scorer": scorer, "threshold": 0.1}})
    assert listed(corpus)["red_oak_table"].count == 20
    assert spelled(corpus) == [["red_oak_table"]] * 20 + [["red_oak"]] * written_joined
    if scorer == "npmi":
        assert all(-1 <= phrase.score <= 1 for phrase in corpus.pipeline.phrases)


def test_pairs_do_not_cross_documents_and_finding_none_is_warned_of():
    corpus = prepared("a\nb\n" * 50, text={"phrases": {}}, monitor=(monitor := Monitor()))
    assert not listed(corpus)
    assert "threshold" in monitor.warnings[0]


TOKENIZERS = [
    {"tokenizer": "auto"},
    {"tokenizer": "fine"},
    {"tokenizer": "whitespace"},
    {"tokenizer": "pattern"},
    {"tokenizer": "pattern", "token_pattern": r"([a-z]+)"},
]


@pytest.mark.parametrize("spec", TOKENIZERS)
@pytest.mark.parametrize("gap", [". ", ", ", " ; ", "。 ", " (", '" ', " — ", " very "])
def test_no_phrase_spans_a_pause_or_a_dropped_word(spec, gap):
    text = spec | {"phrases": {"passes": 2, "threshold": 0}, "stop_words": ["very"]}
    corpus = prepared(f"rained{gap}nobody came\n" * 20, text=text)
    assert [name.lstrip("(") for name in listed(corpus)] == ["nobody_came"]
    assert spelled(corpus)[0] == corpus.pipeline.tokenize(f"rained{gap}nobody came")
    learned = prepared("nobody came\n" * 20, text=text).pipeline
    assert not any("_" in token for token in learned.tokenize(f"nobody{gap}came"))


def test_a_hyphen_or_a_wrapped_line_does_not_part_a_phrase():
    pipeline = prepared("new-york\n" * 20, text={"phrases": {}}).pipeline
    assert pipeline.tokenize("New\nYork") == ["new_york"]


def test_a_base_with_no_stored_rules_still_joins_across_gaps_when_fine_tuned():
    text = {"phrases": {}, "stop_words": "english"}
    phrases = prepared("bank america\n" * 20, text=text).pipeline.phrases
    old = TextPipeline(TextSpec(**text), phrases, rules=Rules())
    tuned = prepared("bank of america. Bank, America", text=text, pipeline=old)
    assert spelled(tuned) == [["bank_america"] * 2]
    assert "bank_america" in tuned.pipeline.spellings("Bank of America")
    assert "text_rules" not in tuned.pipeline.arrays()


def test_counting_pairs_in_little_memory_changes_nothing(monkeypatch):
    content, text = "\n".join(news()), {"phrases": {"passes": 2, "delta": 1}}
    roomy = prepared(content, text=text)
    monkeypatch.setattr(collocations, "counting_memory", lambda: 10_000)
    monkeypatch.setattr(collocations, "SHARD_WORDS", 500)
    cramped = prepared(content, text=text)
    assert listed(cramped) == listed(roomy)
    assert spelled(cramped) == spelled(roomy)


def test_fine_tuning_joins_the_bases_phrases_and_learns_no_more():
    text = {"phrases": {"passes": 2}}
    base = prepared("\n".join(news()), text=text)
    corpus = prepared("new york times\n" + "red oak\n" * 20, text=text, pipeline=base.pipeline)
    assert corpus.words == ["oak", "red", "new_york_times"]


@pytest.mark.parametrize(
    ("query", "key", "found"),
    [
        ("机器学习", "机器_学习", True),
        ("Bank of America", "bank_america", False),
        ("Central Banks", "central_bank", True),
        ("机器#学习", "机器_学习", False),
        ("the bank", "bank", False),
    ],
)
def test_a_query_finds_the_phrase_that_its_text_would_become(query, key, found):
    text = {"phrases": {}, "stop_words": "english", "stem": "english"}
    pipeline = prepared("机器学习\nbank of america\ncentral bank\n" * 20, text=text).pipeline
    assert (key in pipeline.spellings(query)) == found
