import lzma
from itertools import islice

import pytest


@pytest.fixture(scope="session")
def wikipedia(shared_data):
    """The first lines of enwiki-17m."""

    def lines(count):
        with lzma.open(shared_data / "enwiki-17m.txt.xz", "rt") as file:
            return "".join(islice(file, count))

    return lines
