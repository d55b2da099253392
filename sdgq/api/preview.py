"""A few rows, made here and now with no Redis, and how long the whole run would take."""

import asyncio
import itertools
import time
from dataclasses import dataclass
from typing import Any

from sdgq.api.plan import Plan, SubmitOptions, make_plan
from sdgq.errors import InputError
from sdgq.pipeline.job import Job, together
from sdgq.pipeline.runner import run_job
from sdgq.records import Attempt, JobResult, Unit
from sdgq.worker.settings import Settings, open_teacher

SAMPLE = 12
"""Spans, new tasks or dataset rows."""
_WHOLE_PASSES = 2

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
    if "dataset" in plan.pipelines:
        rows = ((unit, n) for unit in plan.units() for n in range(len(unit.rows)))
        first = list(itertools.islice(rows, SAMPLE))
        singles = [u.model_copy(update={"rows": u.rows[n : n + 1], "first_row": u.first_row + n}) for u, n in first]
        return [(unit, ()) for unit in singles], len(first) + sum(1 for _ in rows)
    parts = [(unit, (Attempt(part, 0, part),)) for unit in plan.units() for part in range(unit.parts)]
    size = min(len(parts), SAMPLE if all(p.takes_draws for p in plan.pipelines.values()) else _WHOLE_PASSES)
    return [parts[n * len(parts) // size] for n in range(size)], len(parts)


async def _run(plan: Plan, samples: list[Sample], settings: Settings) -> tuple[list[tuple[Unit, JobResult]], float]:
    teacher, spec = await open_teacher(settings), plan.spec
    shared: dict[str, Any] = {}

    async def one(sample: Sample) -> tuple[Unit, JobResult]:
        unit, attempts = sample
        leaf, job = (spec.leaf(unit.leaf), Job(teacher, unit, attempts, spec.seed, spec.questions_per_span, shared))
        return unit, await run_job(plan.pipelines[leaf.kind], leaf, job)

    try:
        # The first pays for the judges' trials and the prompts' heads, which a run pays for once.
        warm_up = [await one(samples[0])] if len(samples) > 1 else []
        started = time.perf_counter()
        timed = await together(map(one, samples[len(warm_up) :]))
        return warm_up + timed, (time.perf_counter() - started) / len(timed)
    finally:
        await teacher.close()
