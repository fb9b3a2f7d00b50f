"""A job as the server reports it, and a job's description as the client sends it."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from wordkiln.errors import InvalidInput, WordkilnError

State = Literal["queued", "running", "succeeded", "failed", "cancelled"]


class Report(BaseModel):
    """The base of the server's reports, which keeps any fields that a newer server adds."""

    model_config = ConfigDict(extra="allow", frozen=True)


class Progress(Report):
    stage: str | None = None
    fraction: float | None = None
    """How much of the stage is done, from 0 to 1."""
    words_per_second: float | None = None
    loss: float | None = None
    seconds_left: float | None = None


class Job(Report):
    id: str
    kind: str
    """`train` or `evaluate`."""
    state: State
    model: str
    algorithm: str | None
    version: int | None
    progress: Progress
    error: str | None
    warnings: list[str]
    held_back: str | None
    """Why the job's gate kept the alias where it was."""
    metrics: dict[str, Any] | None
    created: datetime

    @property
    def done(self) -> bool:
        return self.state not in ("queued", "running")

    @property
    def ref(self) -> str:
        """The version that the job made or scored, such as `wiki@3`."""
        if self.version is None:
            raise InvalidInput(f"Job {self.id} has no version: it is {self.state}.")
        return f"{self.model}@{self.version}"


class JobFailed(WordkilnError):
    """The job ended without a result. `job` is its last report."""

    code = "job_failed"

    def __init__(self, job: Job) -> None:
        cause = f": {job.error}" if job.state == "failed" else "; nothing was published."
        outcome = "failed" if job.state == "failed" else "was cancelled"
        super().__init__(f"Job {job.id} {outcome}{cause}")
        self.job = job


class JobCancelled(JobFailed):
    code = "job_cancelled"


def with_explicit_bounds(spec: Mapping[str, Any]) -> dict[str, Any]:
    """Say whether `min_df` and `max_df` are counts or ratios, as JSON may not tell 1 from 1.0."""
    params = spec.get("params")
    if not isinstance(params, Mapping):
        return dict(spec)
    bounds = {
        name: {"count" if isinstance(bound, int) else "ratio": bound}
        for name in ("min_df", "max_df")
        if isinstance(bound := params.get(name), int | float)
    }
    return {**spec, "params": {**params, **bounds}}
