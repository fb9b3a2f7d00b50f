"""Which words the version has, and how each is spelled for the teacher."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import regex

from wordkiln.encoders.spec.distill import DistillParams
from wordkiln.jit.arrays import Array, Counts
from wordkiln.text.phrases import JOINER
from wordkiln.text.pipeline import TextPipeline
from wordkiln.text.streams import DOCUMENT_END, as_tokens
from wordkiln.text.vocabulary import Vocabulary
from wordkiln.training.corpus.encoded import Corpus

_LONGEST_SPELLING = 100
# Text in any language quotes some English, and a little of any other script.
_MIN_SHARES = {"ASCII": 0.1}
_MIN_SHARE = 0.001
_GAP_IN_CHINESE = regex.compile(r"(?<=\p{Han}) (?=\p{Han})")

_SMOOTHING = 1e-3
_TOP_SHARE = 0.1
_MAX_MIXTURES = 3000
_MIXTURE_WORDS = 8
_ZIPF_SHIFT = 30


@dataclass(frozen=True)
class Lexicon:
    words: list[str]
    """The base's words, then the corpus's by falling count, then the rest of the teacher's."""
    inherited: int
    """The number of leading words that come from the base."""
    spellings: list[str]
    counts: Counts
    document_frequencies: Counts
    teacher_ranks: Counts
    """Each word's frequency rank among the teacher's words, or -1 if the teacher lacks it."""

    def vocabulary(self, documents: int, base: Vocabulary | None) -> Vocabulary:
        """Return the vocabulary, with counts that include the base's text."""
        counts, frequencies = self.counts.copy(), self.document_frequencies.copy()
        if base and base.counts is not None and base.document_frequencies is not None:
            counts[: len(base)] += base.counts
            frequencies[: len(base)] += base.document_frequencies
            documents += base.documents
        return Vocabulary.build(self.words, counts, frequencies, documents)

    def log_weights(self) -> Array:
        """Two guesses at each word's weight, as `sif` pooling would have it: from the word's rank
        among the teacher's, and from its count in the corpus."""
        ranks = np.where(self.teacher_ranks < 0, len(self.words), self.teacher_ranks)
        shares = np.stack([_TOP_SHARE / (ranks + 2), self.counts / self.counts.sum()], axis=1)
        return np.asarray(np.log(_SMOOTHING / (_SMOOTHING + shares)))

    def mixtures(self, random: np.random.Generator) -> list[str]:
        """Short runs of the teacher's words, drawn by Zipf's law.

        The teacher's vectors for these show how much each common word weighs, and what it means in
        context, even if the corpus never uses it.
        """
        rows = np.argsort(self.teacher_ranks)
        rows = rows[self.teacher_ranks[rows] >= 0]
        if not len(rows):
            return []
        odds = 1 / (self.teacher_ranks[rows] + _ZIPF_SHIFT)
        shape = min(_MAX_MIXTURES, len(rows)), _MIXTURE_WORDS
        drawn = random.choice(rows, shape, p=odds / odds.sum())
        return [_joined([self.spellings[row] for row in run]) for run in drawn]


def choose_words(
    corpus: Corpus,
    inherited: int,
    teacher_words: Sequence[str],
    passages: Sequence[str],
    params: DistillParams,
) -> Lexicon:
    """Choose the words. Half of `max_vocab` is reserved for the corpus; the teacher is next."""
    pipeline, own = corpus.pipeline, corpus.words[inherited:]
    spellings = _spellings(pipeline, by_usefulness(teacher_words, passages))
    ranks = {word: rank for rank, word in enumerate(spellings)}
    most = params.max_vocab or len(own) + len(ranks)
    offered = [] if inherited else [*ranks][: params.teacher_words]
    chosen = set([*dict.fromkeys([*own[: most // 2], *offered, *own])][:most])
    kept = [row for row, word in enumerate(corpus.words) if row < inherited or word in chosen]
    words = [
        *dict.fromkeys(
            [*(corpus.words[row] for row in kept), *filter(chosen.__contains__, offered)]
        )
    ]
    if pipeline.spec.stem:
        # The teacher should read a word, not its stem: the one that the corpus uses most.
        forms = Counter(word for text in tokens_of(_unstemmed(pipeline), passages) for word in text)
        spellings |= _spellings(pipeline, [form for form, _ in forms.most_common()])
    unseen = (0, len(words) - len(kept))
    return Lexicon(
        words,
        inherited,
        [_spelling(word, spellings) for word in words],
        np.pad(corpus.counts[kept], unseen),
        np.pad(corpus.document_frequencies[kept], unseen),
        np.array([ranks.get(word, -1) for word in words]),
    )


def tokens_of(pipeline: TextPipeline, texts: Sequence[str]) -> list[list[str]]:
    """Return each text's tokens. A text may contain `TOKEN_END`, but not `DOCUMENT_END`."""
    tokens: list[list[str]] = [[]]
    for token in as_tokens(pipeline.stream(DOCUMENT_END.join([*texts, ""]))):
        if token:
            tokens[-1].append(token)
        else:
            tokens.append([])
    return tokens[:-1]


def by_usefulness(words: Sequence[str], passages: Sequence[str]) -> list[str]:
    """Order a multilingual teacher's words so that each script has its share of the corpus."""
    scripts: Counter[str] = Counter()
    for character, count in Counter("".join(passages)).items():
        scripts[_script(character)] += count * character.isalnum()
    total = scripts.total() or 1
    taken: Counter[str] = Counter()
    priorities = []
    for word in words:
        script = _script(max(word))
        taken[script] += 1
        share = max(scripts[script] / total, _MIN_SHARES.get(script, _MIN_SHARE))
        priorities.append(taken[script] / share)
    return [words[place] for place in np.argsort(priorities, kind="stable")]


def _script(character: str) -> str:
    """Return a character's script. Accented Latin is apart from ASCII, as English lacks it."""
    return "ASCII" if character.isascii() else unicodedata.name(character, "").partition(" ")[0]


def _spellings(pipeline: TextPipeline, forms: Sequence[str]) -> dict[str, str]:
    """The words that the pipeline finds in `forms`, each with the first form that is that word."""
    spellings: dict[str, str] = {}
    for form, tokens in zip(forms, tokens_of(pipeline, forms), strict=True):
        for token in tokens:
            spellings.setdefault(token, form if len(tokens) == 1 else token)
    return spellings


def _unstemmed(pipeline: TextPipeline) -> TextPipeline:
    return TextPipeline(pipeline.spec.model_copy(update={"stem": None}), None, pipeline.stop_words)


def _spelling(word: str, spellings: dict[str, str]) -> str:
    parts = [spellings.get(part, part) for part in word.split(JOINER) if part]
    return (_joined(parts) or word)[:_LONGEST_SPELLING]


def _joined(words: Sequence[str]) -> str:
    text = " ".join(words)
    return text if text.isascii() else _GAP_IN_CHINESE.sub("", text)
