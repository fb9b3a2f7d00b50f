"""The labels of texts, and a classifier's own labels."""

from typing import Annotated, Any

from fastapi import Response
from pydantic import BaseModel, Field

from app.queries.encoding import NPY_REPLY
from app.queries.schemas import Reply, query_router
from app.queries.served import Served, objects, served_like
from wordkiln.classifiers.results import NothingKnown
from wordkiln.classifiers.wording import WORDS_SHOWN
from wordkiln.models.classifier import Classifier
from wordkiln.queries.classify import ClassifyRequest, LabelsRequest
from wordkiln.text.streams import as_block

router = query_router("classifiers")

ServedClassifier = Annotated[Served, served_like("intents")]

# Scoring this much text takes less time than handing it to a thread.
_LIGHT_CHARS, _LIGHT_LABELS = 1000, 1000


class WeightedWord(BaseModel):
    word: str
    weight: float = Field(description="What the word added to the label's score.")


class PredictedLabel(BaseModel):
    label: str
    probability: float
    words: list[WeightedWord] = Field([], description="With `explain`: those that counted most.")


class ClassifyReply(Reply):
    results: list[list[PredictedLabel]]
    known: list[bool]
    """False for a text in which the model knows nothing. Its result is empty."""


class LabelFigures(BaseModel):
    label: str
    count: int = Field(description="How many training rows have it.")
    precision: float | None
    recall: float | None
    f1: float | None


class LabelsReply(Reply):
    data: list[LabelFigures]


@router.post("/classify", response_model=ClassifyReply, responses=NPY_REPLY)
async def classify(served: ServedClassifier, asked: ClassifyRequest) -> Response:
    """Each text's likeliest labels. As npy, its probability of each of `/labels`."""
    content, texts = served.model.content, asked.texts
    if not isinstance(content, Classifier):
        raise content.unsuited(asked.name)
    labels = len(content.labels)

    def reply() -> Response:
        answers = served.answer(asked)
        results = [list(map(_as_object, found)) for found in answers]
        known = [not isinstance(found, NothingKnown) for found in answers]
        return served.reply(results=results, known=known)

    if served.wants_npy:
        served.check_reply_size(len(texts) * labels, "texts")
        return await served.run(lambda: served.reply_npy(content.matrix(asked)))
    values = min(asked.k, labels) * (1 + WORDS_SHOWN * asked.explain)
    served.check_reply_size(len(texts) * values, "k")
    small = len(texts) * labels <= _LIGHT_LABELS and len(as_block(texts)) <= _LIGHT_CHARS
    return await served.run(reply, light=small and not asked.explain)


@router.get("/labels", response_model=LabelsReply)
async def labels(served: ServedClassifier) -> Response:
    """Each label, from the commonest, with its figures on the rows that were held out."""
    return await served.run(lambda: served.reply(data=objects(served.answer(LabelsRequest()))))


def _as_object(prediction: Any) -> dict[str, Any]:
    fields: dict[str, Any] = prediction._asdict()
    return fields | {"words": objects(fields["words"])} if "words" in fields else fields
