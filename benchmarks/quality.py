"""One scorer for both sides, over each model's 30,000 most frequent words."""

from collections.abc import Sequence
from typing import NamedTuple

from benchmarks.harness import Bench, Figure, Trial
from wordkiln.jit.arrays import Floats
from wordkiln.words.train.evaluation.analogies import score_analogies
from wordkiln.words.train.evaluation.lexicon import Lexicon
from wordkiln.words.train.evaluation.pairs import score_pairs
from wordkiln.words.train.evaluation.questions import read_analogies, read_pairs

ENGLISH, CHINESE = "enwiki-17m.txt", "zhwiki-8m.txt"
_QUESTIONS = {
    ENGLISH: ("questions-words", ["wordsim353", "simlex999"]),
    CHINESE: ("zh-ca8-semantic", ["zh-wordsim240"]),
}


class Peer(NamedTuple):
    name: str
    seconds: float
    scores: dict[str, float]

    def against(self, ours: Trial) -> Figure:
        note = side_by_side(ours.scores, self.scores)
        return Figure(ours.work, self.name, ours.seconds, self.seconds, note=note)


def score(
    bench: Bench, words: Sequence[str], vectors: Floats, corpus: str = ENGLISH
) -> dict[str, float]:
    """Return analogy accuracies in percent, and the word-pair sets' mean Spearman correlation."""

    def read(name: str) -> str:
        return (bench.data / "eval" / f"{name}.txt").read_text(encoding="utf-8")

    questions, pair_sets = _QUESTIONS[corpus]
    lexicon = Lexicon(words, vectors, top_words=30_000)
    sections = score_analogies(lexicon, read_analogies(read(questions)))["sections"]
    syntactic = {name for name in sections if name.startswith("gram")}
    parts = {"analogies": set(sections), "semantic": set(sections) - syntactic}
    scores = {}
    for part, names in (parts | {"syntactic": syntactic}).items():
        if covered := sum(sections[name]["covered"] for name in names):
            scores[part] = 100 * sum(sections[name]["correct"] for name in names) / covered
    pairs = [score_pairs(lexicon, read_pairs(read(name)))["spearman"] for name in pair_sets]
    return scores | {"pairs": sum(pairs) / len(pairs)}


def side_by_side(ours: dict[str, float], theirs: dict[str, float]) -> str:
    return (
        f"analogies {ours['analogies']:.1f}% against {theirs['analogies']:.1f}%, "
        f"pairs {ours['pairs']:.3f} against {theirs['pairs']:.3f}"
    )
