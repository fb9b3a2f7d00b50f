"""Which versions a job may fine-tune, and what it inherits from them."""

from typing import Any

from wordkiln.artifacts.manifest import Manifest
from wordkiln.errors import InvalidInput
from wordkiln.specs.job import JOB_SPEC, JobSpec, as_given


def inherit(job: JobSpec, base: Manifest) -> JobSpec:
    """Return the job with the settings that its base fixes, or refuse the pair."""
    _check_pair(job, base)
    given = as_given(job)
    params: dict[str, Any] = {"dim": base.dim}
    if job.algorithm == "fasttext":
        params |= base.subwords or {}
    if job.algorithm == "nnlm":
        params |= {name: base.spec["params"][name] for name in ("window", "hidden")}
    for part, fixed in (("params", params), ("text", base.spec["text"])):
        chosen = job.model_dump(mode="json")[part]
        for name in given.get(part, {}).keys() & fixed.keys():
            if chosen[name] != fixed[name]:
                raise InvalidInput(
                    f"{part}.{name} comes from the base, {job.base}, which has {fixed[name]!r}; "
                    "leave it out.",
                    param=f"{part}.{name}",
                )
        given[part] = given.get(part, {}) | fixed
    return JOB_SPEC.validate_python(given)


def _check_pair(job: JobSpec, base: Manifest) -> None:
    if base.algorithm == "tfidf":
        problem = "is a tfidf model, which has no word vectors; choose a dense base"
    elif job.algorithm == "fasttext" and not base.subwords:
        problem = "has no subwords, which fasttext needs; fine-tune it with word2vec or glove"
    elif job.algorithm == "nnlm" and base.algorithm != "nnlm":
        problem = "is not an nnlm model; fine-tune it with word2vec or glove"
    else:
        return
    raise InvalidInput(f"The base, {job.base}, {problem}.", param="base")
