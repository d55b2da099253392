"""Finds in an output folder what a new run need not ask again: the results of the jobs whose input is unchanged."""

import logging
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from sdgq.api.specs import Plan
from sdgq.broker.script import pack, unpack
from sdgq.collector import archive
from sdgq.collector.curate.step import EXCLUDED
from sdgq.collector.export.folder import read_manifest, sha256
from sdgq.config.options import RunOptions
from sdgq.errors import InputError
from sdgq.hashing import digest
from sdgq.planning.rounds import PlannedJob
from sdgq.records import (
    RUN_FORMAT,
    Attempt,
    ChunkInput,
    Identity,
    JobInput,
    JobResult,
    Row,
    RunSpec,
    TableInput,
    Usage,
    as_chunk,
)
from sdgq.row_types.base import strings
from sdgq.run_state import Outcome, Progress, StoredRun

log = logging.getLogger(__name__)

_COMES_BACK = (
    "%s was written with --%s. Without it, the rows that it held out are training rows again. "
    "To keep them out, give it again, or put it in sdgq.yaml."
)
_NO_EFFECT_ON_A_JOB = {
    *("format", "name", "command", "paths", "pipeline", "sources", "sensitive", "quotas", "columns", "arrow_schema"),
    *("embedding_model", "vision_model", "captions", "leaves"),
}


class EarlierWork(NamedTuple):
    """What was done on one unit. It is packed, since a table need not fit in memory."""

    packed: tuple[bytes, ...]
    attempts: tuple[Attempt, ...]

    def jobs(self, unit: int) -> list[PlannedJob]:
        """Under a quota, one for each result. Which of them made an attempt no longer matters."""
        return [PlannedJob(unit, () if n else self.attempts) for n in range(len(self.packed)) if self.attempts]

    def results(self) -> Iterator[JobResult]:
        return (unpack(JobResult, one) for one in self.packed)


@dataclass
class Reusable:
    work: dict[int, EarlierWork] = field(default_factory=dict)
    """By the unit's number in the new run. A unit that is here with no result had no job."""
    models: tuple[Identity, ...] = ()


@dataclass(frozen=True)
class EarlierOutput:
    """The folder that a run will be written to, as it stands. There may be none."""

    options: RunOptions
    """The new run's."""

    @property
    def path(self) -> Path:
        return self.options.output

    def warn_of_held_out_rows(self) -> None:
        """A flag holds for one command, so a bare `sdgq run` would quietly train on what it had kept out."""
        names = ["exclude", "decontaminate"] + ["test_size"] * (not self.options.mcq)  # That has a split of its own.
        for name in names:
            if self._written_with(name) and getattr(self.options, name) is None:
                log.warning(_COMES_BACK, self.path, name.replace("_", "-"))

    def reusable(self, plan: Plan) -> Reusable:
        if not read_manifest(self.path):
            return Reusable()
        try:
            runs = [run for run in archive.read(self.path)[0] if _has_same_settings(run, plan.spec)]
            if not runs:
                log.info("%s was made with another model, server or settings, so none of it is reused.", self.path)
                return Reusable()
            return Reusable(_match(runs[0], plan, self._has_same_exclusions()), runs[0].progress.models)
        except InputError as error:
            log.warning("Nothing is reused. %s", error)
            return Reusable()

    def outdates(self, stored: Progress) -> bool:
        """Whether the run in Redis must start again from the folder.

        A colleague may have taken it further. Or it came from a folder without the excluded rows, which are now wanted.
        """
        is_behind = any(one.run == stored.run and one.rows > stored.rows for one in archive.progress_in(self.path))
        return is_behind or ("curated" in stored.codes and not self._has_same_exclusions())

    def _has_same_exclusions(self) -> bool:
        """The folder has lost what was excluded, so the sections that this touched serve only the same exclusions."""
        before, exclude = self._written_with("exclude"), self.options.exclude
        return bool(exclude and before and before["sha256"] == sha256(exclude))

    def _written_with(self, option: str) -> Any:
        return (read_manifest(self.path) or {}).get("options", {}).get(option)


def _has_same_settings(run: StoredRun, spec: RunSpec) -> bool:
    old, new = (one.model_dump(mode="json", exclude=_NO_EFFECT_ON_A_JOB) for one in (run.spec, spec))
    return old == new and run.spec.format == RUN_FORMAT and not run.progress.lost_most(run.spec)


def _match(run: StoredRun, plan: Plan, has_same_exclusions: bool) -> dict[int, EarlierWork]:
    earlier: dict[str, list[tuple[EarlierWork, ChunkInput]]] = defaultdict(list)
    old_key, new_key = _Keys(run.spec), _Keys(plan.spec)
    old_texts, new_texts = set[str](), set[str]()
    for outcome in run.outcomes():
        old_texts.add(_text_id(old := as_chunk(outcome.unit)))
        if _is_reusable(outcome, run.spec) and (has_same_exclusions or not _was_cut(outcome)):
            earlier[old_key(outcome.unit)].append((_work(outcome), old))
    found, searching = dict[int, EarlierWork](), set[int]()
    for index, unit in enumerate(plan.units()):
        new_texts.add(_text_id(new := as_chunk(unit)))
        if (same := earlier[new_key(unit)]) and (work := _carried_over(*same.pop(0), new)):
            found[index] = work
        if _searches(unit, plan):
            searching.add(index)
    # New text may answer what was refused, and a rejected refusal quotes the text that answered it.
    return {index: work for index, work in found.items() if index not in searching or old_texts == new_texts}


def _carried_over(work: EarlierWork, old: ChunkInput, new: ChunkInput) -> EarlierWork | None:
    """None if what the rest of its document gave the chunk no longer holds: a product's name, or a warning."""
    if old.subject != new.subject and _names_from_elsewhere(work, old):
        return None
    if old.text_id:
        return work._replace(packed=tuple(pack(_uncut(one, old.text, new.text)) for one in work.results()))
    return work if old.cautions == new.cautions else None


def _names_from_elsewhere(work: EarlierWork, chunk: ChunkInput) -> bool:
    """Whether the teacher used the subject, where the chunk itself does not have it."""
    name = chunk.subject.casefold()
    if name in f"{chunk.section}\n{chunk.text}".casefold():
        return False
    return any(name in text.casefold() for one in work.results() for text in strings(one.model_dump(mode="json")))


def _text_id(chunk: ChunkInput) -> str:
    return chunk.text_id or digest(chunk.text)


class _Keys:
    """Gives equal keys to the units that are the same work."""

    def __init__(self, spec: RunSpec) -> None:
        counted = {leaf for quota in spec.quotas for leaf in quota.leaves}
        # A colleague's copy of a folder may have another name, which counts only if a prompt has it.
        unused = set() if "leaf_node_path" in str(spec.pipelines) else {"name"}
        self._leaves = {
            leaf.name: digest(leaf.model_dump(mode="json", exclude=unused), leaf.name in counted)
            for leaf in spec.leaves
        }
        self._keeps_secrets = "--keep-secrets" in spec.command

    def __call__(self, unit: JobInput) -> str:
        own: object
        match unit:
            case ChunkInput():
                # Its page and its subject change with an edit elsewhere, and an exclusion cuts its text and spans.
                own = (unit.headings, _text_id(unit), unit.must_name, unit.read_by, unit.case)
            case TableInput():  # The folder has its cells unmasked, whether or not the teacher saw them so.
                rows = [row | cells for row, cells in zip(unit.rows, unit.originals or unit.rows, strict=True)]
                own = (unit.first_row, rows, unit.repeats, self._keeps_secrets)
            case _:
                own = unit.model_dump(mode="json", exclude={"parts"})
        return digest(self._leaves[unit.leaf], own)


def _is_reusable(outcome: Outcome, spec: RunSpec) -> bool:
    """A table's failed rows are asked for again. An earlier release did not keep the attempts of a quota."""
    if any(outcome.unit.leaf in quota.leaves for quota in spec.quotas):
        return bool(outcome.attempts or not outcome.results)
    has_failed = any(no.code == "unanswered" for one in outcome.results for no in one.rejections)
    return not (isinstance(outcome.unit, TableInput) and has_failed)


def _was_cut(outcome: Outcome) -> bool:
    return bool(as_chunk(outcome.unit).text_id) or any(
        no.reason == EXCLUDED for one in outcome.results for no in one.rejections
    )


def _searches(unit: JobInput, plan: Plan) -> bool:
    blocks = (stage.block for stage in plan.pipelines[plan.spec.leaf(unit.leaf).kind].stages)
    return any(block.searches and getattr(block, "case", unit.case) == unit.case for block in blocks)


def _work(outcome: Outcome) -> EarlierWork:
    """Its tokens count as a cached reply's do. An attempt that left no trace was never made."""
    ranks, packed = set[int](), []
    for result in outcome.results:
        ranks |= {row.rank for row in (*result.rows, *(one.candidate for one in result.rejections))}
        usage = Usage(from_cache=result.usage.prompt + result.usage.generated + result.usage.from_cache)
        packed.append(pack(result.model_copy(update={"usage": usage})))
    attempts = tuple(one for one in outcome.attempts if one.rank in ranks)
    return EarlierWork(tuple(packed) if attempts or not outcome.attempts else (), attempts)


def _uncut(result: JobResult, cut_text: str, text: str) -> JobResult:
    """Its evidence is placed in the whole text again, where it stands no earlier than in the cut one."""

    def placed(row: Row) -> Row:
        if not row.evidence:
            return row
        quote = cut_text[slice(*row.evidence)]
        start = text.find(quote, row.evidence[0])
        return row.model_copy(update={"evidence": (start, start + len(quote)) if start >= 0 else None})

    rejections = tuple(one.model_copy(update={"candidate": placed(one.candidate)}) for one in result.rejections)
    return result.model_copy(update={"rows": tuple(map(placed, result.rows)), "rejections": rejections})
