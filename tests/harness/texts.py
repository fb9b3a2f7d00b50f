"""Small made-up inputs for tests of the service, where what is learned does not matter."""

import random

VECTORS = b"4 2\ncat 1 0\ndog 0.9 0.1\ncar 0 1\nbus 0.1 0.9\n"
TINY = {"dim": 8, "epochs": 1, "min_count": 1, "threads": 1}


def large_vectors(seed=0):
    """Return vectors to import, whose `vectors.npy` is just large enough for a store to share."""
    chance = random.Random(seed)
    rows = (" ".join(str(chance.randint(1, 9)) for _ in range(64)) for _ in range(600))
    return "".join(f"w{number} {row}\n" for number, row in enumerate(rows)).encode()


def corpus(lines=200, seed=0):
    """Lines of 20 words, drawn from `w0` to `w49`."""
    draw = random.Random(seed)
    words = [f"w{number}" for number in range(50)]
    return "".join(" ".join(draw.choices(words, k=20)) + "\n" for _ in range(lines)).encode()
