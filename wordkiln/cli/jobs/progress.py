"""Following a job on a server, from its upload to its end."""

from collections.abc import Callable

import typer
from rich.filesize import decimal

from wordkiln.cli.output import note, plain
from wordkiln.client import Client, Job
from wordkiln.runtime import progress

INTERRUPTED = 130


class Bars(progress.Bars):
    def __init__(self) -> None:
        super().__init__(shown=True)

    def show_upload(self, sent: int, total: int) -> None:
        self.show("uploading", sent / total, f"{decimal(sent)} of {decimal(total)}")

    def show_job(self, job: Job) -> None:
        now = job.progress
        if job.state == "queued":
            self.show("queued", None, "waiting for a trainer")
        elif job.state == "running" and now.stage:
            speed = progress.describe_speed(now.words_per_second, now.loss, now.seconds_left)
            self.show(plain(now.stage), now.fraction, speed)


def follow(client: Client, queue: Callable[[Bars], Job], *, detach: bool = False) -> Job:
    """Queue a job and show it until it succeeds. Ctrl-C stops the watching, not the job."""
    job = None
    try:
        with Bars() as bars:
            job = queue(bars)
            return job if detach else client.wait(job.id, bars.show_job)
    except KeyboardInterrupt:
        if job is None:
            note("Stopped before the server confirmed a job. `wordkiln jobs` lists those it has.")
        else:
            note(
                f"Job {job.id} goes on running on the server. Watch it with `wordkiln jobs "
                f"{job.id} --follow`, or stop it with `wordkiln cancel {job.id}`."
            )
        raise typer.Exit(INTERRUPTED) from None
