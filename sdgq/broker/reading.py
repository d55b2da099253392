"""Reading a run. Nothing here changes Redis."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from redis import Redis

from sdgq.broker.connection import Client
from sdgq.broker.images import with_images
from sdgq.broker.queues import JobSpec, QueueKey
from sdgq.broker.script import key, step, unpack, unpack_input
from sdgq.errors import InputError, SdgqError
from sdgq.records import RUN_FORMAT, Identity, JobInput, JobResult, RunSpec, Usage
from sdgq.routing import UNKNOWN_JOB, Work
from sdgq.run_state import Effort, Missing, Outcome, Progress, StoredRun

_PAGE = 100
_SILENT_SUBMIT_SECONDS = 15


class QueueState(NamedTuple):
    """The jobs in one queue, with what a worker must know to decide on them."""

    run: str
    queue: str
    key: QueueKey
    queued: int
    running: int
    """In the whole run."""
    pinned: str | None
    """The fingerprint of the model that first claimed a job of this queue's model."""
    work: Work
    """The average of the run's finished jobs, or a guess while there is none."""


class Reader:
    def __init__(self, redis: Redis, run: str) -> None:
        self._redis: Client = redis
        self.run = run

    def spec(self) -> RunSpec:
        version, stored = self._redis.hmget(key(self.run), ["format", "spec"])
        if stored is None or version is None:
            raise InputError(f"There is no run {self.run}. `sdgq status` lists the runs.")
        if int(version) > RUN_FORMAT:
            raise SdgqError(f"Run {self.run} was submitted by a newer sdgq. Upgrade this one.")
        return unpack(RunSpec, stored)

    def progress(self) -> Progress:
        """Counts come from where the jobs are, so they hold whatever moved a job, the dashboard included."""
        state, queued, running, finished, failed, flat, models, silence = step(self._redis, self.run, "progress")
        jobs, submitted, planning, name, stopped = ((field or b"").decode() for field in state)
        if not jobs:
            raise InputError(f"There is no run {self.run}. `sdgq status` lists the runs.")
        tally: dict[str, dict[str, int]] = defaultdict(dict)
        for field, count in sorted(zip(flat[::2], flat[1::2], strict=True)):
            group, _, item = field.decode().partition(":")
            tally[group][item] = int(count)
        return Progress(
            run=self.run,
            name=name,
            submitted=submitted == "1",
            abandoned=submitted != "1" and silence > _SILENT_SUBMIT_SECONDS,
            queued=queued,
            running=running,
            finished=finished,
            failed=failed,
            cancelled=max(0, int(jobs) - queued - running - finished - failed),
            rows=tally["rows"].get("", 0),
            rejected=dict(sorted(tally["rejected"].items(), key=lambda item: -item[1])),
            codes=tally["code"],
            usage=Usage(**tally["usage"]),
            models=tuple(Identity.model_validate_json(model) for model in sorted(models)),
            notes=tuple(tally["note"]),
            stopped=stopped,
            planning=planning == "1",
        )

    def effort(self) -> tuple[Effort, str]:
        """That of the finished jobs and the running ones together, and the text of the latest row."""
        fields = {name: f"effort:{name}" for name in Effort.model_fields} | {"rows": "rows:"}
        totals, running, (jobs, latest), finished = step(self._redis, self.run, "effort", fields=list(fields.values()))
        found = {name: int(total or 0) for name, total in zip(fields, totals, strict=True)}
        if not found["size"]:  # An earlier sdgq submitted it, so each of its jobs counts as one.
            found |= {"size": int(jobs or 0), "done": finished}
        return sum(map(Effort.model_validate_json, running), Effort(**found)), (latest or b"").decode()

    def waiting(self) -> list[QueueState]:
        """Every queue of the run, the empty ones too."""
        queues, running, totals = step(self._redis, self.run, "queues")
        jobs, prompt, reused, generated = (int(total or 0) for total in totals)
        work = Work(prompt - reused, generated).times(1 / jobs) if jobs else UNKNOWN_JOB
        found = []
        for queue, context, model, queued, pinned in queues:
            queue_key = QueueKey(model=model.decode(), context=int(context))
            found.append(
                QueueState(self.run, queue.decode(), queue_key, queued, running, pinned.decode() or None, work)
            )
        return sorted(found, key=lambda waiting: waiting.queue)

    def failures(self, most: int = 3) -> list[str]:
        """The causes of a few failed jobs."""
        causes = step(self._redis, self.run, "failures", most=most)
        return list(dict.fromkeys(cause.decode() for cause in causes if cause))

    def tasks(self) -> dict[int, JobSpec]:
        stored = self._redis.hscan_iter(key(self.run, "tasks"), count=2000)
        return dict(sorted((int(index), JobSpec.model_validate_json(job)) for index, job in stored))

    def units(self, indexes: list[int]) -> dict[int, JobInput]:
        return {index: unpack_input(stored) for index, stored in self._page("units", indexes).items()}

    def all_units(self) -> Iterator[JobInput]:
        count = int(self._redis.hget(key(self.run), "units") or 0)
        for first in range(0, count, _PAGE):
            yield from self.units(list(range(first, min(first + _PAGE, count)))).values()

    def stored(self) -> StoredRun:
        return StoredRun(self.spec(), self.progress(), self.outcomes)

    def outcomes(self) -> Iterator[Outcome]:
        jobs_of = defaultdict(list)
        tasks = self.tasks()
        for index, job in tasks.items():
            jobs_of[job.unit].append(index)
        units, jobs = (int(count or 0) for count in self._redis.hmget(key(self.run), ["units", "jobs"]))
        for first in range(0, units, _PAGE):
            page = range(first, min(first + _PAGE, units))
            stored_units = self._page("units", list(page))
            if len(stored_units) < len(page) or len(tasks) < jobs:
                raise SdgqError(
                    f"Redis lacks a part of run {self.run}: its submit was interrupted, or Redis dropped keys. "
                    f"Run `sdgq rm {self.run}` and submit it again; the cached replies are reused."
                )
            indexes = [index for unit in page for index in jobs_of[unit]]
            results = self._page("results", indexes)
            missing = self._why_missing([index for index in indexes if index not in results])
            for unit in page:
                yield Outcome(
                    with_images(self._redis, self.run, unpack_input(stored_units[unit])),
                    tuple(unpack(JobResult, results[index]) for index in jobs_of[unit] if index in results),
                    tuple(missing[index] for index in jobs_of[unit] if index in missing),
                    tuple(attempt for index in jobs_of[unit] for attempt in tasks[index].draws or ()),
                )

    def _page(self, name: str, indexes: list[int]) -> dict[int, bytes]:
        values = self._redis.hmget(key(self.run, name), indexes) if indexes else []
        return {index: value for index, value in zip(indexes, values, strict=True) if value is not None}

    def _why_missing(self, indexes: list[int]) -> dict[int, Missing]:
        statuses = step(self._redis, self.run, "statuses", indexes=list(map(str, indexes)))
        return {index: _missing(*found) for index, found in zip(indexes, statuses, strict=True)}


def _missing(status: bytes, cause: bytes) -> Missing:
    if status == b"failed":
        return Missing("failed", cause.decode())
    return Missing("unfinished" if status in (b"queued", b"started") else "cancelled")
