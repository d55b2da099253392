"""What a worker's log says that it is doing. Each thing is said when it changes."""

import logging
import time

from sdgq.errors import counted
from sdgq.routing import WorkerStatus

log = logging.getLogger(__name__)

_TALLY_SECONDS = 60.0


class ActivityLog:
    def __init__(self, quiet: bool) -> None:
        """A worker of `sdgq run` is quiet, since the command shows the run's progress."""
        self._level = logging.DEBUG if quiet else logging.INFO
        self._runs: set[str] = set()
        self._why_idle = ""
        self._tallied_at = time.monotonic()

    def working(self, run: str, name: str) -> None:
        if run not in self._runs:
            log.log(self._level, "Working on run %s%s.", run, f" ({name})" if name else "")
        self._runs.add(run)
        self._why_idle = ""

    def idle(self, why: str) -> None:
        if why and why != self._why_idle:
            log.log(self._level, "Idle: %s.", why)
            self._runs, self._why_idle = set(), why

    def tick(self, status: WorkerStatus, finished: int, failed: int) -> None:
        if status.in_flight and time.monotonic() - self._tallied_at > _TALLY_SECONDS:
            self._tallied_at = time.monotonic()
            done = f"{counted(finished, 'job')} finished" + (f", {failed} failed" if failed else "")
            log.log(self._level, "%s; %d running, at %.0f tokens/s.", done, status.jobs, status.current_rate)
