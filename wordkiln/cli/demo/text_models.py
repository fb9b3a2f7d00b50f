"""The demo's models of whole texts: for comparing them, searching them and classifying them."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from wordkiln.cli.demo.sample_text import Paragraph
from wordkiln.cli.output import print_table

if TYPE_CHECKING:
    from wordkiln.client import RemoteModel

Train = Callable[..., "RemoteModel"]
"""A function that takes a model's name and the keywords of `Client.train`."""

_PAIRS = (
    ("wait until the thread has finished", "block until another thread releases the lock"),
    ("wait until the thread has finished", "round a decimal number to two digits"),
)
_QUERY = "remove a temporary directory"
_PACKAGES = {"asyncio", "email", "logging", "multiprocessing", "unittest", "urllib", "xml"}
_UNLABELLED = (
    "add an attachment to the message",
    "cancel the task when the future is done",
    "skip this test if the assertion fails",
)
_SHOWN_CHARS = 70


def show_comparing(paragraphs: list[Paragraph], train: Train) -> None:
    texts = [paragraph.text for paragraph in paragraphs]
    model = train("demo-texts", algorithm="contrastive", texts=texts)
    rows = ([a, b, model.similarity({"text": a}, {"text": b})] for a, b in _PAIRS)
    print_table(["Text", "Another", "Cosine"], rows)


def show_searching(paragraphs: list[Paragraph], train: Train) -> None:
    records = [paragraph._asdict() for paragraph in paragraphs]
    index = train(
        "demo-search", algorithm="index", texts=records, read={"keep_fields": ["package"]}
    )
    rows = (
        [(hit.text or "")[:_SHOWN_CHARS], hit.fields["package"], hit.score]
        for hit in index.search(_QUERY, k=3)
    )
    print_table([_QUERY, "Package", "Score"], rows)


def show_classifying(paragraphs: list[Paragraph], train: Train) -> None:
    texts, labels = zip(*(each for each in paragraphs if each.package in _PACKAGES), strict=True)
    model = train("demo-packages", algorithm="classifier", texts=texts, labels=labels)
    answers = zip(_UNLABELLED, model.classify(_UNLABELLED), strict=True)
    print_table(["Text", "Package", "Probability"], ([text, *best] for text, [best] in answers))
