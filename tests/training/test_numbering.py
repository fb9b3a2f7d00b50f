import random
import re

import pytest

from wordkiln.core.specs.text import TextSpec
from wordkiln.text.pipeline import TextPipeline
from wordkiln.text.streams import Spans, as_stream
from wordkiln.text.tables import Interner
from wordkiln.training.corpus.numbering import numbered


@pytest.mark.parametrize("count", [0, 1, 5, 60_000])
def test_strings_are_numbered_as_a_dictionary_numbers_them(count):
    draw = random.Random(count)
    lengths = [*range(15), 254, 255, 256, 267]
    # They differ only in their last bytes, or in how many zeros they end with.
    tokens = [
        "a" * draw.choice(lengths) + "".join(draw.choices("b\0é", k=draw.randrange(4)))
        for _ in range(count)
    ]
    expected = {"": -1}
    ids = numbered(Interner(), Spans.of(as_stream(tokens)))
    assert ids.tolist() == [expected.setdefault(token, len(expected) - 1) for token in tokens]


@pytest.mark.parametrize(("name", "pattern"), [("pattern", r"\w\w+"), ("whitespace", r"\S+")])
@pytest.mark.parametrize("lowercase", [False, True])
@pytest.mark.parametrize("odd", ["@[`{/:_\t", "é,"])
def test_long_runs_of_plain_words_are_tokenized_like_a_regex(name, pattern, lowercase, odd):
    draw = random.Random(0)
    words = ["".join(draw.choices("azAZ09", k=k)) for k in [*range(9), 2, 3, 62, 63, 64, 65]]
    pipeline = TextPipeline(TextSpec(tokenizer=name, lowercase=lowercase))
    for count in [*range(40), 20_000]:
        gaps = draw.choices(" " * 30 + odd, k=count)
        text = "".join(gap + draw.choice(words) for gap in gaps)
        assert pipeline.tokenize(text) == re.findall(pattern, text.lower() if lowercase else text)
