"""A few rows, made here and now with no Redis, and how long the whole run would take."""

import asyncio
import math
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from sdgq.api.auxiliary import AuxiliaryRuns
from sdgq.api.run import own_settings, plan_run
from sdgq.api.specs import Plan
from sdgq.config.options import RunOptions
from sdgq.errors import InputError
from sdgq.pipeline.job import Job, together
from sdgq.pipeline.runner import Checkpoint, run_job
from sdgq.planning.estimate import corpus_of, whole
from sdgq.planning.inputs import input_of
from sdgq.records import Attempt, JobResult, Unit, Usage, estimate_tokens
from sdgq.teachers.protocol import Meter
from sdgq.worker.settings import Settings, open_teacher

SAMPLE = 12
"""Spans, new tasks or dataset rows."""


class Sample(NamedTuple):
    unit: Unit
    attempts: tuple[Attempt, ...]
    share: float
    """Of the whole input."""


class Timing(NamedTuple):
    share: float
    """Of the whole input, that was timed."""
    seconds: float
    busy_seconds: float
    """What it would have taken with other work to fill its batches."""

    def of_run(self, passes: float) -> float:
        """A run ends as the sample did, with batches half empty. Until then they are full."""
        times = passes / self.share
        return min(times, 1) * self.seconds + max(times - 1, 0) * self.busy_seconds


@dataclass(frozen=True)
class Preview:
    results: list[tuple[Unit, JobResult]]
    rows: int
    """About what the whole run would give."""
    seconds: float
    usage: Usage
    """About the tokens that it would take."""


def preview(options: RunOptions) -> Preview:
    settings = own_settings(options)
    plan = plan_run(options, settings, AuxiliaryRuns(options.redis_url, settings))
    samples = _sample(plan, whole_chunks=bool(settings.endpoint_url))
    if not samples:
        raise InputError("The input has nothing to ask about. `sdgq validate` shows what was skipped.")
    results, timing = asyncio.run(_run(plan, samples, settings))
    rows = sum(len(result.rows) for _, result in results) / sum(sample.share for sample in samples)
    has_one_target = options.rows or any(quota.case for quota in plan.spec.quotas)
    passes = sum(quota.rows for quota in plan.spec.quotas) / rows if has_one_target and rows else 1
    # The sample that went first paid for the prompts' heads, which a run pays for once.
    once, timed = (results[:1], results[1:]) if len(results) > 1 else ([], results)
    paid_once, paid = (sum((result.usage for _, result in part), Usage()) for part in (once, timed))
    times = max(0, passes - samples[0].share * len(once)) / timing.share
    usage = paid_once + Usage(**{name: round(count * times) for name, count in paid})
    return Preview(results, round(passes * rows), timing.of_run(passes), usage)


def _sample(plan: Plan, whole_chunks: bool) -> list[Sample]:
    """Single parts from all along the input. An endpoint is asked about a chunk's spans together, here as in a run."""
    sources = {leaf.name: input_of(plan.pipelines[leaf.kind]) for leaf in plan.spec.leaves}

    def parts() -> Iterator[tuple[Unit, tuple[Attempt, ...]]]:
        for unit in plan.units():
            is_whole = whole_chunks and unit.spans
            yield from [(unit, whole(unit))] if is_whole else sources[unit.leaf].single_parts(unit)

    sizes = [sources[unit.leaf].size(unit, attempts) for unit, attempts in parts()]
    count = min(len(sizes), math.ceil(SAMPLE / max(source.rows_per_attempt(1) for source in sources.values())))
    chosen = {n * len(sizes) // count for n in range(count)}
    return [Sample(*part, sizes[n] / sum(sizes)) for n, part in enumerate(parts()) if n in chosen]


async def _run(plan: Plan, samples: list[Sample], settings: Settings) -> tuple[list[tuple[Unit, JobResult]], Timing]:
    teacher, spec = await open_teacher(settings), plan.spec
    corpus = corpus_of(plan.units()) if any(pipeline.searches for pipeline in plan.pipelines.values()) else None

    async def one(sample: Sample) -> tuple[Unit, JobResult]:
        unit, attempts, _ = sample
        leaf, job = spec.leaf(unit.leaf), Job(teacher, unit, spec.seed, spec.questions_per_span)
        pipeline = plan.pipelines[leaf.kind]
        job.brief, job.style, job.corpus = spec.brief, spec.style, corpus
        start = Checkpoint.first(input_of(pipeline).first_rows(leaf, unit, attempts))
        return unit, await run_job(pipeline, leaf, job, start)

    try:
        # The first pays for the prompts' heads, which a run pays for once.
        warm_up = [await one(samples[0])] if len(samples) > 1 else []
        timed, before, started = samples[len(warm_up) :], replace(teacher.meter), time.perf_counter()
        results = await together(map(one, timed))
        seconds = time.perf_counter() - started
        busy = _in_full_batches(before, teacher.meter) or seconds
        share = sum(sample.share for sample in timed)
        if teacher.identity.parameters:
            busy *= _share_that_recurs(plan, results, share)
        return warm_up + results, Timing(share, seconds, busy)
    finally:
        await teacher.close()


def _share_that_recurs(plan: Plan, results: list[tuple[Unit, JobResult]], share: float) -> float:
    """A sampled span has paid for its whole chunk. In a run, a local model does that once for all its spans."""
    paid = sum(map(estimate_tokens, {unit.text for unit, _ in results if unit.spans}))
    due = share * sum(estimate_tokens(unit.text) for unit in plan.units() if unit.spans) if paid else 0
    evaluated = sum(result.usage.evaluated for _, result in results)
    return 1 - (paid - due) / evaluated if evaluated > paid else 1


def _in_full_batches(before: Meter, after: Meter) -> float | None:
    if not after.full_batch_seconds:
        return None
    tokens = after.prompt_tokens - before.prompt_tokens + after.generated_tokens - before.generated_tokens
    return tokens * after.full_batch_seconds
