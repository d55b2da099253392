"""A few rows, made here and now with no Redis, and what the whole run would take."""

import asyncio
import math
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from sdgq.api.auxiliary import AuxiliaryRuns
from sdgq.api.captions import Captions
from sdgq.api.run import own_settings, plan_run
from sdgq.api.specs import Plan
from sdgq.config.amounts import Budget, Price
from sdgq.config.options import RunOptions
from sdgq.errors import InputError
from sdgq.pipeline.job import Job, gather
from sdgq.pipeline.runner import Checkpoint, run_job
from sdgq.planning import forecast
from sdgq.planning.estimate import corpus_of, summarize, whole
from sdgq.planning.forecast import Size
from sdgq.planning.inputs import input_of
from sdgq.planning.rounds import PlannedJob, UnitSummary, first_round
from sdgq.records import (
    Attempt,
    Columns,
    JobInput,
    JobResult,
    Row,
    as_chunk,
    estimate_tokens,
    input_rows,
)
from sdgq.row_types import find_repeats, type_name
from sdgq.teachers.protocol import Meter, OnText, Reply, Request, Teacher
from sdgq.worker.settings import Settings, open_teacher

SAMPLE = 12
"""About how many rows are made, if a job's share of them can be made alone."""


@dataclass(frozen=True)
class Estimate:
    rows: int
    requests: int
    prompt_tokens: int
    generated_tokens: int
    seconds: float
    price: float | None
    share_in_budget: float | None


@dataclass(frozen=True)
class Preview:
    rows: list[Columns]
    rejections: list[Columns]
    notes: list[str]
    estimate: Estimate


class _Sampled(NamedTuple):
    """A job, or as little of one as costs the same alone as in a run."""

    unit: JobInput
    attempts: tuple[Attempt, ...]
    size: Size


class _Trial(NamedTuple):
    piece: _Sampled
    result: JobResult
    requests: int


class _Timing(NamedTuple):
    size: int
    """Of the pieces that were timed."""
    seconds: float
    busy_seconds: float
    """What they would have taken with other work to fill their batches."""

    def of_run(self, size: int) -> float:
        """A run ends as the sample did, with batches half empty. Until then they are full."""
        times = size / self.size
        return min(times, 1) * self.seconds + max(times - 1, 0) * self.busy_seconds


class _CountedTeacher:
    def __init__(self, teacher: Teacher) -> None:
        self.identity, self.meter, self.requests, self._teacher = teacher.identity, teacher.meter, 0, teacher

    async def complete(self, request: Request, on_text: OnText | None = None) -> Reply:
        self.requests += 1
        return await self._teacher.complete(request, on_text)


def preview(options: RunOptions) -> Preview:
    settings = own_settings(options)
    plan = plan_run(options, settings, Captions(AuxiliaryRuns(options.redis_url, settings).caption, options.output))
    spec, is_remote = plan.spec, bool(settings.endpoint_url)
    summaries = list(_summaries(plan))
    jobs = first_round(summaries, spec.quotas, spec.seed)
    if not (sizes := [piece.size for piece in _pieces(plan, jobs, is_remote)]):
        raise InputError("The input has nothing to ask about. `sdgq validate` shows what was skipped.")
    rows_each = max(input_of(pipeline).rows_per_attempt(1) for pipeline in plan.pipelines.values())
    chosen = forecast.choose_sample(sizes, math.ceil(SAMPLE / rows_each))
    sample = [piece for n, piece in enumerate(_pieces(plan, jobs, is_remote)) if n in chosen]
    chunk_rate = _chunk_tokens(plan, jobs) / sum(size.asked for size in sizes)
    trials, timing = asyncio.run(_try(plan, sample, settings, chunk_rate))
    rates = _rows_per_attempt(trials, sizes)
    of_units = [rates.get(_stratum(plan, one.leaf, one.case), 0) for one in summaries]
    later, surplus = forecast.later_rounds(jobs, summaries, spec.quotas, spec.seed, of_units)
    sizes += (piece.size for piece in (_pieces(plan, later, is_remote) if later else ()))
    return _shown(trials, _estimate(round(_rows(trials, sizes) - surplus), trials, sizes, timing, options))


def _stratum(plan: Plan, leaf: str, case: str) -> str:
    kind = plan.spec.leaf(leaf).kind
    return f"{kind} {case}" if plan.pipelines[kind].input.mix else kind


def _summaries(plan: Plan) -> Iterator[UnitSummary]:
    for index, unit in enumerate(plan.units()):
        yield summarize(index, unit, plan.pipelines[plan.spec.leaf(unit.leaf).kind], plan.spec.questions_per_span)


def _pieces(plan: Plan, jobs: list[PlannedJob], is_remote: bool) -> Iterator[_Sampled]:
    """An endpoint is asked about a job's spans together, here as in a run."""
    sources = {leaf.name: input_of(plan.pipelines[leaf.kind]) for leaf in plan.spec.leaves}
    attempts_of = defaultdict(list)
    for job in jobs:
        attempts_of[job.unit].append(job.attempts)
    for index, unit in enumerate(plan.units()):
        for attempts in attempts_of.get(index, ()):
            source, stratum = sources[unit.leaf], _stratum(plan, unit.leaf, unit.case)
            parts = [(unit, attempts or whole(unit))]
            if not (is_remote and as_chunk(unit).spans):
                parts = [(unit, (one,)) for one in attempts] if attempts else source.single_parts(unit)
            for own, tries in parts:
                asked = source.size(own, tries)
                yield _Sampled(own, tries, Size(stratum, asked, asked + len(as_chunk(own).text), len(tries) or 1))


def _chunk_tokens(plan: Plan, jobs: list[PlannedJob]) -> int:
    asked = {job.unit for job in jobs}
    chunks = (as_chunk(unit) for index, unit in enumerate(plan.units()) if index in asked)
    return sum(estimate_tokens(chunk.text) for chunk in chunks if chunk.spans)


async def _try(
    plan: Plan, sample: list[_Sampled], settings: Settings, chunk_rate: float
) -> tuple[list[_Trial], _Timing]:
    """`chunk_rate` is how many tokens of chunks a run evaluates for each of its size."""
    teacher, spec = await open_teacher(settings), plan.spec
    corpus = corpus_of(plan.units()) if any(pipeline.searches for pipeline in plan.pipelines.values()) else None

    async def one(piece: _Sampled) -> _Trial:
        leaf, counted = spec.leaf(piece.unit.leaf), _CountedTeacher(teacher)
        pipeline = plan.pipelines[leaf.kind]
        job = Job(
            counted, piece.unit, spec.seed, spec.questions_per_span, brief=spec.brief, style=spec.style, corpus=corpus
        )
        start = Checkpoint.first(input_of(pipeline).first_rows(leaf, piece.unit, piece.attempts))
        return _Trial(piece, await run_job(pipeline, leaf, job, start), counted.requests)

    try:
        # The first pays for the prompts' heads, which a run pays for once.
        warm_up = [await one(sample[0])] if len(sample) > 1 else []
        before, started = replace(teacher.meter), time.perf_counter()
        timed = await gather(map(one, sample[len(warm_up) :]))
        seconds, size = time.perf_counter() - started, sum(trial.piece.size.asked for trial in timed)
        busy = _in_full_batches(before, teacher.meter) or seconds
        if teacher.identity.parameters:
            busy *= _share_that_recurs(timed, size * chunk_rate)
        return warm_up + timed, _Timing(size, seconds, busy)
    finally:
        await teacher.close()


def _share_that_recurs(trials: list[_Trial], due: float) -> float:
    """A sampled span has paid for its whole chunk. In a run, a local model does that once for all its spans."""
    chunks = (as_chunk(trial.piece.unit) for trial in trials)
    paid = sum(map(estimate_tokens, {chunk.text for chunk in chunks if chunk.spans}))
    evaluated = sum(trial.result.usage.evaluated for trial in trials)
    return 1 - (paid - due) / evaluated if evaluated > paid > 0 else 1


def _in_full_batches(before: Meter, after: Meter) -> float | None:
    """A prompt fills its batches by itself, and its rate tells that of a full batch of replies."""
    prompt, seconds = after.prompt_tokens - before.prompt_tokens, after.prompt_seconds - before.prompt_seconds
    if not (after.full_batch_cost and prompt):
        return None
    generating = after.full_batch_cost * (after.generated_tokens - before.generated_tokens) * seconds / prompt
    return seconds + min(generating, after.generate_seconds - before.generate_seconds)


def _rows(trials: list[_Trial], sizes: list[Size]) -> float:
    """Less the share that the sample shows to be copies."""
    rows = [row for one in trials for row in one.result.rows]
    distinct = 1 - len(find_repeats(list(map(type_name, rows)), rows.__getitem__)) / max(len(rows), 1)
    return forecast.total([(one.piece.size, distinct * len(one.result.rows)) for one in trials], sizes)


def _rows_per_attempt(trials: list[_Trial], sizes: list[Size]) -> dict[str, float]:
    strata = {name: [size for size in sizes if size.stratum == name] for name in {size.stratum for size in sizes}}
    return {name: _rows(trials, own) / sum(size.attempts for size in own) for name, own in strata.items()}


def _estimate(rows: int, trials: list[_Trial], sizes: list[Size], timing: _Timing, options: RunOptions) -> Estimate:
    requests = forecast.total([(one.piece.size, one.requests) for one in trials], sizes)
    prompt = forecast.total(
        [(one.piece.size, one.result.usage.prompt) for one in trials], sizes, lambda size: size.sent
    )
    generated = forecast.total([(one.piece.size, one.result.usage.generated) for one in trials], sizes)
    seconds, share = timing.of_run(sum(size.asked for size in sizes)), None
    if options.budget:
        budget = Budget.read(options.budget)
        share = budget.amount / max(budget.amount, seconds if budget.is_time else prompt + generated)
    price = Price.read(options.price).of(prompt, generated) if options.price else None
    return Estimate(rows, round(requests), round(prompt), round(generated), seconds, price, share)


def _shown(trials: list[_Trial], estimate: Estimate) -> Preview:
    rows, rejections = list[Columns](), []
    for (unit, *_), result, _ in trials:
        rows += (_row(unit, row) for row in result.rows)
        for one in result.rejections:
            rejections.append(_row(unit, one.candidate) | one.model_dump(include={"stage", "reason", "detail"}))
    return Preview(rows, rejections, sorted({note for one in trials for note in one.result.notes}), estimate)


def _row(unit: JobInput, row: Row) -> Columns:
    evidence = as_chunk(unit).text[slice(*row.evidence)] if row.evidence else ""
    where = {
        "source": unit.source or unit.leaf,
        "section": unit.section,
        "input": next(iter(input_rows(unit).values()), {}),
    }
    return where | {"evidence": evidence} | row.model_dump(include={"context", "question", "answer", "columns"})
