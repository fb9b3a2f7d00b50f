"""gensim's word2vec, timed and scored on the English corpus."""

from typing import NamedTuple

from gensim.models import Word2Vec

from benchmarks.harness import Bench, Figure, Trial, timed
from benchmarks.quality import ENGLISH, score, side_by_side


class Peer(NamedTuple):
    seconds: float
    scores: dict[str, float]

    def against(self, ours: Trial) -> Figure:
        note = side_by_side(ours.scores, self.scores)
        return Figure(ours.work, "gensim", ours.seconds, self.seconds, note=note)


def train_gensim(
    bench: Bench, dim: int = 100, architecture: str = "skipgram", loss: str = "negative"
) -> Peer:
    corpus, tree = str(bench.corpus(ENGLISH)), loss == "hierarchical"
    settings = {"sg": int(architecture == "skipgram"), "hs": int(tree), "negative": 5 * (not tree)}
    seconds, model = timed(
        lambda: Word2Vec(corpus_file=corpus, vector_size=dim, workers=bench.threads, **settings)
    )
    return Peer(seconds, score(bench, model.wv.index_to_key, model.wv.vectors))
