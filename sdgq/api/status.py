"""How runs stand, and waiting for one to end."""

import functools
import logging
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from redis import RedisError

from sdgq.api.session import Session
from sdgq.broker import rq
from sdgq.broker.connection import explain, is_passing
from sdgq.broker.queues import requirements_of
from sdgq.broker.reading import QueueState, Reader
from sdgq.errors import SdgqError, counted
from sdgq.planning.outdated import why_outdated
from sdgq.planning.remaining import what_is_left
from sdgq.records import RunSpec
from sdgq.routing import Requirements, StageWork, WorkerStatus, time_left, unmet
from sdgq.run_state import Progress
from sdgq.sensitive.masking import Masking

log = logging.getLogger(__name__)

_POLL_SECONDS = 0.2
_LINE_WIDTH = 160


@dataclass(frozen=True)
class RunStatus:
    progress: Progress
    seconds_left: float | None
    tokens_a_second: float
    stuck: Sequence[tuple[QueueState, str]]
    """The queues that no live worker can serve, each with the reason."""
    failures: Sequence[str]
    setbacks: Sequence[str] = ()
    """What its workers are waiting out."""
    lost_most: bool = False
    outdated: str = ""
    """Why it can never finish."""
    share_done: float | None = None
    """Of a run that is under way."""
    rows_underway: int = 0
    latest_row: str = ""

    @property
    def rows(self) -> int:
        """With those that have passed in jobs that are still running."""
        return self.progress.rows + self.rows_underway

    @property
    def state(self) -> str:
        progress = self.progress
        if progress.abandoned:
            return "interrupted"
        if self.outdated:
            return "outdated"
        if not progress.over:
            return "running" if progress.running else "waiting" if progress.submitted else "submitting"
        if progress.is_out_of_budget and progress.rows:
            return "done, with failed jobs" if progress.failed else "out of budget"
        if progress.stopped or progress.cancelled:
            return "stopped" if progress.stopped else "cancelled"
        if progress.rows and self.lost_most:
            return "done, with most rows lost"
        return "failed" if not progress.rows else "done, with failed jobs" if progress.failed else "done"


OnStatus = Callable[[RunStatus], None]


def ignore(status: RunStatus) -> None:
    """For a caller that shows no progress."""


def status_of(reader: Reader, workers: Sequence[WorkerStatus], spec: RunSpec | None = None) -> RunStatus:
    progress = reader.progress()
    failures = reader.failures() if progress.failed else []
    if progress.over:
        lost_most = "unanswered" in progress.codes and progress.lost_most(spec or reader.spec())
        return RunStatus(progress, None, 0.0, (), failures, lost_most=lost_most)
    spec, lanes = spec or reader.spec(), reader.waiting()
    workers = [worker for worker in workers if worker.only_run in (None, reader.run)]
    if all(reader.run in worker.leaves_alone for worker in workers) and (why := why_outdated(reader.run, spec)):
        return RunStatus(progress, None, 0.0, (), failures, outdated=why)
    needs = [requirements_of(reader.run, spec, waiting.key, waiting.pinned) for waiting in lanes]
    names = {known: model.name for model in progress.models for known in (model.fingerprint, model.server)}
    stuck = []
    for waiting, need in zip(lanes, needs, strict=True):
        if waiting.queued and all(unmet(worker, need) for worker in workers):
            # One that has the model, and lacks only a setting, is the nearest to the need.
            nearest = min(workers, key=lambda worker: bool(unmet(worker, Requirements(model=need.model))), default=None)
            wanted = f" with {unmet(nearest, need)}" if nearest else " to start"
            wanted = wanted.replace(need.model, names[need.model]) if need.model in names else wanted
            stuck.append((waiting, f"{counted(waiting.queued, 'job')} waiting for a worker{wanted}."))
    by_model = {
        waiting.key.model: need.model_copy(update={"context": 0}) for waiting, need in zip(lanes, needs, strict=True)
    }
    effort, latest = reader.effort()
    share, work = what_is_left(effort, progress, spec)
    jobs = max(1, progress.queued + progress.running)
    stages = [StageWork(need, work.times(1 / jobs / len(by_model))) for need in by_model.values() if work]
    left = time_left(stages, jobs, workers) if stages and not stuck else None
    able = [worker for worker in workers if any(not unmet(worker, need) for need in needs)]
    setbacks = [worker.setback for worker in able if worker.setback]
    rate, underway = sum(worker.current_rate for worker in able), max(0, effort.rows - progress.rows)
    return RunStatus(
        progress,
        left,
        rate,
        stuck,
        failures,
        setbacks,
        share_done=share,
        rows_underway=underway,
        latest_row=_line(latest),
    )


@functools.lru_cache(maxsize=1)
def _line(row: str) -> str:
    """A row may hold a credential, with --keep-secrets or from a picture. A log must not."""
    line = row and " ".join(Masking().apply(row)[0].split())
    return line if len(line) <= _LINE_WIDTH else f"{line[:_LINE_WIDTH]}..."


def interrupted(run: str) -> str:
    return f"The submit of run {run} was interrupted. Repeat the command that submitted it: it adds what is missing."


def overview(session: Session, run: str | None = None) -> tuple[list[RunStatus], list[WorkerStatus]]:
    workers = rq.workers(session.redis)
    runs = [session.runs.find(run)] if run is not None else session.runs.all()
    return [status_of(Reader(session.redis, each), workers) for each in runs], workers


def follow(session: Session, run: str, on_status: OnStatus) -> Iterator[RunStatus]:
    """The run's status again and again, until it is over. It rides out a Redis that is away."""
    reader, complained = Reader(session.redis, run), False
    spec = reader.spec()
    while True:
        try:
            status = status_of(reader, rq.workers(session.redis), spec)
        except RedisError as error:
            if not is_passing(error):
                raise
            if not complained:
                log.warning("%s Waiting for it.", explain(error))
            complained = True
            if session.local:
                session.local.open(temporary=True).close()
        else:
            complained = False
            if status.progress.abandoned:
                raise SdgqError(interrupted(run))
            if status.outdated:
                raise SdgqError(status.outdated)
            on_status(status)
            yield status
            if status.progress.over:
                return
        time.sleep(_POLL_SECONDS)


def wait(session: Session, run: str, on_status: OnStatus) -> RunStatus:
    return deque(follow(session, run, on_status), maxlen=1)[0]
