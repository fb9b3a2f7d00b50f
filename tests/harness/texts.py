"""Small made-up inputs for tests of the service, where what is learned does not matter."""

import random

VECTORS = b"4 2\ncat 1 0\ndog 0.9 0.1\ncar 0 1\nbus 0.1 0.9\n"
TINY = {"dim": 8, "epochs": 1, "min_count": 1, "threads": 1}


def corpus(lines=200, seed=0):
    """Lines of 20 words, drawn from `w0` to `w49`."""
    draw = random.Random(seed)
    words = [f"w{number}" for number in range(50)]
    return "".join(" ".join(draw.choices(words, k=20)) + "\n" for _ in range(lines)).encode()
