"""A job's progress bar: live in a terminal and in Jupyter, and plain lines in a log."""

import sys
import threading
import time
from types import TracebackType
from typing import Any, Self

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

_LINES_PER_STAGE = 10
_NOTEBOOK_SECONDS = 0.2


class Bars:
    """A progress bar on stderr that shows the current stage. Any thread may call `show`.

    By default the bar appears only in a terminal or a notebook. Elsewhere, if `shown` is true, each
    stage prints a line at every 10%.
    """

    def __init__(self, *, shown: bool | None = None) -> None:
        console = Console(stderr=True)
        self._progress = Progress(
            TextColumn("{task.description:<14}", markup=False),
            BarColumn(bar_width=28),
            TaskProgressColumn(),
            TextColumn("{task.fields[detail]}", style="dim", markup=False),
            console=console,
            redirect_stdout=False,
            redirect_stderr=False,
        )
        self._in_notebook = shown is not False and console.is_jupyter
        self._is_live = shown is not False and console.is_interactive and not self._in_notebook
        self._prints = bool(shown) and not (self._is_live or self._in_notebook)
        self._progress.add_task("starting", total=None, detail="")
        self._last: tuple[str, int] | None = None
        self._lock = threading.Lock()
        self._output: Any = None

    def __enter__(self) -> Self:
        if self._is_live:
            self._progress.start()
        if self._in_notebook:  # Rich's own live display would need ipywidgets.
            self._output = sys.modules["IPython.display"].display(self._progress, display_id=True)
        return self

    def __exit__(
        self, kind: type[BaseException] | None, _: BaseException | None, __: TracebackType | None
    ) -> None:
        self._prints = False
        if kind is None:
            self.show("done", 1)
        if self._is_live:
            self._progress.stop()

    def show(self, stage: str, fraction: float | None, detail: str = "") -> None:
        with self._lock:
            [task] = self._progress.tasks
            is_new_stage = stage != task.description  # Even a brief stage is drawn once.
            task.total = None if fraction is None else 1
            self._progress.update(
                task.id, description=stage, completed=fraction or 0, detail=detail
            )
            if is_new_stage and self._is_live:
                self._progress.refresh()
            if self._prints and self._is_new(stage, (fraction or 0) * _LINES_PER_STAGE):
                share = "" if fraction is None else f"{fraction:.0%}"
                print(f"{stage:<14} {share:>4}  {detail}".strip(), file=sys.stderr, flush=True)
            if self._output and self._is_new(stage, time.monotonic() / _NOTEBOOK_SECONDS):
                self._output.update(self._progress)

    def _is_new(self, stage: str, step: float) -> bool:
        before, self._last = self._last, (stage, int(step))
        return before != self._last


def describe_speed(
    words_per_second: float | None, loss: float | None, seconds_left: float | None = None
) -> str:
    parts = []
    if words_per_second:
        parts.append(f"{words_per_second:,.0f} words/s")
    if loss is not None:
        parts.append(f"loss {loss:.3f}")
    if seconds_left is not None:
        minutes, seconds = divmod(round(seconds_left), 60)
        parts.append(f"{minutes}:{seconds:02} left")
    return ", ".join(parts)
