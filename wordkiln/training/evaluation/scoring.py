"""Scoring a version on the uploaded files that an evaluation names."""

from collections.abc import Iterator
from typing import Any

from wordkiln.artifacts.folder import digest
from wordkiln.errors import InvalidInput, TooLarge
from wordkiln.specs.quality import EvaluationSpec
from wordkiln.training.context import JobContext, Source
from wordkiln.training.evaluation.analogies import score_analogies
from wordkiln.training.evaluation.lexicon import Lexicon
from wordkiln.training.evaluation.pairs import score_pairs
from wordkiln.training.evaluation.questions import Analogies, RatedPairs, read_analogies, read_pairs
from wordkiln.training.readers.unpack import members
from wordkiln.vectors.embeddings import Embeddings

MAX_FILE_BYTES = 32 * 2**20


def evaluate(embeddings: Embeddings, spec: EvaluationSpec, context: JobContext) -> dict[str, Any]:
    """The metrics of a version: under `evaluation`, a score for each file."""
    lexicon = Lexicon.of(embeddings, spec)
    scores = {}
    for name, test in _read_files(spec, context):
        if isinstance(test, Analogies):
            score = {"kind": "analogies"} | score_analogies(lexicon, test, context.monitor)
        else:
            score = {"kind": "pairs"} | score_pairs(lexicon, test)
        if test.skipped:
            context.monitor.warn(
                f"{name}: skipped {len(test.skipped):,} line(s) that do not hold "
                f"{score['kind']}; the first is line {test.skipped[0]}."
            )
        if not score["covered"]:
            context.monitor.warn(f"{name} gave no score: every row has a word that is unknown.")
        source = context.sources[name]
        scores[name] = score | {
            "sha256": source.sha256 or digest(source.path).sha256,
            "top_words": spec.top_words,
            "ignore_case": spec.ignore_case,
        }
    return {"evaluation": scores}


def check_files(spec: EvaluationSpec, context: JobContext) -> None:
    """Raise whatever reading the files would raise, before any time is spent on training."""
    for _ in _read_files(spec, context):
        pass


def _read_files(
    spec: EvaluationSpec, context: JobContext
) -> Iterator[tuple[str, Analogies | RatedPairs]]:
    for kind, read in (("analogies", read_analogies), ("pairs", read_pairs)):
        for name in getattr(spec, kind):
            text = _read_text(context.sources[name], spec.encoding, context.max_unpacked_bytes)
            try:
                yield name, read(text)
            except InvalidInput as error:
                message = f"{name} cannot be read as {kind}: {error.message}"
                raise InvalidInput(message, param=f"evaluation.{kind}") from error


def _read_text(source: Source, encoding: str, max_unpacked_bytes: int) -> str:
    content = None
    for member in members(source, None, max_unpacked_bytes):
        if content is not None:
            raise InvalidInput(
                f"{source.name} holds several files. Upload each evaluation file alone, and save "
                "a spreadsheet as CSV.",
                param="evaluation",
            )
        content = member.stream.read(MAX_FILE_BYTES + 1)
        if len(content) > MAX_FILE_BYTES:
            raise TooLarge(
                f"{source.name} is over {MAX_FILE_BYTES >> 20} MB, the limit for an evaluation "
                "file. Split it.",
                param="evaluation",
            )
    try:
        return (content or b"").decode(encoding)
    except UnicodeError as error:
        raise InvalidInput(
            f"{source.name} is not {encoding} text ({error}). Set evaluation.encoding.",
            param="evaluation.encoding",
        ) from error
