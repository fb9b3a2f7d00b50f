"""gensim's word2vec, timed and scored on the English corpus."""

from functools import cache

from gensim.models import Word2Vec

from benchmarks.harness import Bench, timed
from benchmarks.quality import ENGLISH, Peer, score


@cache  # Topics of one run share a peer.
def train_gensim(
    bench: Bench, dim: int = 100, architecture: str = "skipgram", loss: str = "negative"
) -> Peer:
    corpus, tree = str(bench.corpus(ENGLISH)), loss == "hierarchical"
    settings = {"sg": int(architecture == "skipgram"), "hs": int(tree), "negative": 5 * (not tree)}
    seconds, model = timed(
        lambda: Word2Vec(corpus_file=corpus, vector_size=dim, workers=bench.threads, **settings)
    )
    return Peer("gensim", seconds, score(bench, model.wv.index_to_key, model.wv.vectors))
