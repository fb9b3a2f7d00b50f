"""The result of a dense algorithm, before it is aligned, scored and indexed."""

from dataclasses import dataclass, field
from typing import Any

from wordkiln.arrays import Arrays, Floats
from wordkiln.text.pipeline import TextPipeline
from wordkiln.vectors.subwords import Subwords
from wordkiln.vectors.vocabulary import Vocabulary


@dataclass(frozen=True)
class Trained:
    vocabulary: Vocabulary
    vectors: Floats
    """One row for each word, as it is served."""
    pipeline: TextPipeline
    subwords: Subwords | None = None
    rotated: Arrays = field(default_factory=dict)
    """More arrays to store whose last axis lies in the vectors' space, so aligning turns them."""
    unrotated: Arrays = field(default_factory=dict)
    """More arrays to store that aligning leaves alone."""
    metrics: dict[str, Any] = field(default_factory=dict)
