"""Showing a job as it goes: a bar for the upload and for each stage, or plain lines in a log."""

from collections.abc import Callable
from types import TracebackType
from typing import Self

import typer
from rich.console import Console
from rich.filesize import decimal
from rich.progress import BarColumn, Progress, TaskID, TaskProgressColumn, TextColumn

from wordkiln.cli.output import note, plain
from wordkiln.client import Client, Job

INTERRUPTED = 130

_LINES_PER_STAGE = 10


class Bars:
    """Drawn on stderr. Where that is no terminal, each stage prints a line at every tenth."""

    def __init__(self) -> None:
        console = Console(stderr=True)
        self._progress = Progress(
            TextColumn("{task.description:<14}", markup=False),
            BarColumn(bar_width=28),
            TaskProgressColumn(),
            TextColumn("{task.fields[detail]}", style="dim", markup=False),
            console=console,
        )
        self._is_live = console.is_interactive
        self._stage: tuple[str, TaskID] | None = None
        self._printed: tuple[str, int] | None = None

    def __enter__(self) -> Self:
        if self._is_live:
            self._progress.start()
        return self

    def __exit__(
        self, kind: type[BaseException] | None, _: BaseException | None, __: TracebackType | None
    ) -> None:
        if kind is None:
            self._finish_stage()
        if self._is_live:
            self._progress.stop()

    def show_upload(self, sent: int, total: int) -> None:
        self._show("uploading", sent / total, f"{decimal(sent)} of {decimal(total)}")

    def show_job(self, job: Job) -> None:
        if job.state == "queued":
            self._show("queued", None, "waiting for a trainer")
        elif job.state == "running" and job.progress.stage:
            self._show(plain(job.progress.stage), job.progress.fraction, describe_pace(job))

    def _show(self, stage: str, fraction: float | None, detail: str) -> None:
        if self._stage is None or self._stage[0] != stage:
            self._finish_stage()
            self._stage = stage, self._progress.add_task(stage, total=None, detail="")
        total = None if fraction is None else 1
        self._progress.update(self._stage[1], total=total, completed=fraction, detail=detail)
        step = stage, int((fraction or 0) * _LINES_PER_STAGE)
        if not self._is_live and step != self._printed:
            self._printed = step
            note(
                f"{stage:<14} {'' if fraction is None else f'{fraction:.0%}':>4}  {detail}".strip()
            )

    def _finish_stage(self) -> None:
        if self._stage:
            self._progress.update(self._stage[1], total=1, completed=1, detail="")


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


def describe_pace(job: Job) -> str:
    progress, parts = job.progress, []
    if progress.words_per_second:
        parts.append(f"{progress.words_per_second:,.0f} words/s")
    if progress.loss is not None:
        parts.append(f"loss {progress.loss:.3f}")
    if progress.seconds_left is not None:
        minutes, seconds = divmod(round(progress.seconds_left), 60)
        parts.append(f"{minutes}:{seconds:02} left")
    return ", ".join(parts)
