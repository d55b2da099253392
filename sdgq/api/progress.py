"""Progress on stderr: a bar on a terminal, a line that is rewritten in a notebook, and one now and then in a log."""

import contextlib
import sys
import time
from collections.abc import Iterator
from typing import TYPE_CHECKING

from rich.console import Console
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table

from sdgq import waits
from sdgq.errors import counted
from sdgq.output import duration, safe

if TYPE_CHECKING:
    from sdgq.api.status import OnStatus, RunStatus

_BAR_WIDTH = 20


def tokens(prompt: int, generated: int) -> str:
    return f"{prompt:,} tokens in and {generated:,} out"


def pace(status: "RunStatus") -> str:
    progress = status.progress
    is_paid = any(model.is_endpoint for model in progress.models) and progress.usage.evaluated
    parts = (
        counted(status.rows, "row"),
        status.share_done and f"{min(status.share_done, 0.999):.1%} done",
        is_paid and tokens(progress.usage.prompt, progress.usage.generated),
        status.tokens_a_second and f"{status.tokens_a_second:.0f} tokens/s",
        status.seconds_left is not None and f"about {duration(status.seconds_left)} left",
    )
    return ", ".join(str(part) for part in parts if part)


@contextlib.contextmanager
def bar() -> Iterator["OnStatus"]:
    """Shows this process's waits, and each status that it is given."""
    console = Console(stderr=True, markup=False, highlight=False, emoji=False)
    display = _Notebook() if console.is_jupyter else _Terminal(console) if console.is_terminal else _Log()

    def show(status: "RunStatus") -> None:
        latest = status.latest_row and f"Latest: {status.latest_row}"
        display.show(safe(_headline(status)), status.share_done, safe(latest))

    try:
        with waits.shown_by(lambda text, share: display.show(safe(text), share) if text else display.clear()):
            yield show
    finally:
        display.clear()


def _headline(status: "RunStatus") -> str:
    counts, reasons = status.progress, [reason for _, reason in status.stuck]
    holdups = [*status.setbacks, *(waits.on_this_machine() if reasons else ()), *reasons]
    return ". ".join([f"{counts.finished} of {counted(counts.jobs, 'job')}, {pace(status)}", *holdups[:1]])


class _Terminal:
    def __init__(self, console: Console) -> None:
        self._live = Live(console=console, transient=True, redirect_stdout=False, refresh_per_second=2)

    def show(self, text: str, share: float | None = None, latest: str = "") -> None:
        lines = Table.grid(padding=(0, 1))
        lines.add_row(ProgressBar(None if share is None else 1, share or 0, _BAR_WIDTH), f"{text}\n{latest}".strip())
        self._live.update(lines)
        self._live.start()

    def clear(self) -> None:
        self._live.stop()


class _Notebook:
    """A carriage return works in every kind of notebook, and needs no widgets."""

    def __init__(self) -> None:
        self._line = ""

    def show(self, text: str, share: float | None = None, latest: str = "") -> None:
        if (line := f"{text}  {latest}".strip()) != self._line:
            print(f"\r{line.ljust(len(self._line))}", end="" if line else "\r", file=sys.stderr, flush=True)
            self._line = line

    def clear(self) -> None:
        self.show("")


class _Log:
    def __init__(self) -> None:
        self._logged_at, self._latest = time.monotonic(), ""

    def show(self, text: str, share: float | None = None, latest: str = "") -> None:
        if time.monotonic() - self._logged_at > waits.LOG_EVERY_SECONDS:
            print(text + (f"\n  {latest}" if latest not in ("", self._latest) else ""), file=sys.stderr, flush=True)
            self._logged_at, self._latest = time.monotonic(), latest

    def clear(self) -> None:
        """A log keeps its lines."""
