"""The labels of texts, and a classifier's own labels."""

from typing import Annotated, Any

from fastapi import Response
from pydantic import BaseModel, Field

from app.queries.encoding import NPY_REPLY
from app.queries.schemas import Reply, query_router
from app.queries.served import Served, objects, served_like
from wordkiln.classify.queries import ClassifyRequest, LabelsRequest
from wordkiln.classify.results import NothingKnown

router = query_router("classifiers")

ServedClassifier = Annotated[Served, served_like("intents")]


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
    if served.wants_npy:
        return await served.run_matrix(asked)
    known: list[bool] = []

    def rows(part: ClassifyRequest) -> list[Any]:
        answers = served.answer(part)
        known.extend(not isinstance(found, NothingKnown) for found in answers)
        return [list(map(_as_object, found)) for found in answers]

    return await served.run(
        asked, lambda parts: served.long_reply(results=map(rows, parts), known=known)
    )


@router.get("/labels", response_model=LabelsReply)
async def labels(served: ServedClassifier) -> Response:
    """Each label, from the commonest, with its figures on the rows that were held out."""
    asked = LabelsRequest()
    return await served.run(asked, lambda _: served.reply(data=objects(served.answer(asked))))


def _as_object(prediction: Any) -> dict[str, Any]:
    fields: dict[str, Any] = prediction._asdict()
    return fields | {"words": objects(fields["words"])} if "words" in fields else fields
