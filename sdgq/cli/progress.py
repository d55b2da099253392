"""A run's progress on stderr: a bar on a terminal, and a line now and then in a log."""

import contextlib
import time
from collections.abc import Callable, Iterator

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn

from sdgq.api.status import RunStatus
from sdgq.cli.reports import pace
from sdgq.errors import counted
from sdgq.output import safe

_LOG_EVERY_SECONDS = 15


@contextlib.contextmanager
def bar() -> Iterator[Callable[[RunStatus], None]]:
    console = Console(stderr=True, markup=False, highlight=False)
    columns = (BarColumn(), TextColumn("{task.description}", markup=False))
    progress = Progress(*columns, console=console, transient=True, redirect_stdout=False, refresh_per_second=2)
    task, logged_at = progress.add_task(""), time.monotonic()

    def show(status: RunStatus) -> None:
        nonlocal logged_at
        counts = status.progress
        text = f"{counts.finished} of {counted(counts.jobs, 'job')}, {counted(counts.rows, 'row')}{pace(status)}"
        text = safe(". ".join([text, *[*status.setbacks, *(reason for _, reason in status.stuck)][:1]]))
        if console.is_terminal:
            progress.update(task, description=text, total=counts.jobs, completed=counts.finished + counts.failed)
            progress.start()
        elif time.monotonic() - logged_at > _LOG_EVERY_SECONDS:
            logged_at = time.monotonic()
            console.print(text, soft_wrap=True)

    try:
        yield show
    finally:
        if console.is_terminal:
            progress.stop()
