"""The worker's loop: hold enough jobs to keep the teacher busy, and keep their leases alive."""

import asyncio
import contextlib
import os
import re
import secrets
import socket
import time
from collections import defaultdict
from collections.abc import Callable

from redis import RedisError

from sdgq.broker import fleet, rq
from sdgq.broker.connection import RetryingRedis
from sdgq.broker.jobs import ClaimedJob, Jobs, Report
from sdgq.broker.mail import Mailbox
from sdgq.broker.replies import RedisReplies
from sdgq.records import RunSpec
from sdgq.routing import Work, WorkerStatus
from sdgq.teachers.cache import CachedTeacher
from sdgq.teachers.protocol import OwnedTeacher, Teacher
from sdgq.worker.activity import ActivityLog
from sdgq.worker.execution import Execution, WorkerContext
from sdgq.worker.gateway_handler import GatewayHandler
from sdgq.worker.rates import RateTracker
from sdgq.worker.selector import JobSelector
from sdgq.worker.settings import Settings


class Worker:
    def __init__(
        self, connection: RetryingRedis, teacher: OwnedTeacher, settings: Settings, lease: float = rq.LEASE_SECONDS
    ) -> None:
        self.name = _new_name()
        self.held: dict[asyncio.Task[bool], Execution] = {}
        self.on_event: Callable[[str], None] = lambda event: None
        """Hears `alone` when a job that has killed workers begins, and `ended` when any job is over."""
        self._connection, self._teacher, self._settings, self._lease = connection, teacher, settings, lease
        self._jobs = Jobs(connection.redis, self.name, lease)
        self._heartbeat = rq.Heartbeat(self.name, connection.redis, lease / 8)
        self._selector = JobSelector(connection, self._jobs, self.status)
        self._rates = RateTracker(teacher.meter)
        self._log = ActivityLog(quiet=settings.only_run is not None)
        self._changed = asyncio.Event()
        self._mailbox = Mailbox(connection, self.name)
        self._gateway = GatewayHandler(self._mailbox, teacher, self._changed.set)
        self._context = WorkerContext(
            connection, self._jobs, self._teacher_for, self.status, self._selector.others, self._changed.set
        )
        self._draining = self._clearing = False
        self._stopping = asyncio.Event()
        self._failure: BaseException | None = None
        self._finished = self._failed = 0
        self._working_seconds = 0.0

    def drain(self) -> None:
        """Take no more jobs, and end when those held are done."""
        self._draining, self._gateway.open = True, False
        self._changed.set()

    def stop(self) -> None:
        """End now, and hand the jobs back."""
        self._stopping.set()
        self.drain()

    def _teacher_for(self, spec: RunSpec) -> Teacher:
        """Replies from before format 3 may be any server's, so they serve only the runs of their time."""
        store = RedisReplies(self._connection, self._settings.cache_days)
        return self._teacher if self._settings.occasion else CachedTeacher(self._teacher, store, spec.format < 3)

    def status(self) -> WorkerStatus:
        backlog = Work()
        for execution in self.held.values():
            backlog = backlog.plus(execution.remaining)
        status = WorkerStatus(
            name=self.name,
            identity=self._teacher.identity,
            concurrency=self._teacher.concurrency,
            backlog=backlog,
            jobs=len(self.held),
            serving=tuple(self._gateway.serving),
            round_trip=self._heartbeat.round_trip,
            only_run=self._settings.only_run,
            leaves_alone=self._selector.catalog.left_alone(),
            setback=self._teacher.meter.describe_backoff(),
            accepting=not (self._draining or self._heartbeat.suspended),
        )
        return status.model_copy(update=self._rates.read())

    async def run(self) -> None:
        await self._send_heartbeat()
        # In turn or not: this also plans a run whose jobs were all known, which a burst worker would find empty.
        await self._connection.call(self._reap_expired)
        background: list[asyncio.Task[object]] = [
            asyncio.create_task(self._send_heartbeats()),
            asyncio.create_task(self._mailbox.serve(self._gateway.deliver)),
            asyncio.create_task(self._stopping.wait()),
        ]
        working = asyncio.create_task(self._work())
        try:
            # `_work` may be waiting for a Redis that is away, and must not hold up a stop.
            done, _ = await asyncio.wait([working, *background], return_when=asyncio.FIRST_COMPLETED)
            for task in done:
                task.result()
        finally:
            working.cancel()
            await self._shut_down(background)
        if self._failure:
            raise self._failure

    async def _work(self) -> None:
        while not self._draining or self.held or self._gateway.serving:
            self._changed.clear()
            if self._has_room() and await self._claim():
                continue
            # A job that ended during the look was seen running, and would pass for another worker's.
            is_idle = not (self.held or self._changed.is_set())
            if is_idle and not self._draining:
                self._log.idle("RQ's workers are suspended" if self._heartbeat.suspended else self._selector.why_idle)
            if is_idle and self._settings.burst and not self._selector.unfinished:
                return
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._changed.wait(), fleet.pause(self._heartbeat.fleet_size))

    def _has_room(self) -> bool:
        if self._draining or self._heartbeat.suspended:
            return False
        if self.held and (self._clearing or any(execution.claim.alone for execution in self.held.values())):
            return False
        # A few requests beyond the slots, so that none stands empty while a job is committed and the next claimed.
        wanted = self._teacher.concurrency + self._teacher.concurrency // 4
        if self.held and self._is_starting():
            wanted = max(1, self._teacher.concurrency // 4)
        return self._demand() < wanted

    def _is_starting(self) -> bool:
        """The engine divides its time among its requests, so with a full batch the first row would be minutes later."""
        has_row = self._finished or self._failed or any(execution.rows_reported for execution in self.held.values())
        return self._teacher.meter.free_room is not None and not has_row

    def _demand(self) -> int:
        return sum(execution.demand for execution in self.held.values()) + len(self._gateway.serving)

    async def _claim(self) -> bool:
        choice = await self._selector.choose()
        if choice is None or not self._has_room():
            return False
        waiting, run = choice
        claim = await self._connection.call(
            self._jobs.claim, waiting, self._teacher.identity, run.spec.any_model, bool(self.held)
        )
        self._clearing = claim == "alone"
        if isinstance(claim, ClaimedJob):
            self._log.working(claim.run, run.spec.name)
            if claim.alone:
                self.on_event("alone")
            execution = Execution(claim, run, waiting.work, self._context)
            task = asyncio.create_task(execution.execute())
            self.held[task] = execution
            task.add_done_callback(self._ended)
        return not self._clearing

    def _ended(self, task: asyncio.Task[bool]) -> None:
        self._changed.set()
        if not task.cancelled() and task.exception():
            self._failure = self._failure or task.exception()
            self.stop()
        if self._stopping.is_set():
            return  # `_shut_down` gives back what is still held.
        execution = self.held.pop(task)
        self.on_event("ended")
        if not task.cancelled():
            seconds = time.monotonic() - execution.started
            self._rates.job_took(seconds, execution.job.usage.evaluated if execution.job else 0)
            self._finished, self._failed = self._finished + task.result(), self._failed + (not task.result())
            self._working_seconds += seconds

    async def _send_heartbeats(self) -> None:
        while True:
            await asyncio.sleep(self._heartbeat.interval)
            await self._send_heartbeat()

    async def _send_heartbeat(self) -> None:
        call = self._connection.call
        # Set before the renewal, so that the wait which follows is the one that the leases allow for.
        self._heartbeat.stretch = fleet.stretch(self._heartbeat.fleet_size)
        self._jobs.lease = self._lease * self._heartbeat.stretch
        self._log.tick(status := self.status(), self._finished, self._failed)
        lost, commands = await call(self._beat, status, self._reports())
        stopped = {command.get("job_id") for command in commands}
        for task, execution in list(self.held.items()):
            claim = execution.claim
            if f"{claim.run}-{claim.index}" in stopped:
                await call(self._jobs.fail, claim, "It was stopped with an RQ command.", "Stopped", final=True)
                lost.append(claim)
            if claim in lost and not execution.committing:
                task.cancel()
        if any(command["command"] == "shutdown" for command in commands):
            self.drain()
        if self._heartbeat.has_turn:
            await call(self._reap_expired)
            await call(self._count_fleet)

    def _beat(
        self, status: WorkerStatus, reports: list[tuple[ClaimedJob, Report]]
    ) -> tuple[list[ClaimedJob], list[dict[str, str]]]:
        """The claims that are no longer ours, and RQ's commands."""
        lost = self._renew(reports)
        self._heartbeat.send(status, self._selector.queues, self._finished, self._failed, self._working_seconds)
        return lost, self._heartbeat.commands()

    def _reports(self) -> list[tuple[ClaimedJob, Report]]:
        unanswered = self._teacher.meter.unanswered / max(1, self._demand())
        return [(one.claim, one.report(unanswered * one.demand)) for one in self.held.values()]

    def _renew(self, reports: list[tuple[ClaimedJob, Report]]) -> list[ClaimedJob]:
        by_run = defaultdict(list)
        for claim, report in reports:
            by_run[claim.run].append((claim, report))
        return [claim for run, own in by_run.items() for claim in self._jobs.renew(run, own)]

    def _reap_expired(self) -> None:
        # After an outage every lease has run out, and their healthy owners need a moment to renew them.
        settled = time.monotonic() - self._connection.failed_at > self._jobs.lease / 2
        for run in self._jobs.active_runs():
            self._jobs.reap_expired(run, reap=settled)

    def _count_fleet(self) -> None:
        workers = rq.workers(self._connection.redis)
        fleet.summarize(self._connection.redis, workers)
        if len(workers) < self._heartbeat.fleet_size:
            self._heartbeat.remove_dead_workers()

    async def _shut_down(self, background: list[asyncio.Task[object]]) -> None:
        self._stopping.set()
        tasks: list[asyncio.Task[object]] = [*self.held, *self._gateway.serving.values()]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self._mailbox.flush(), 1)
        for task in background:
            task.cancel()
        await asyncio.gather(*background, return_exceptions=True)
        with contextlib.suppress(RedisError):  # Without Redis, the leases run out by themselves.
            for execution in reversed(self.held.values()):
                self._jobs.give_back(execution.claim)
            self._heartbeat.unregister()


def _new_name() -> str:
    host = re.sub(r"[^A-Za-z0-9]+", "-", socket.gethostname())[:40]
    return f"{host}-{os.getpid()}-{secrets.token_hex(2)}"
