"""Which waiting job, if any, a worker should take next."""

import time
from collections.abc import Callable
from typing import NamedTuple

from sdgq.broker import fleet
from sdgq.broker.budget import may_start_job
from sdgq.broker.connection import RetryingRedis
from sdgq.broker.jobs import Jobs
from sdgq.broker.queues import requirements_of
from sdgq.broker.reading import QueueState, Reader
from sdgq.routing import Peers, Requirements, WorkerStatus, should_take, unmet
from sdgq.worker.catalog import Catalog, Run

_FLEET_SECONDS = 0.5
"""A status changes only with a heartbeat."""


class _Option(NamedTuple):
    state: QueueState
    run: Run
    need: Requirements


class JobSelector:
    def __init__(self, connection: RetryingRedis, jobs: Jobs, status: Callable[[], WorkerStatus]) -> None:
        self.queues: list[str] = []
        """The queues that this worker can serve."""
        self.unfinished = False
        """Whether any of those has a job waiting, or belongs to a run that has one running."""
        self.why_idle = ""
        """Why the last look found no job."""
        self._connection = connection
        self._jobs = jobs
        self._status = status
        self.catalog = Catalog(connection)
        self._fleet: list[Peers] = []
        self._fleet_read_at = -float("inf")
        self._served_at: dict[str, float] = {}

    def others(self) -> list[WorkerStatus]:
        """The other workers, as last read. In a large fleet, one stands for all that are like it."""
        return [peers.status for peers in self._fleet]

    async def choose(self) -> tuple[QueueState, Run] | None:
        """Of the runs with a job for this worker, the one with the fewest running, so that none is starved."""
        options, me = [], self._status()
        queues = await self._connection.call(self._read_queues, me)
        self.catalog.keep_only([waiting.run for waiting in queues])
        for waiting in queues:
            if run := await self.catalog.get(waiting.run):
                need = requirements_of(waiting.run, run.spec, waiting.key, waiting.pinned)
                options.append(_Option(waiting, run, need))
        able = [option for option in options if not unmet(me, option.need)]
        self.queues = [waiting.queue for waiting, _, _ in able]
        self.unfinished = self._has_prospects(able, options)
        self._served_at = {queue: at for queue, at in self._served_at.items() if queue in self.queues}
        for waiting, run, need in sorted(able, key=lambda o: (o.state.running, self._served_at.get(o.state.queue, 0))):
            if waiting.queued and self._is_mine(waiting, need) and await self._can_afford(waiting.run):
                self._served_at[waiting.queue] = time.monotonic()
                self.why_idle = ""
                return waiting, run
        self.why_idle = _why_idle(me, options, self.catalog.left_alone())
        return None

    async def _can_afford(self, run: str) -> bool:
        return await self._connection.call(may_start_job, self._connection.redis, run)

    def _has_prospects(self, able: list[_Option], options: list[_Option]) -> bool:
        """Whether a job waits for this worker, or may yet come back or be handed over to it."""
        me = self._status()
        runs = {waiting.run for waiting, _, _ in able}
        runs |= {w.run for w, _, need in options if any(not unmet(me, Requirements(model=m)) for m in need.not_models)}
        coming = any(
            waiting.running or (waiting.queued and any(not unmet(worker, need) for worker in self.others()))
            for waiting, _, need in options
            if waiting.run in runs
        )
        return coming or any(waiting.queued for waiting, _, _ in able)

    def _read_queues(self, me: WorkerStatus) -> list[QueueState]:
        redis = self._connection.redis
        runs = [run for run in self._jobs.active_runs() if me.only_run in (None, run)]
        queues = [waiting for run in runs for waiting in Reader(redis, run).waiting()]
        is_stale = time.monotonic() - self._fleet_read_at > _FLEET_SECONDS
        if is_stale and any(waiting.queued for waiting in queues):
            self._fleet, self._fleet_read_at = fleet.peers_of(redis, me.name), time.monotonic()
        return queues

    def _is_mine(self, waiting: QueueState, need: Requirements) -> bool:
        rivals = [
            Peers(worker, size)
            for worker, size in self._fleet
            if worker.accepting and worker.only_run in (None, waiting.run) and not unmet(worker, need)
        ]
        return should_take(self._status(), rivals, waiting.work, waiting.queued)


def _why_idle(me: WorkerStatus, options: list[_Option], left_alone: tuple[str, ...]) -> str:
    reasons = [f"this sdgq cannot build run {run}" for run in left_alone]
    for waiting, _, need in options:
        lacking = unmet(me, need)
        if waiting.queued and lacking:
            # A fingerprint means nothing to a reader.
            is_pinned = waiting.pinned and waiting.pinned in lacking
            wanted = "the model that began it" if is_pinned else lacking
            reasons.append(f"run {waiting.run} needs a worker with {wanted}")
        elif not lacking and (waiting.queued or waiting.running):
            reasons.append(f"run {waiting.run} is left to other workers, which have its jobs or would end them sooner")
    return "; ".join(dict.fromkeys(reasons)) or "no run has a job waiting"
