"""Which versions a job may be aligned to."""

from wordkiln.artifacts.manifest import Manifest
from wordkiln.errors import InvalidInput


def check_alignment(dim: int | None, target: Manifest, name: str) -> None:
    """Refuse a target that vectors of this width cannot be rotated onto. None is any width."""
    if target.algorithm == "tfidf":
        problem = "is a tfidf model, which has no word vectors; choose a dense version"
    elif dim not in (None, target.dim):
        problem = f"has {target.dim} dimensions and the new vectors have {dim}; make them equal"
    else:
        return
    raise InvalidInput(f"The version to align to, {name}, {problem}.", param="align_to")
