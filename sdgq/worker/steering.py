"""What a worker decides for a whole run: its next wave of jobs, and whether to give it up."""

from redis import Redis

from sdgq.broker.queues import JobSpec, QueueKey
from sdgq.broker.reading import Reader
from sdgq.broker.runs import Runs
from sdgq.planning import waves
from sdgq.planning.survey import first_need, summarize
from sdgq.records import JobResult, Row, Unit
from sdgq.samples.conflicts import Claim, settle
from sdgq.text.language import language
from sdgq.worker.catalog import Run

HOPELESS_AFTER = 40
"""A run with no row is stopped once every document was tried and this many spans or rows were rejected."""


def plan_wave(redis: Redis, run_id: str, run: Run) -> list[JobSpec]:
    """The jobs that should top the run up to its quotas. None when it has enough, or no more would help."""
    spec, reader = run.spec, Reader(redis, run_id)
    summaries = []
    written: list[tuple[Unit, Row]] = []
    cut: list[Unit] = []
    for index, outcome in enumerate(reader.outcomes()):
        pipeline = run.pipelines[spec.leaf(outcome.unit.leaf).kind]
        summaries.append(summarize(index, outcome.unit, pipeline, spec.questions_per_span))
        written += [(outcome.unit, row) for result in outcome.results for row in result.rows]
        cut += [outcome.unit] if outcome.unit.spans else []
    rows = _settled(written, cut)
    tasks = reader.tasks().values()
    made = [(task.unit, attempt) for task in tasks if task.unit is not None for attempt in task.draws or ()]
    jobs = list(waves.as_jobs(waves.next_wave(summaries, spec.quotas, spec.seed, made, rows, set(spec.dropped))))
    lanes = {index: _lane(run, unit) for index, unit in reader.units(sorted({unit for unit, _ in jobs})).items()}
    return [JobSpec(unit=unit, draws=attempts, queue=lanes[unit]) for unit, attempts in jobs]


def _settled(written: list[tuple[Unit, Row]], units: list[Unit]) -> list[Row]:
    """The rows as the collector will leave them once it has seen to the documents' conflicts."""
    rows = [row for _, row in written]
    if len({(unit.leaf, unit.source) for unit in units}) < 2:
        return rows
    spans = [(unit, Row(evidence=(span.start, span.end))) for unit in units for span in unit.spans]
    said = written + spans

    def claim_at(position: int) -> Claim:
        unit, row = said[position]
        evidence = unit.text[slice(*row.evidence or (0, 0))]
        return Claim(unit.leaf, unit.source, unit.section, language(unit.language), evidence, row.question, row.answer)

    found = settle(len(said), claim_at)
    for position, question in found.questions.items():
        rows[position] = rows[position].model_copy(update={"question": question})
    return [row for position, row in enumerate(rows) if position not in found.held_out]


def _lane(run: Run, unit: Unit) -> QueueKey:
    leaf = run.spec.leaf(unit.leaf)
    model, context = first_need(run.pipelines[leaf.kind], leaf, unit)
    return QueueKey(model=model, context=context)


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
