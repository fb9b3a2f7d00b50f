"""The commands that look at jobs, and the report that ends every job's command."""

from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

from wordkiln.cli.classify.output import print_summary
from wordkiln.cli.output import JsonFlag, note, print_json, print_table, say
from wordkiln.cli.server import Url, connect
from wordkiln.errors import InvalidInput

if TYPE_CHECKING:
    from wordkiln.client import Job

_METRIC_HEADINGS = {
    "accuracy": "Accuracy",
    "f1": "F1",
    "spearman": "Spearman",
    "coverage": "Coverage",
    "ndcg": "nDCG@10",
    "recall": "Recall@100",
    "mrr": "MRR",
}


def jobs(
    job_id: Annotated[str | None, Argument(metavar="JOB", help="Show only this job.")] = None,
    follow: Annotated[bool, Option("--follow", "-f", help="Watch JOB until it ends.")] = False,
    delete: Annotated[bool, Option("--delete", help="Delete JOB, once it has ended.")] = False,
    model: Annotated[str | None, Option(help="List only this model's jobs.")] = None,
    state: Annotated[
        Literal["queued", "running", "succeeded", "failed", "cancelled"] | None,
        Option(metavar="NAME", help="Only queued, running, succeeded, failed or cancelled jobs."),
    ] = None,
    limit: Annotated[int, Option(help="The most jobs to list.")] = 20,
    as_json: JsonFlag = False,
    url: Url = None,
) -> None:
    """List the newest jobs, or show or delete one.

    Example: wordkiln jobs --state failed
    """
    from wordkiln.cli.jobs import progress

    if (follow or delete) and job_id is None:
        option = "--follow" if follow else "--delete"
        raise InvalidInput(f"{option} needs a job's id; `wordkiln jobs` lists them.")
    with connect(url) as client:
        if job_id is not None:
            job = client.job(job_id)
            report_job(progress.follow(client, lambda _: job) if follow else job, as_json)
            if delete:
                client.delete_job(job_id)
                note(f"Deleted job {job_id}.")
            return
        found = client.jobs(model=model, state=state, limit=limit)
    if as_json:
        print_json({"data": [job.model_dump(mode="json") for job in found]})
    elif found:
        print_table(["Job", "Model", "Algorithm", "Queued", "State", "Detail"], map(_row, found))
    else:
        say("There are no such jobs. `wordkiln train MODEL FILE` queues one.")


def cancel(
    job_id: Annotated[str, Argument(metavar="JOB", help="An id that `wordkiln jobs` lists.")],
    as_json: JsonFlag = False,
    url: Url = None,
) -> None:
    """Stop a job that is queued or running. Nothing of it is published.

    Example: wordkiln cancel 5f2c9a7e41d0
    """
    with connect(url) as client:
        job = client.cancel(job_id)
    if as_json or job.done:
        report_job(job, as_json)
    else:
        say(f"Job {job.id} will stop in a moment.")


def report_job(job: "Job", as_json: bool) -> None:
    if as_json:
        print_json(job.model_dump(mode="json"))
        return
    for warning in job.warnings:
        note(f"Warning: {warning}")
    if job.state != "succeeded":
        detail = _detail(job)
        say(f"Job {job.id} for {job.model}: {job.state}{detail and f', {detail}'}")
        return
    metrics = job.metrics or {}
    say(f"Job {job.id} {'scored' if job.kind == 'evaluate' else 'published'} {job.ref}.")
    if fields := metrics.get("fields"):
        say(f"It searches the fields: {', '.join(fields)}.")
    if topics := metrics.get("topics"):
        unfit = metrics["unfit"]
        say(f"It has {topics:,} topics, and {unfit:,} texts fit none.")
        say(f"`wordkiln labels {job.model}` lists them.")
    elif report := metrics.get("validation"):
        print_summary(report)
    if scores := metrics.get("evaluation"):
        _print_scores(scores)
    if job.held_back and job.held_back not in job.warnings:
        note(f"Warning: {job.held_back}")


def _print_scores(scores: dict[str, Any]) -> None:
    """Print a column for each metric that occurs, and a row for each file and search mode."""
    rows = {
        f"{file}, {mode}" if mode else file: metrics
        for file, score in scores.items()
        for mode, metrics in score.get("modes", {"": score}).items()
    }
    names = [name for name in _METRIC_HEADINGS if any(name in metrics for metrics in rows.values())]
    print_table(
        ["File", *map(_METRIC_HEADINGS.__getitem__, names)],
        ([file, *map(metrics.get, names)] for file, metrics in rows.items()),
    )


def _row(job: "Job") -> list[Any]:
    queued = f"{job.created.astimezone():%Y-%m-%d %H:%M}"
    return [job.id, job.model, job.algorithm or job.kind, queued, job.state, _detail(job)]


def _detail(job: "Job") -> str:
    if job.state == "running" and job.progress.stage:
        return f"{job.progress.stage} {job.progress.fraction or 0:.0%}"
    if job.state == "succeeded":
        return f"{job.ref}, held back" if job.held_back else job.ref
    return job.error or ""
