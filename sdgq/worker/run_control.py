"""What a worker decides for a whole run: its next round of jobs, and whether to give it up."""

from redis import Redis

from sdgq.broker.queues import JobSpec, QueueKey
from sdgq.broker.reading import Reader
from sdgq.broker.runs import Runs
from sdgq.collector.top_up import top_up
from sdgq.config.options import DatasetOptions
from sdgq.planning.estimate import first_need
from sdgq.planning.remaining import guess
from sdgq.planning.rounds import PlannedJob
from sdgq.records import JobResult
from sdgq.worker.catalog import Run

HOPELESS_AFTER = 40
"""A run with no row is stopped once every document was tried and this many spans or rows were rejected."""


def plan_round(redis: Redis, run_id: str, run: Run) -> list[JobSpec]:
    """A worker knows of no output, and so of nothing that the user wants left out. `sdgq run` makes up for that."""
    reader = Reader(redis, run_id)
    return job_specs(reader, run, top_up(reader.stored(), run.pipelines, DatasetOptions(), {}))


def job_specs(reader: Reader, run: Run, jobs: list[PlannedJob]) -> list[JobSpec]:
    queues, guesses = {}, {}
    for index, unit in reader.units(sorted({job.unit for job in jobs})).items():
        leaf = run.spec.leaf(unit.leaf)
        model, context = first_need(run.pipelines[leaf.kind], leaf, unit)
        queues[index] = QueueKey(model=model, context=context)
        guesses[index] = guess(run.pipelines[leaf.kind], unit, run.spec.questions_per_span)
    return [
        JobSpec(
            unit=job.unit,
            draws=job.attempts,
            size=guesses[job.unit].size(len(job.attempts or ())),
            queue=queues[job.unit],
        )
        for job in jobs
    ]


def stop_if_hopeless(redis: Redis, run_id: str, harmless: tuple[str, ...], latest: JobResult) -> None:
    progress = Reader(redis, run_id).progress()
    count = sum(count for code, count in progress.codes.items() if code not in harmless)
    faults = [rejection for rejection in latest.rejections if rejection.code not in harmless]
    # A span is asked about several times, and counts once.
    spans = {rejection.candidate.evidence for rejection in faults} - {None}
    if progress.over or progress.rows or not faults or count * (len(spans) / len(faults) or 1) < HOPELESS_AFTER:
        return
    worst = max(faults, key=lambda fault: progress.rejected[f"{fault.stage}: {fault.reason}"])
    reason = f"Stopped early: all of the first {count} candidates were rejected, most at {worst.stage}: {worst.reason}."
    sample = worst.candidate.question or worst.detail
    Runs(redis).cancel(run_id, f"{reason} A sample reply: {sample[:300]!r}" if sample else reason)
