"""How a job changes hands. Each step is one script, checked against the job's owner, on Redis's clock."""

import secrets
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Literal, NamedTuple

from redis import Redis

from sdgq.broker.connection import Client
from sdgq.broker.queues import JobSpec, QueueKey
from sdgq.broker.reading import QueueState
from sdgq.broker.rq import LEASE_SECONDS, exc_string
from sdgq.broker.runs import Runs
from sdgq.broker.script import ACTIVE, JOBS_A_STEP, pack, step, unpack_input
from sdgq.output import safe
from sdgq.records import Identity, JobInput, JobResult
from sdgq.run_state import Effort

MOST_ERRORS = 3
# A job that was there when two workers died runs alone from then on, so that it takes no other down with it.
CRASHES_TO_ISOLATE = 2
CRASHES_TO_FAIL = 5
_RESULTS_A_STEP = 100
_CRASHED = "Its worker died each time it ran, also when it ran alone."


@dataclass(frozen=True)
class ClaimedJob:
    run: str
    index: int
    owner: str
    queue: QueueKey
    spec: JobSpec
    unit: JobInput | None
    checkpoint: bytes | None
    alone: bool
    is_last_try: bool

    @property
    def handle(self) -> dict[str, str]:
        """By which a step knows the job, and that it is still ours."""
        return {"index": str(self.index), "owner": self.owner}


class Report(NamedTuple):
    """How far a job has got, for those who watch its run."""

    effort: Effort = Effort()
    latest_row: str = ""
    """Empty if there is no new one."""

    def fields(self) -> dict[str, str]:
        effort = {"effort": self.effort.model_dump_json(exclude_defaults=True)}
        return effort | ({"latest_row": safe(self.latest_row)} if self.latest_row else {})


_NO_REPORT = Report()


class Jobs:
    def __init__(self, redis: Redis, worker: str, lease: float = LEASE_SECONDS) -> None:
        self._redis: Client = redis
        self._worker = worker
        self.lease = lease

    def active_runs(self) -> list[str]:
        return sorted(run.decode() for run in self._redis.smembers(ACTIVE))

    def claim(
        self, waiting: QueueState, identity: Identity, any_model: bool, busy: bool
    ) -> ClaimedJob | Literal["alone"] | None:
        """Take the queue's first job and start its lease. "alone" if that job needs a worker with no other."""
        execution = f"{self._worker}_{secrets.token_hex(6)}"
        found = step(
            self._redis,
            waiting.run,
            "claim",
            queue=waiting.queue,
            model=waiting.key.model,
            any_model=any_model,
            worker=self._worker,
            execution=execution,
            lease=self.lease,
            fingerprint=identity.fingerprint,
            identity=identity.model_dump_json(),
            busy=busy,
            crashes_to_isolate=CRASHES_TO_ISOLATE,
        )
        if not isinstance(found, list):
            return "alone" if found else None
        index, spec, unit, checkpoint, alone, errors = found
        return ClaimedJob(
            run=waiting.run,
            index=int(index),
            owner=f"{execution}@{waiting.queue}",
            queue=waiting.key,
            spec=JobSpec.model_validate_json(spec),
            unit=unpack_input(unit) if unit else None,
            checkpoint=checkpoint or None,
            alone=bool(alone),
            is_last_try=int(errors) + 1 >= MOST_ERRORS,
        )

    def renew(self, run: str, reports: Sequence[tuple[ClaimedJob, Report]]) -> list[ClaimedJob]:
        """Extend the leases, and return the claims that are no longer ours."""
        jobs = [claim.handle | report.fields() for claim, report in reports]
        kept = step(self._redis, run, "renew", lease=self.lease, jobs=jobs)
        return [claim for (claim, _), ours in zip(reports, kept, strict=True) if not ours]

    def commit(
        self,
        claim: ClaimedJob,
        result: JobResult,
        group: str = "",
        next_round: Sequence[JobSpec] | None = None,
        report: Report = _NO_REPORT,
    ) -> bool:
        """Record the result, once. A planning job gives its `next_round`, and an empty one ends the run.

        Returns True if every group has now been tried and the run has no row at all.
        """
        has_no_row = step(
            self._redis,
            claim.run,
            "commit",
            pack(result),
            job=claim.handle | report.fields(),
            group=group,
            tally=_tally(result) | {f"effort:{name}": round(amount) for name, amount in report.effort if amount},
            next_round=Runs(self._redis).route(claim.run, next_round or ()),
            ends_top_up=next_round is not None and not next_round,
        )
        return bool(has_no_row)

    def give_back(self, claim: ClaimedJob) -> None:
        step(self._redis, claim.run, "give_back", job=claim.handle)

    def requeue(self, claim: ClaimedJob, queue_key: QueueKey, checkpoint: bytes) -> None:
        """Pass the job, as far as it has got, to a worker with another model or more context."""
        queue = Runs(self._redis).open_queue(claim.run, queue_key)
        step(self._redis, claim.run, "requeue", checkpoint, job=claim.handle, queue=queue)

    def fail(self, claim: ClaimedJob, cause: str, kind: str, final: bool = False) -> None:
        """Try the job again later, or fail it. The dashboard gets only `kind`, which has none of the user's text."""
        failure = _failure(safe(cause), f"{kind}. `sdgq status {claim.run}` gives the cause.")
        step(self._redis, claim.run, "fail", job=claim.handle, failure=failure, most_errors=1 if final else MOST_ERRORS)

    def reap_expired(self, run: str, reap: bool = True) -> None:
        """Requeue the jobs whose leases ran out, and retire the run once nothing can need a worker."""
        failure = _failure(_CRASHED, _CRASHED)
        step(self._redis, run, "reap_expired", reap=reap, crashes_to_fail=CRASHES_TO_FAIL, failure=failure)

    def fail_waiting(self, waiting: QueueState, cause: str) -> None:
        """Fail the jobs of a queue that no worker will come for."""
        failure = _failure(cause, "No worker could take it.")
        for _ in range(0, waiting.queued, JOBS_A_STEP):
            step(self._redis, waiting.run, "fail_waiting", queue=waiting.queue, most=JOBS_A_STEP, failure=failure)


def add_finished(
    redis: Redis, run: str, jobs: Iterator[tuple[int, JobSpec, JobResult]], models: Sequence[Identity]
) -> None:
    """Record jobs that `models` have done in an earlier run, each under its number."""
    identities = {model.fingerprint: model.model_dump_json() for model in models}
    while batch := list(islice(jobs, _RESULTS_A_STEP)):
        named = [{"index": str(index), "spec": spec.stored(), "tally": _tally(result)} for index, spec, result in batch]
        step(redis, run, "add_finished", *(pack(result) for *_, result in batch), jobs=named, models=identities)


def _tally(result: JobResult) -> dict[str, int]:
    tally = Counter(f"rejected:{rejection.stage}: {rejection.reason}" for rejection in result.rejections)
    tally.update(f"code:{rejection.code}" for rejection in result.rejections)
    tally.update(f"note:{note}" for note in result.notes)
    usage = {f"usage:{name}": count for name, count in result.usage}
    return {**tally, **usage, "rows:": len(result.rows), "paid:": int(result.usage.evaluated > 0)}


def _failure(cause: str, for_dashboard: str) -> dict[str, str]:
    return {"cause": cause, "exc_string": exc_string(for_dashboard)}
