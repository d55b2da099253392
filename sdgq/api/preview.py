"""A few rows, made here and now with no Redis, and how long the whole run would take."""

import asyncio
import math
import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from sdgq.api.plan import Plan, SubmitOptions, make_plan
from sdgq.errors import InputError
from sdgq.pipeline.job import Job, together
from sdgq.pipeline.runner import Checkpoint, run_job
from sdgq.planning.inputs import input_of
from sdgq.records import Attempt, JobResult, Unit
from sdgq.worker.settings import Settings, open_teacher

SAMPLE = 12
"""Spans, new tasks or dataset rows."""

Sample = tuple[Unit, tuple[Attempt, ...]]


@dataclass(frozen=True)
class Preview:
    results: list[tuple[Unit, JobResult]]
    rows: int
    """About what the whole run would give."""
    seconds: float


def preview(options: SubmitOptions, settings: Settings) -> Preview:
    plan = make_plan(options)
    samples, total = _sample(plan)
    if not samples:
        raise InputError("The input has nothing to ask about. `sdgq validate` shows what was skipped.")
    results, seconds_each = asyncio.run(_run(plan, samples, settings))
    rows_each = sum(len(result.rows) for _, result in results) / len(samples)
    if options.rows and rows_each:
        total = round(options.rows / rows_each)
    return Preview(results, round(total * rows_each), total * seconds_each)


def _sample(plan: Plan) -> tuple[list[Sample], int]:
    """Single parts from all along the input, and how many it has in all."""
    sources = {leaf.name: input_of(plan.pipelines[leaf.kind]) for leaf in plan.spec.leaves}

    def parts() -> Iterator[Sample]:
        return (part for unit in plan.units() for part in sources[unit.leaf].single_parts(unit))

    total = sum(1 for _ in parts())
    size = min(total, math.ceil(SAMPLE / max(source.rows_per_attempt(1) for source in sources.values())))
    chosen = {n * total // size for n in range(size)}
    return [part for n, part in enumerate(parts()) if n in chosen], total


async def _run(plan: Plan, samples: list[Sample], settings: Settings) -> tuple[list[tuple[Unit, JobResult]], float]:
    teacher, spec = await open_teacher(settings), plan.spec
    shared: dict[str, Any] = {}

    async def one(sample: Sample) -> tuple[Unit, JobResult]:
        unit, attempts = sample
        leaf, job = spec.leaf(unit.leaf), Job(teacher, unit, spec.seed, spec.questions_per_span, shared)
        pipeline, job.has_target = plan.pipelines[leaf.kind], bool(spec.quotas)
        start = Checkpoint.first(input_of(pipeline).first_rows(leaf, unit, attempts))
        return unit, await run_job(pipeline, leaf, job, start)

    try:
        # The first pays for the judges' trials and the prompts' heads, which a run pays for once.
        warm_up = [await one(samples[0])] if len(samples) > 1 else []
        started = time.perf_counter()
        timed = await together(map(one, samples[len(warm_up) :]))
        return warm_up + timed, (time.perf_counter() - started) / len(timed)
    finally:
        await teacher.close()
