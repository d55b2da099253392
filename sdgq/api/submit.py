"""Turning a plan into a run in Redis."""

import hashlib
import logging
import struct
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import IO, Any

from sdgq.api.refresh import EarlierOutput, Reusable
from sdgq.api.session import Session
from sdgq.api.specs import Plan
from sdgq.broker import images
from sdgq.broker.budget import set_budget
from sdgq.broker.connection import refuse_eviction
from sdgq.broker.jobs import add_finished
from sdgq.broker.queues import JobSpec, QueueKey
from sdgq.broker.reading import Reader
from sdgq.broker.script import pack
from sdgq.config.amounts import Budget
from sdgq.errors import InputError, counted
from sdgq.hashing import digest
from sdgq.planning import estimate, remaining, rounds
from sdgq.records import RUN_FORMAT, RunSpec, images_of
from sdgq.sensitive import originals

log = logging.getLogger(__name__)

_LENGTH = struct.Struct("<I")
_NO_PART_OF_THE_ID: Any = {
    "name": True,
    "command": True,
    "format": True,
    "paths": True,
    "sensitive": True,
    "sources": {"__all__": {"warning"}},
}


@dataclass
class _Units:
    """A run's units wait in a file: its id depends on them all, and they need not fit in memory."""

    file: IO[bytes]
    summaries: list[rounds.UnitSummary] = field(default_factory=list)
    needs: list[tuple[str, int]] = field(default_factory=list)
    guesses: list[remaining.Guess] = field(default_factory=list)
    groups: list[str] = field(default_factory=list)
    has_images: bool = False

    def spool(self, plan: Plan, unmasked: IO[bytes]) -> str:
        """Returns the hash of their content."""
        content = hashlib.sha256()
        for index, unit in enumerate(plan.units()):
            leaf = plan.spec.leaf(unit.leaf)
            pipeline, packed = plan.pipelines[leaf.kind], pack(unit)
            self.file.write(_LENGTH.pack(len(packed)) + packed)
            # Spans and language follow from the text.
            content.update(unit.model_dump_json(exclude={"spans", "language"}, exclude_defaults=True).encode())
            unmasked.write(cells := originals.line_for(unit))
            content.update(cells)
            self.summaries.append(estimate.summarize(index, unit, pipeline, plan.spec.questions_per_span))
            self.needs.append(estimate.first_need(pipeline, leaf, unit))
            self.guesses.append(remaining.guess(pipeline, unit, plan.spec.questions_per_span))
            self.groups.append(estimate.group_of(unit))
            self.has_images |= bool(images_of(unit))
        return content.hexdigest()

    def size_of(self, job: rounds.PlannedJob) -> int:
        return self.guesses[job.unit].size(len(job.attempts or ()) or self.summaries[job.unit].parts)

    def packed(self) -> Iterator[bytes]:
        self.file.seek(0)
        while header := self.file.read(_LENGTH.size):
            yield self.file.read(_LENGTH.unpack(header)[0])


def submit(
    plan: Plan,
    session: Session,
    remember: bool = True,
    budget: str | None = None,
    earlier: EarlierOutput | None = None,
) -> str:
    """The same plan is the same run, so submitting it again only enqueues what is missing."""
    refuse_eviction(session.redis)
    spec, runs = plan.spec.model_copy(update={"format": RUN_FORMAT}), session.runs
    with tempfile.TemporaryFile() as file, tempfile.TemporaryFile() as unmasked:
        units = _Units(file)
        described = spec.model_dump(mode="json", exclude=_NO_PART_OF_THE_ID, exclude_defaults=True)
        run = digest(described, units.spool(plan, unmasked), length=12)
        if not (jobs := rounds.first_round(units.summaries, spec.quotas, spec.seed)):
            raise _nothing_to_ask(spec)
        if earlier:
            _remove_if_outdated(session, run, earlier)
        originals.keep(run, unmasked)
        is_new = runs.create(run, spec, len(units.needs), units.needs[0][0], {units.groups[job.unit] for job in jobs})
        set_budget(session.redis, run, Budget.read(budget) if budget else None)
        if remember:
            session.remember(run)
        if is_new:
            apart = (images.put_apart(session.redis, run, packed) for packed in units.packed())
            runs.store_units(run, apart if units.has_images else units.packed())
            _enqueue(session, run, spec, units, jobs, earlier.reusable(plan) if earlier else Reusable())
        else:
            runs.retry(run, spec)
            progress = Reader(session.redis, run).progress()
            log.info("Run %s was submitted before: %d of its %d jobs are done.", run, progress.finished, progress.jobs)
    return run


def _remove_if_outdated(session: Session, run: str, earlier: EarlierOutput) -> None:
    """What it has paid for stays in the reply cache."""
    with suppress(InputError):  # There is no such run.
        progress = Reader(session.redis, run).progress()
        if progress.submitted and not progress.running and earlier.outdates(progress):
            session.runs.remove(run)


def _enqueue(
    session: Session, run: str, spec: RunSpec, units: _Units, jobs: list[rounds.PlannedJob], reusable: Reusable
) -> None:
    """A job whose result is reused is stored as finished, in the place that it would have had."""
    earlier = {unit: work for unit, work in reusable.work.items() if work.packed}
    if any(work.attempts for work in earlier.values()):
        jobs = [job for job in jobs if job.attempts is None]
        for unit, work in earlier.items():
            jobs += work.jobs(unit)
        made = {unit: work.attempts for unit, work in reusable.work.items()}
        jobs += rounds.share_of_changed(units.summaries, spec.quotas, spec.seed, made)
    queues = {need: QueueKey(model=need[0], context=need[1]) for need in set(units.needs)}
    specs = [
        JobSpec(unit=job.unit, draws=job.attempts, size=units.size_of(job), queue=queues[units.needs[job.unit]])
        for job in jobs
    ]
    finished = [number for number, job in enumerate(jobs) if job.unit in earlier]
    results = {unit: work.results() for unit, work in earlier.items()}
    done = ((number, specs[number], next(results[jobs[number].unit])) for number in finished)
    add_finished(session.redis, run, done, reusable.models if finished else ())
    session.runs.enqueue(run, specs)
    reused = f", of which the output folder has {len(finished)} already" if finished else ""
    log.info("Submitted run %s: %s%s.", run, counted(len(jobs), "job"), reused)


def _nothing_to_ask(spec: RunSpec) -> InputError:
    skipped = sum((Counter(source.skipped) for source in spec.sources), Counter[str]())
    reasons = ", ".join(f"{reason} ({count})" for reason, count in skipped.most_common()) or "nothing"
    return InputError(f"The input has nothing to ask about. Skipped: {reasons}. Give documents with prose in them.")
