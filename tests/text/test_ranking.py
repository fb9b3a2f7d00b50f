import random

import numpy as np
import pytest

from wordkiln.text.ranking import alphabetical
from wordkiln.text.streams import Spans, as_stream


@pytest.mark.parametrize("shared", [0, 7, 8, 20, 100])
def test_strings_are_sorted_by_code_point_however_long_a_start_they_share(shared):
    draw = random.Random(shared)
    endings = ("".join(draw.choices("a\0é猫😀", k=draw.randint(1, 9))) for _ in range(5000))
    words = list(dict.fromkeys("x" * shared + ending for ending in endings))
    order = alphabetical(Spans.of(as_stream(words)), np.arange(len(words)))
    assert [words[at] for at in order] == sorted(words)
