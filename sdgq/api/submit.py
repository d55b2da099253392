"""Turning a plan into a run in Redis."""

import hashlib
import logging
import struct
import tempfile
from collections import Counter
from collections.abc import Iterator
from typing import IO, Any

from sdgq.api.session import Session
from sdgq.api.specs import Plan
from sdgq.broker import images
from sdgq.broker.connection import refuse_eviction
from sdgq.broker.queues import JobSpec, QueueKey
from sdgq.broker.reading import Reader
from sdgq.broker.script import pack
from sdgq.errors import InputError
from sdgq.hashing import digest
from sdgq.planning import estimate, rounds
from sdgq.records import RUN_FORMAT, RunSpec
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


def submit(plan: Plan, session: Session, remember: bool = True) -> str:
    """The same plan is the same run, so submitting it again only enqueues what is missing."""
    refuse_eviction(session.redis)
    spec, runs = plan.spec.model_copy(update={"format": RUN_FORMAT}), session.runs
    # The run's id depends on every unit, and a dataset need not fit in memory.
    with tempfile.TemporaryFile() as spool, tempfile.TemporaryFile() as unmasked:
        content, summaries, lanes, groups = hashlib.sha256(), [], [], []
        has_images = False
        for index, unit in enumerate(plan.units()):
            leaf = spec.leaf(unit.leaf)
            pipeline, packed = plan.pipelines[leaf.kind], pack(unit)
            spool.write(_LENGTH.pack(len(packed)) + packed)
            # Spans and language follow from the text.
            content.update(unit.model_dump_json(exclude={"spans", "language"}, exclude_defaults=True).encode())
            unmasked.write(cells := originals.line_for(unit))
            content.update(cells)
            summaries.append(estimate.summarize(index, unit, pipeline, spec.questions_per_span))
            lanes.append(estimate.first_need(pipeline, leaf, unit))
            has_images |= bool(unit.images)
            groups.append(estimate.group_of(unit))
        jobs = _first_round(spec, summaries)
        described = spec.model_dump(mode="json", exclude=_NO_PART_OF_THE_ID, exclude_defaults=True)
        run = digest(described, content.hexdigest(), length=12)
        originals.keep(run, unmasked)
        is_new = runs.create(run, spec, len(summaries), lanes[0][0], {groups[unit] for unit, _ in jobs})
        if remember:
            session.remember(run)
        if is_new:
            apart = (images.put_apart(session.redis, run, packed) for packed in _unspool(spool))
            runs.store_units(run, apart if has_images else _unspool(spool))
            lane_of = {need: QueueKey(model=need[0], context=need[1]) for need in set(lanes)}
            runs.enqueue(
                run, (JobSpec(unit=unit, draws=attempts, queue=lane_of[lanes[unit]]) for unit, attempts in jobs)
            )
            log.info("Submitted run %s: %d jobs.", run, len(jobs))
        else:
            runs.retry(run, spec)
            progress = Reader(session.redis, run).progress()
            log.info("Run %s was submitted before: %d of its %d jobs are done.", run, progress.finished, progress.jobs)
    return run


def _first_round(spec: RunSpec, summaries: list[rounds.UnitSummary]) -> list[rounds.PlannedJob]:
    jobs = rounds.first_round(summaries, spec.quotas, spec.seed)
    if not jobs:
        skipped = sum((Counter(source.skipped) for source in spec.sources), Counter[str]())
        reasons = ", ".join(f"{reason} ({count})" for reason, count in skipped.most_common())
        raise InputError(
            f"The input has nothing to ask about. Skipped: {reasons or 'nothing'}. Give documents with prose in them."
        )
    return jobs


def _unspool(spool: IO[bytes]) -> Iterator[bytes]:
    spool.seek(0)
    while header := spool.read(_LENGTH.size):
        yield spool.read(_LENGTH.unpack(header)[0])
