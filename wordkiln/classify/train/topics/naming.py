"""Naming topics: as an earlier version did, or by their keywords."""

from collections import Counter
from collections.abc import Collection, Sequence

from wordkiln.classify.rows import Description

_NAME_WORDS = 3


def inherited_names(
    topics: Sequence[int], earlier: Sequence[str], shared: Collection[str]
) -> dict[int, str]:
    """Return the earlier label of each topic that is still there, given both for some texts.

    A label goes to the topic that has most of its texts, if they are the most in that topic. One of
    the `shared`, which a person merged or gave, goes to every topic in which it is the majority.
    """
    both = Counter(zip(topics, earlier, strict=True))
    sizes = Counter(topics)
    names = dict[int, str]()
    totals = Counter(earlier)
    for (topic, label), count in both.most_common():
        is_first = label not in names.values() and 2 * count > (sizes[topic] + totals[label]) * 0.4
        if topic not in names and (is_first or (label in shared and 2 * count > sizes[topic])):
            names[topic] = label
    return names


def name_topics(
    descriptions: Sequence[Description], kept: dict[int, str], taken: Collection[str]
) -> list[str]:
    names, used = [], {*kept.values(), *taken}
    for topic, (keywords, examples) in enumerate(descriptions):
        words = [word[:40] for word in keywords] or ["topic"]
        sizes = range(_NAME_WORDS, len(words) + _NAME_WORDS)
        options = [_as_phrase(words[:size], examples) for size in sizes]
        options += [f"{options[0]} {number}" for number in range(2, len(used) + 3)]
        names.append(kept.get(topic) or next(name for name in options if name not in used))
        used.add(names[-1])
    return names


def _as_phrase(words: list[str], examples: list[str]) -> str:
    """Join the words in the order of the example that has most of them. Any others come last."""
    texts = [example.lower() for example in examples]
    best = max(texts, key=lambda text: sum(word in text for word in words), default="")
    return " ".join(sorted(words, key=lambda word: best.find(word) % (len(best) + 1)))
