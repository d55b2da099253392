"""Making and managing runs."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from redis import Redis

from sdgq.broker.connection import Client
from sdgq.broker.queues import JobSpec, QueueKey, queue_for
from sdgq.broker.rq import job_data
from sdgq.broker.script import JOBS_A_STEP, RUN_KEYS, RUNS, key, pack, step
from sdgq.errors import InputError
from sdgq.records import RunSpec
from sdgq.sensitive import originals

_BATCH = 200
_BATCH_BYTES = 4_000_000
_SHORTEST_EXACT_ID = 4


class Runs:
    def __init__(self, redis: Redis) -> None:
        self.redis: Client = redis

    def all(self) -> list[str]:
        """Oldest first."""
        return [run.decode() for run in self.redis.zrange(RUNS, 0, -1)]

    def find(self, name: str, exact: bool = False) -> str:
        """The run with this id, this `--name` (the latest, if several have it), or this start of an id.

        `exact` is for what cannot be undone: it takes no name that several runs have, and no start of an id
        so short that a slip would match it.
        """
        if not name.strip():
            raise InputError("The run's name is empty. `sdgq status` lists the runs.")
        runs = self.all()
        if name in runs:
            return name
        named = [run for run in runs if self.redis.hget(key(run), "name") == name.encode(errors="replace")]
        found = (named if exact else named[-1:]) or [run for run in runs if run.startswith(name)]
        if not found:
            raise InputError(f"There is no run {name}. `sdgq status` lists the runs.")
        if len(found) > 1 or (exact and not named and len(name) < _SHORTEST_EXACT_ID):
            raise InputError(f"{name} could mean {' or '.join(found)}. Give the whole id.")
        return found[0]

    def create(self, run: str, spec: RunSpec, units: int, first_model: str, groups: Iterable[str]) -> bool:
        """Record the run, and say whether its jobs are still to be enqueued. Safe to repeat."""
        is_new = step(
            self.redis,
            run,
            "create",
            pack(spec),
            job_data(self.redis),
            format=spec.format,
            name=spec.name,
            units=units,
            tops_up=bool(spec.quotas),
            first_model=first_model,
            groups=list(groups),
        )
        self.open_queue(run, QueueKey(model=first_model))
        return bool(is_new)

    def store_units(self, run: str, units: Iterable[bytes]) -> None:
        batch: dict[str, bytes] = {}
        size = 0
        for index, unit in enumerate(units):
            batch[str(index)], size = unit, size + len(unit)
            if size > _BATCH_BYTES or len(batch) == 10 * _BATCH:
                self.redis.hset(key(run, "units"), mapping=batch)
                step(self.redis, run, "submitting")
                batch, size = {}, 0
        if batch:
            self.redis.hset(key(run, "units"), mapping=batch)

    def open_queue(self, run: str, queue_key: QueueKey) -> str:
        """The queue's name. It asks for the context of the largest job that it has had."""
        first_model = (self.redis.hget(key(run), "first_model") or b"").decode()
        queue = queue_for(run, queue_key, first_model)
        step(self.redis, run, "open_queue", queue=queue, context=queue_key.context, model=queue_key.model)
        return queue

    def route(self, run: str, jobs: Iterable[JobSpec]) -> list[dict[str, str]]:
        """Each job in its stored form, with its queue."""
        jobs = list(jobs)
        queues = {queue_key: self.open_queue(run, queue_key) for queue_key in {job.queue for job in jobs}}
        return [{"spec": job.stored(), "queue": queues[job.queue]} for job in jobs]

    def enqueue(self, run: str, jobs: Iterable[JobSpec], start: int = 0) -> None:
        """Enqueue jobs, numbered from `start`. One that an interrupted try enqueued is not enqueued again."""
        remaining = iter(jobs)
        for first in itertools.count(start, _BATCH):
            batch = self.route(run, itertools.islice(remaining, _BATCH))
            is_last = len(batch) < _BATCH
            step(self.redis, run, "enqueue", first=first, jobs=batch, is_last=is_last)
            if is_last:
                return

    def retry(self, run: str, spec: RunSpec, past_early_stop: bool = False) -> int:
        """Enqueue again each job that has no result and is neither waiting nor running."""
        step(self.redis, run, "begin_retry")
        if past_early_stop:
            self.redis.sadd(key(run, "untried"), "never")
        count = 0
        for indexes in self._batches(run):
            stored = self.redis.hmget(key(run, "tasks"), list(indexes))
            jobs = self.route(run, (JobSpec.model_validate_json(job or "{}") for job in stored))
            count += step(self.redis, run, "retry", first=indexes.start, jobs=jobs)
        step(self.redis, run, "end_retry", retried=count, tops_up=bool(spec.quotas))
        return count

    def cancel(self, run: str, reason: str = "") -> int:
        """Cancel the waiting and the running jobs. Their workers find out at their next heartbeat."""
        total, left = 0, 1
        while left:
            count, left = step(self.redis, run, "cancel", reason=reason, most=JOBS_A_STEP)
            total += count
        return total

    def remove(self, run: str) -> None:
        """Delete the run, but not its cached replies. Its own key goes last, so this can be repeated."""
        step(self.redis, run, "begin_removal")
        originals.forget(run)
        for indexes in self._batches(run):
            step(self.redis, run, "remove_jobs", first=indexes[0], last=indexes[-1])
        step(self.redis, run, "end_removal", names=RUN_KEYS)

    @contextmanager
    def awaited(self, run: str) -> Iterator[Callable[[], bool]]:
        """Yields whether another command awaits the run too. A subscription shows that, and ends with its process."""
        with self.redis.pubsub() as subscription:
            subscription.subscribe(key(run))
            subscription.get_message(timeout=None)
            yield lambda: self.redis.pubsub_numsub(key(run))[0][1] > 1

    def _batches(self, run: str) -> list[range]:
        jobs = int(self.redis.hget(key(run), "jobs") or 0)
        return [range(first, min(first + JOBS_A_STEP, jobs)) for first in range(0, jobs, JOBS_A_STEP)]
