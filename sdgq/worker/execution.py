"""One claimed job, from its claim to whichever way it ends."""

import contextlib
import logging
import time
from collections.abc import Callable
from dataclasses import dataclass

from sdgq.broker.connection import RetryingRedis
from sdgq.broker.images import with_images
from sdgq.broker.jobs import ClaimedJob, Jobs, Report
from sdgq.broker.queues import QueueKey, requirements_of
from sdgq.broker.script import pack, unpack
from sdgq.errors import SdgqError, cause_of
from sdgq.pipeline.job import Job
from sdgq.pipeline.rows import RowMaker
from sdgq.pipeline.runner import Checkpoint, Requeue, run_job
from sdgq.planning.estimate import group_of, whole
from sdgq.planning.inputs import input_of
from sdgq.planning.remaining import effort_of, effort_so_far
from sdgq.records import JobResult, Row, RunSpec, Usage, images_of
from sdgq.routing import Requirements, Work, WorkerStatus, unmet
from sdgq.row_types import row_type
from sdgq.run_state import Effort
from sdgq.teachers.protocol import Teacher, TeacherBroken
from sdgq.worker.catalog import Run
from sdgq.worker.run_control import plan_round, stop_if_hopeless

log = logging.getLogger(__name__)

_LONGEST_SHOWN = 1000


@dataclass
class WorkerContext:
    """What all of a worker's jobs use."""

    connection: RetryingRedis
    jobs: Jobs
    teacher_for: Callable[[RunSpec], Teacher]
    status: Callable[[], WorkerStatus]
    fleet: Callable[[], list[WorkerStatus]]
    wake: Callable[[], None]


class Execution:
    def __init__(self, claim: ClaimedJob, run: Run, expected: Work, context: WorkerContext) -> None:
        self.claim = claim
        self.committing = False
        self._expected = expected
        self.started = time.monotonic()
        self.job: Job | None = None
        self._run = run
        self._context = context
        self._earlier_usage = Usage()
        self.rows_reported = 0

    @property
    def demand(self) -> int:
        return self.job.demand if self.job else 1

    @property
    def remaining(self) -> Work:
        """What an average job would have left, and never quite nothing."""
        spent = self.job.usage.evaluated if self.job else 0
        return self._expected.times(max(0.25, 0.75 - spent / sum(self._expected)))

    def report(self, unanswered: float) -> Report:
        """`unanswered` is its share of what the teacher has evaluated for the requests in flight."""
        if not (job := self.job):
            return Report()
        leaf = self._run.spec.leaf(job.unit.leaf)
        pipeline = self._run.pipelines[leaf.kind]
        rows = job.passed if job.stage_number == len(pipeline.stages) - 1 else []
        effort = effort_so_far(pipeline, job, self.claim.spec.size, self._earlier_usage + job.usage)
        new, self.rows_reported = rows[self.rows_reported :], len(rows)
        latest = self._shown(lambda: RowMaker(pipeline, leaf, job.unit).row(new[-1])) if new else ""
        return Report(effort + Effort(unanswered=unanswered, rows=len(rows)), latest)

    def _shown(self, make: Callable[[], Row]) -> str:
        """Nothing for an embedding, or for a row that a plugin's type cannot show: that must cost no job or worker."""
        with contextlib.suppress(Exception):
            if "generate" in self._run.spec.abilities:
                row = make()
                return " ".join(row_type(row.type).shown(row))[:_LONGEST_SHOWN]
        return ""

    async def execute(self) -> bool:
        """Whether the job came to no harm. If this raises, the job is still the worker's to give back."""
        call, jobs, claim = self._context.connection.call, self._context.jobs, self.claim
        try:
            if claim.spec.unit is None:
                next_round = await call(plan_round, self._context.connection.redis, claim.run, self._run)
                await call(jobs.commit, claim, JobResult(), next_round=next_round)
            else:
                await self._work()
        except Requeue as requeue:
            queue_key = QueueKey(model=requeue.model, context=requeue.context or claim.spec.queue.context)
            await call(jobs.requeue, claim, queue_key, pack(requeue.checkpoint))
        except TeacherBroken:
            raise
        except Exception as error:
            cause = cause_of(error)
            is_bug = not isinstance(error, SdgqError)
            log.warning("Job %s-%d failed: %s", claim.run, claim.index, cause, exc_info=is_bug)
            await call(jobs.fail, claim, cause, type(error).__name__)
            return False
        return True

    async def _work(self) -> None:
        claim, context, spec = self.claim, self._context, self._run.spec
        if claim.unit is None:
            raise SdgqError("Redis has lost this job's input. Remove the run and submit it again.")
        leaf = spec.leaf(claim.unit.leaf)
        pipeline, limits = self._run.pipelines[leaf.kind], (spec.seed, spec.questions_per_span)
        unit = claim.unit
        if images_of(unit):
            unit = await context.connection.call(with_images, context.connection.redis, claim.run, unit)
        self.job = Job(context.teacher_for(spec), unit, *limits, self._fits_elsewhere, context.wake)
        self.job.brief, self.job.style, self.job.is_last_try = spec.brief, spec.style, claim.is_last_try
        if pipeline.searches:
            self.job.corpus = await self._run.corpus(context.connection, claim.run)
        if claim.checkpoint:
            start = unpack(Checkpoint, claim.checkpoint)
        else:
            start = Checkpoint.first(
                input_of(pipeline).first_rows(leaf, claim.unit, claim.spec.draws or whole(claim.unit))
            )
        self._earlier_usage = start.so_far.usage
        result = await run_job(pipeline, leaf, self.job, start, self._serves)
        self.committing = True  # From here on, a lease that is gone is no sign that the job was taken away.
        latest = self._shown(lambda: result.rows[-1]) if len(result.rows) > self.rows_reported else ""
        size = claim.spec.size or 1
        report = Report(effort_of(size, 1, result.usage) + Effort(finished=size), latest)
        if await context.connection.call(context.jobs.commit, claim, result, group_of(claim.unit), report=report):
            await context.connection.call(
                stop_if_hopeless, context.connection.redis, claim.run, input_of(pipeline).harmless, result
            )

    def _serves(self, model: str) -> bool:
        if model == self.claim.queue.model:
            return True
        # A stage with no named model is for whichever the run belongs to, which only a claim can settle.
        named = model or self._run.spec.model
        return bool(named) and not unmet(self._context.status(), Requirements(model=named))

    def _fits_elsewhere(self, tokens: int) -> bool:
        need = requirements_of(self.claim.run, self._run.spec, QueueKey(context=tokens))
        own = self._context.status().identity
        model = own.server if need.model == own.server else own.fingerprint
        need = need.model_copy(update={"model": model, "not_models": ()})
        return any(one.only_run in (None, need.run) and not unmet(one, need) for one in self._context.fleet())
