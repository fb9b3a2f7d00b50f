"""The cost estimates of the queries that several kinds answer."""

from wordkiln.core.queries.cost import WRITE, Cost
from wordkiln.text.costs import time_for
from wordkiln.vectors.encoder import Encoder
from wordkiln.vectors.queries.similarity import RankRequest
from wordkiln.vectors.queries.texts import EmbedRequest


def embed_cost(encoder: Encoder, request: EmbedRequest) -> Cost:
    cost, dim = encoder.cost, encoder.dim
    light = cost.light and all(type(text) is str and text.isascii() for text in request.texts)
    return cost._replace(item=cost.item + 2 + dim * WRITE, values=dim, light=light)


def rank_cost(texts: Cost, request: RankRequest) -> Cost:
    """Estimate ranking, given the cost of turning texts into vectors."""
    query = request.query
    return texts._replace(
        item=texts.item + 5,
        setup=time_for(texts, query),
        other_values=int(len(query) * texts.held),
        lone=query,
        light=False,
    )
